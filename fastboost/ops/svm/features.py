"""Coordinates in which the norm of f is the length of its coefficients.

If the centres' Gram matrix is L L', then f = K a has the squared norm |L' a|^2. So the design
K L'^-1 turns the norm penalty into the plain one (Williams and Seeger 2001).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from .._runtime import Array, read_only, run_bands, serial_blas
from ..tall import tall_product

_LEAST_PIVOT = 1e-10  # a centre with less of its squared length left adds only rounding
_NEGATIVE = -1e-2  # a squared length that rounding does not explain
_BAND_ROWS, _PANEL = 1024, 128


class Features(NamedTuple):
    """The rows' coordinates, and the way between coefficients on those and on the centres."""

    design: Array  # [row, coordinate], read-only
    centers: Array  # [coordinate]: those that span the others, in the order of the factor
    factor: Array  # L', upper triangular
    n_centers: int

    def to_centers(self, coef: Array) -> Array:
        out = np.zeros((len(coef), self.n_centers))
        with serial_blas(coef.size * len(self.factor)):
            out[:, self.centers] = solve_triangular(self.factor, coef.T, check_finite=False).T
        return out

    def from_centers(self, coef: Array) -> Array:
        return tall_product(coef[:, self.centers], self.factor.T)


def whiten(gram: Array, center_rows: Array) -> Features:
    """`gram` is [row, centre], and the design takes over its memory."""
    with serial_blas(gram.size * gram.shape[1] / 50):
        chosen, factor = _factorize(gram[center_rows])
        inverse, rank = lapack.dtrtri(factor)[0], len(chosen)

        def transform(rows: slice) -> None:
            band = gram[rows].take(chosen, axis=1)
            for start in range(0, rank, _PANEL):  # in panels, to skip the triangle of zeros
                stop = min(start + _PANEL, rank)
                np.matmul(band[:, :stop], inverse[:stop, start:stop], out=gram[rows, start:stop])

        run_bands(transform, len(gram), _BAND_ROWS, cost=gram.size * rank / 50)
    return Features(read_only(np.ascontiguousarray(gram[:, :rank])), chosen, factor, gram.shape[1])


def _factorize(inner: Array) -> tuple[Array, Array]:
    """The centres that span the others, and L' for them."""
    squares = inner.diagonal().copy()
    if not np.isfinite(inner).all():
        raise ValueError("the kernel function overflows: gamma, degree or X is too large")
    units = np.abs(np.where(squares == 0, 1.0, squares)) ** -0.5
    inner = inner * units * units[:, None]
    factor, pivots, rank, _ = lapack.dpstrf(inner, tol=_LEAST_PIVOT)
    order = pivots - 1
    left_over = inner.diagonal()[order[rank:]] - (factor[:rank, rank:] ** 2).sum(axis=0)
    if left_over.min(initial=0.0) < _NEGATIVE:
        raise ValueError(
            'penalty="norm" needs a positive semi-definite kernel function, and this one is not; '
            'penalty="coefficients" takes any'
        )
    if not rank:  # the kernel function is 0
        return order[:1], np.ones((1, 1))
    return order[:rank], np.triu(factor[:rank, :rank]) / units[order[:rank]]
