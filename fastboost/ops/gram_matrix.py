"""Gram matrices, a cache-sized tile at a time, with the kernel function fused into each tile."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _checks as checks
from . import tuning
from ._runtime import (
    Array,
    greater,
    kernel,
    lesser,
    read_only,
    run_bands,
    serial_blas,
    wide_vectors,
)
from ._runtime.single import exp_for

KERNELS = ("linear", "rbf", "poly")

_TILE = 2**17


class _Precision(NamedTuple):
    """How far a dtype can be trusted with |x|^2 + |z|^2 - 2 x.z."""

    safe_norms: float  # past this, it may lose more than 1e-13 in float64 or 1e-5 in float32
    rounding: float  # a generous share of the norms, for its error
    least_exponent: float  # below this, the kernel function is 0


_PRECISIONS = {"d": _Precision(256.0, 1e-12, -746.0), "f": _Precision(32.0, 1e-4, -87.0)}


class KernelFunction(NamedTuple):
    """A kernel function and its parameters, which `gram` explains."""

    name: str  # one of KERNELS
    gamma: float = 1.0  # the factor on the distance or inner product
    degree: int = 3  # the polynomial's power
    coef0: float = 1.0  # the polynomial's offset


def gram(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    *,
    kernel: str = "linear",
    gamma: float = 1.0,
    degree: int = 3,
    coef0: float = 1.0,
    dtype: DTypeLike = np.float64,
    out: Array | None = None,
) -> Array:
    """Evaluate a kernel function between each row of `X` and each row of `Y`.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Finite numbers.
    Y : array-like of shape (n_others, n_features), optional
        `X` by default.
    kernel : {"linear", "rbf", "poly"}, default="linear"
        x.z, exp(-gamma |x - z|^2), or (gamma x.z + coef0)^degree.
    gamma : float, default=1.0
        At least 0.
    degree : int, default=3
        The polynomial's power.
    coef0 : float, default=1.0
        The polynomial's offset.
    dtype : {numpy.float64, numpy.float32}, default=numpy.float64
        Of the result and of the arithmetic. In float32, Gaussian values are good to about 1e-5.
    out : ndarray of shape (n_rows, n_others), optional
        C-ordered and of that dtype, to be filled. It may be a memory map.

    Returns
    -------
    ndarray of shape (n_rows, n_others)
        The Gram matrix, which is `out` if that was given.

    Examples
    --------
    >>> from fastboost import ops
    >>> ops.gram([[1, 0], [1, 2]], kernel="poly", degree=2).tolist()
    [[4.0, 4.0], [4.0, 36.0]]
    """
    checks.check_choice(kernel, "kernel", KERNELS)
    function = KernelFunction(
        kernel,
        checks.as_real(gamma, "gamma", at_least=0.0),
        checks.as_count(degree, "degree"),
        checks.as_real(coef0, "coef0"),
    )
    rows = checks.as_finite(X, "X", 2)
    centers = rows if Y is None or Y is X else checks.as_finite(Y, "Y", 2)
    if rows.shape[1] != centers.shape[1]:
        raise ValueError(f"Y must have X's {rows.shape[1]} columns, got {centers.shape[1]}")
    shape, kind = (len(rows), len(centers)), _read_dtype(dtype)
    if out is None:
        n_bytes = kind.itemsize * shape[0] * shape[1]
        checks.check_fits(n_bytes, "the Gram matrix", "pass a memory map as out")
        out = np.empty(shape, kind)
    else:
        checks.check_output(out, "out", shape, kind)
        if np.may_share_memory(out, rows) or np.may_share_memory(out, centers):
            raise ValueError("out must not overlap X or Y")
    if kernel == "linear" and rows is not centers:  # nothing to fuse, so BLAS does best alone
        np.matmul(rows, centers.T, out=out, dtype=kind)
    elif out.size:
        Centers(centers, function, kind).fill(rows, np.asarray(out), symmetric=rows is centers)
    return out


def _read_dtype(dtype: Any) -> np.dtype[Any]:
    with suppress(TypeError, ValueError):
        if np.dtype(dtype) in (np.float64, np.float32):
            return np.dtype(dtype)
    raise ValueError(f"dtype must be numpy.float64 or numpy.float32, got {dtype!r}")


class _Points(NamedTuple):
    """Rows, made ready for their inner products."""

    original: Array  # [row, feature]
    scaled: Array  # the same in the result's dtype, centred and scaled for the Gaussian
    half_norms: Array  # [row]: half the square of `scaled`'s length; only for the Gaussian


class Centers:
    """Fixed points, prepared once, against which a kernel function is evaluated."""

    def __init__(self, points: Array, function: KernelFunction, dtype: Any = np.float64) -> None:
        self.points, self.function, self._dtype = read_only(points), function, np.dtype(dtype)
        is_narrow = 0 < points.shape[1] <= tuning.DIFFERENCES_MOST_FEATURES
        self._is_direct = function.name == "rbf" and is_narrow
        if self._is_direct:
            self._transposed = points.T.copy()
        else:
            self._origin = np.zeros(points.shape[1])
            if function.name == "rbf":
                _find_origin(self.points, self._origin)
            self._prepared = self._prepare(self.points)

    def cost(self, n_rows: int) -> float:
        """Nanoseconds to fill so many rows."""
        return n_rows * len(self.points) * (1 + self.points.shape[1] / 32)

    def fill(self, X: Array, out: Array, symmetric: bool = False) -> None:
        """Fill `out` on all threads; `symmetric` says that `X` is the centres themselves."""
        n_rows, n_centers = out.shape
        mirror = symmetric and X.shape[1] >= tuning.MIRROR_FROM_FEATURES
        height = max(_TILE // n_centers, min(4 * X.shape[1], 384), 1)
        cost = self.cost(n_rows)
        height = min(height, -(-n_rows // 4)) if cost > tuning.GRAM_BANDS_FROM_COST else n_rows

        def fill_band(rows: slice) -> None:
            self.fill_rows(X[rows], out[rows], first_center=rows.start * mirror)
            if mirror:
                mirror_band(out, rows.start, rows.stop)

        with serial_blas(0.0 if self._is_direct or height >= n_rows else cost):
            run_bands(fill_band, n_rows, height, cost)
        if symmetric and self.function.name == "rbf":
            out.flat[:: n_rows + 1] = 1.0

    def fill_rows(self, X: Array, out: Array, first_center: int = 0) -> None:
        """Fill `out` on this thread, from one column on."""
        name, gamma, degree, coef0 = self.function
        X = np.ascontiguousarray(X, dtype=np.float64)
        if self._is_direct:
            _gaussian_by_differences(read_only(X), self._transposed, gamma, out)
            return
        rows, centers = self._prepare(read_only(X)), self._prepared
        width = len(self.points) if name == "linear" else max(_TILE // len(X), 512)
        for start in range(first_center, len(self.points), width):
            stop = min(start + width, len(self.points))
            with np.errstate(over="ignore", invalid="ignore"):
                np.matmul(rows.scaled, centers.scaled[start:stop].T, out=out[:, start:stop])
            if name == "rbf":
                precision = _PRECISIONS[self._dtype.char]
                _gaussian_from_products(rows, centers, gamma, *precision, out, start, stop)
            elif name == "poly":
                _polynomial_from_products(gamma, degree, coef0, out, start, stop)

    def _prepare(self, X: Array) -> _Points:
        if self.function.name != "rbf":
            with np.errstate(over="ignore"):
                return _Points(X, X.astype(self._dtype, copy=False), X[:0])
        points = _Points(X, np.empty(X.shape, self._dtype), np.empty(len(X), self._dtype))
        _center(points, self._origin, (2 * self.function.gamma) ** 0.5)
        return points


@kernel()
def _find_origin(points: Array, origin: Array) -> None:
    """The mean of a sample, which is near enough."""
    wide_vectors()
    rows = range(0, len(points), 1 + len(points) // 32)
    for row in rows:
        for column in range(len(origin)):
            origin[column] += points[row, column] * (1 / len(rows))


@kernel("reassoc")
def _center(points: _Points, origin: Array, scale: float) -> None:
    wide_vectors()
    for row in range(len(points.original)):
        norm = 0.0
        for column in range(len(origin)):
            value = (points.original[row, column] - origin[column]) * scale
            points.scaled[row, column] = value
            norm += value * value
        points.half_norms[row] = norm / 2


@kernel("contract")
def _gaussian_by_differences(X: Array, centers: Array, gamma: float, out: Array) -> None:
    """`centers` is [feature, centre]. The last two features are fused with the exponential."""
    wide_vectors()
    last = X.shape[1] - 1
    for row in range(len(X)):
        for start in range(0, centers.shape[1], 1024):
            line = out[row, start : start + 1024]
            for feature in range(last - 1):
                value, others = X[row, feature], centers[feature, start:]
                for i in range(len(line)):
                    line[i] = (line[i] if feature else 0.0) - gamma * (value - others[i]) ** 2
            u, us = X[row, last], centers[last, start:]
            v, vs = X[row, greater(last - 1, 0)], centers[greater(last - 1, 0), start:]
            for i in range(len(line)):
                earlier, square = line[i], (v - vs[i]) ** 2
                distance = (square if last else 0.0) + (u - us[i]) ** 2
                line[i] = exp_for(out, (earlier if last > 1 else 0.0) - gamma * distance)


@kernel()
def _gaussian_from_products(
    rows: _Points,
    centers: _Points,
    gamma: float,
    safe_norms: float,
    rounding: float,
    least_exponent: float,
    out: Array,
    start: int,
    stop: int,
) -> None:
    wide_vectors()
    norms = centers.half_norms[start:stop]
    zero = out.dtype.type(0)
    safe = out.dtype.type(safe_norms)
    least, slack = out.dtype.type(least_exponent), out.dtype.type(rounding)
    for row in range(len(out)):
        line, norm, is_doubtful = out[row, start:stop], rows.half_norms[row], False
        for i in range(len(line)):
            size = norm + norms[i]
            exponent = line[i] - size
            is_sure = (size < safe) | (exponent + slack * size < least)
            value = exp_for(out, exponent if exponent < zero else zero)
            line[i] = value if is_sure else least
            is_doubtful |= not is_sure
        for i in range(len(line) if is_doubtful else 0):
            if line[i] < zero:  # far from the origin yet not far apart: the products cancel
                x, z, distance = rows.original[row], centers.original[start + i], 0.0
                for feature in range(len(x)):
                    distance += (x[feature] - z[feature]) ** 2
                line[i] = exp_for(out, -gamma * distance if gamma else 0.0)


@kernel("contract")
def _polynomial_from_products(
    gamma: float, degree: int, coef0: float, out: Array, start: int, stop: int
) -> None:
    wide_vectors()
    for row in range(len(out)):
        line = out[row, start:stop]
        if degree < 8:  # three squarings, chosen by selects, so that the loop vectorises
            for i in range(len(line)):
                base = gamma * line[i] + coef0
                square = base * base
                power = (base if degree & 1 else 1.0) * (square if degree & 2 else 1.0)
                line[i] = power * (square * square if degree & 4 else 1.0)
        else:
            for i in range(len(line)):
                line[i] = (gamma * line[i] + coef0) ** degree


@kernel()
def mirror_band(out: Array, start: int, stop: int) -> None:
    """Copy a band of rows, from the diagonal on, into the same band of columns."""
    for first in range(start, len(out), 8):
        for row in range(start, stop):
            for column in range(greater(first, row + 1), lesser(first + 8, len(out))):
                out[column, row] = out[row, column]
