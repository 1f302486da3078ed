"""The boundary between callers and kernels: what passes here is safe to hand to one."""

import math
import os
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
lazy import dask

from ._runtime import Array, kernel, read_only, wide_vectors

_FLOAT = np.dtype(np.float64)
_REALS, _INTEGERS = (float, int, Real), (int, Integral)  # the plain types are quicker to check


def is_lazy(X: Any) -> bool:
    """Whether Dask has yet to compute this. Dask is imported only if it may be so."""
    return hasattr(type(X), "__dask_graph__") and dask.is_dask_collection(X)


def refuse_lazy(table: Any, name: str) -> None:
    """NumPy would compute it, and bring all of it into this process."""
    if is_lazy(table):
        raise ValueError(
            f"{name} must be in memory here, not a Dask collection: call .compute() first"
        )


def as_numbers(value: Any, name: str, ndim: int) -> Array:
    """A read-only array of native real numbers; common dtypes and any layout are not copied."""
    if ndim == 2:
        refuse_lazy(value, name)
    try:
        array = np.asarray(value)
        if array.dtype.kind in "cmM" or np.ma.is_masked(value):
            raise TypeError(
                f"its entries are {'masked' if np.ma.is_masked(value) else array.dtype}"
            )
        if array.dtype.char not in "dfbBhHiIlLqQ?" or not array.dtype.isnative:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a dense array of real numbers: {error}") from None
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, got shape {array.shape}")
    return read_only(array if array.flags.aligned else array.copy())


def as_floats(value: Any, name: str, ndim: int) -> Array:
    """A read-only, C-ordered float64 array, whose values the caller has yet to check."""
    is_ready = type(value) is np.ndarray and value.dtype == _FLOAT and value.ndim == ndim
    if not (is_ready and value.flags.c_contiguous and value.flags.aligned):
        value = np.ascontiguousarray(as_numbers(value, name, ndim), dtype=np.float64)
    return read_only(value)


def as_finite(value: Any, name: str, ndim: int) -> Array:
    array = as_floats(value, name, ndim)
    check_finite(array, name)
    return array


def check_finite(array: Array, name: str) -> None:
    if not _is_finite(read_only(array.ravel("K")) if array.flags.writeable else array.ravel("K")):
        raise ValueError(f"{name} contains NaN or infinity")


@kernel()
def _is_finite(values: Array) -> bool:
    wide_vectors()
    finite = True
    for i in range(len(values)):
        finite &= abs(values[i]) < math.inf
    return finite


def check_length(array: Array, name: str, length: int) -> None:
    if len(array) != length:
        raise ValueError(f"{name} must have length {length}, got {len(array)}")


def as_weights(value: Any, name: str, length: int | None = None) -> Array:
    """Non-negative weights with a positive, finite sum. `None` stands for ones."""
    if value is None and length is not None:
        return read_only(np.ones(length))
    weights = as_floats(value, name, 1)
    if length is not None and len(weights) != length:
        raise ValueError(f"{name}.shape == {weights.shape}, expected {(length,)}: one per row")
    with np.errstate(all="ignore"):
        total = weights.sum()
    if not math.isfinite(total):
        raise ValueError(f"{name} contains NaN or infinity, or its sum overflows")
    if weights.min(initial=0.0) < 0:
        raise ValueError(f"Negative values in data passed to `{name}`; a weight is at least 0")
    if total == 0:
        raise ValueError(f"{name} must contain a weight that is not zero")
    return weights


def as_signs(value: Any, name: str, length: int) -> Array:
    signs = as_floats(value, name, 1)
    check_length(signs, name, length)
    if not _are_signs(signs):
        raise ValueError(f"{name} must contain only -1 and +1")
    return signs


@kernel()
def _are_signs(values: Array) -> bool:
    wide_vectors()
    valid = True
    for i in range(len(values)):
        valid &= abs(values[i]) == 1
    return valid


def as_real(
    value: Any, name: str, *, above: float = -math.inf, at_least: float = -math.inf
) -> float:
    if not isinstance(value, _REALS) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, got {value!r}")
    if float(value) <= above or float(value) < at_least:
        limit = f"above {above}" if above > at_least else f"at least {at_least}"
        raise ValueError(f"{name} must be {limit}, got {value!r}")
    return float(value)


def as_count(value: Any, name: str, least: int = 0) -> int:
    if not isinstance(value, _INTEGERS) or not least <= int(value) < 2**63:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}")
    return int(value)


def check_choice(value: Any, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def check_output(array: Any, name: str, shape: tuple[int, ...], dtype: Any = np.float64) -> None:
    """Refuse an array that a kernel cannot fill in place."""
    if not (
        isinstance(array, np.ndarray)
        and (array.shape, array.dtype) == (shape, dtype)
        and array.flags.c_contiguous
        and array.flags.behaved
    ):
        raise ValueError(
            f"{name} must be a writable, C-ordered {np.dtype(dtype)} array of shape {shape}"
        )


class TooLargeError(MemoryError, ValueError):
    """The request needs more memory than the machine has."""


def check_fits(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse an allocation that the system would grant and then kill the process for using."""
    if n_bytes < 1e8 or not hasattr(os, "sysconf"):  # Windows refuses such allocations itself
        return
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if n_bytes > 0.9 * memory:
        raise TooLargeError(
            f"{what} needs {n_bytes / 1e9:,.1f} GB, and this machine has "
            f"{memory / 1e9:,.1f} GB of memory; {remedy}"
        )
