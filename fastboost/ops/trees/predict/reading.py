"""Tables in the one form that the voting kernel reads, so that it compiles once for them all.

Contiguous and CSR tables of float64 or float32 are read where they lie. Any other is converted in
bands of rows that stay in cache.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ... import tuning
from ..._runtime import Array, read_only

_BAND_CELLS = 2**17
_MOST_BAND_CELLS = 2**20  # a wide table may take this many, to fill a block
_DOUBLE, _SINGLE, _INDEX = np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.int32)
_NO_DOUBLES, _NO_SINGLES, _NO_INDICES = (
    read_only(np.empty(0, dtype)) for dtype in (_DOUBLE, _SINGLE, _INDEX)
)


class Cells(NamedTuple):
    """A table's values, flat."""

    doubles: Array  # the values if they are float64, and otherwise empty
    singles: Array  # the same for float32
    features: Array  # [slot]: its column
    n_columns: int  # to check for infinity; 0 if that is not needed
    row_step: int  # from a cell to the one below it; 0 for a sparse matrix
    column_step: int  # from a cell to the one on its right


class Entries(NamedTuple):
    """Where the values of a CSR matrix belong. All are empty for a dense table."""

    columns: Array  # [entry]
    starts: Array  # [row]: its first entry
    slot_of: Array  # [column], or -1 if no tree reads it


DENSE = Entries(_NO_INDICES, _NO_INDICES, _NO_INDICES)

# (offset, first, stop, cells, entries): row i of the cells is row offset + i of the table.
type Band = tuple[int, int, int, Cells, Entries]


def read_bands(
    X: Any, first: int, stop: int, features: Array, height: int, check: bool
) -> Iterator[Band]:
    """Cover the rows from `first` to `stop` with bands, for blocks of this height."""
    if isinstance(X, np.ndarray):
        return _dense_bands(X, first, stop, features, height, check and X.dtype.kind == "f")
    return _sparse_bands(X, first, stop, features)


def find_bad_column(X: Any, rows: slice, allow_nan: bool) -> int:
    """A column that is not finite in rows which the kernel refused."""
    band = X[rows]
    if isinstance(band, np.ndarray):
        return int((np.isinf(band) if allow_nan else ~np.isfinite(band)).any(axis=0).argmax())
    # Finite duplicates can also add up to infinity.
    return int(np.bincount(band.indices, np.fmax(np.abs(band.data), 0).astype(float)).argmax())


def _dense_bands(
    X: Array, first: int, stop: int, features: Array, height: int, check: bool
) -> Iterator[Band]:
    if X.dtype in (_DOUBLE, _SINGLE) and X.flags.forc and X.flags.aligned:
        yield 0, first, stop, _dense_cells(X, features, check), DENSE
        return
    is_narrowed = not check and X.shape[1] > tuning.NARROW_FROM_COLUMNS_PER_FEATURE * len(features)
    width = max(1, len(features) if is_narrowed else X.shape[1])
    n_rows = max(_BAND_CELLS // width // height * height, min(height, _MOST_BAND_CELLS // width), 1)
    columns = read_only(np.arange(len(features), dtype=_INDEX)) if is_narrowed else features
    dtype = _SINGLE if np.can_cast(X.dtype, _SINGLE) else _DOUBLE
    for start in range(first, stop, n_rows):
        band = X[start : min(start + n_rows, stop)]
        band = (band[:, features] if is_narrowed else band).astype(dtype)
        yield start, 0, len(band), _dense_cells(band, columns, check), DENSE


def _dense_cells(X: Array, features: Array, check: bool) -> Cells:
    n_rows, n_columns = X.shape
    steps = (n_columns, 1) if X.flags.c_contiguous else (1, n_rows)
    return Cells(*_by_precision(np.asarray(X).ravel("A")), features, n_columns * check, *steps)


def _sparse_bands(X: Any, first: int, stop: int, features: Array) -> Iterator[Band]:
    slot_of = np.full(X.shape[1], -1, _INDEX)
    slot_of[features] = np.arange(len(features))

    def as_input(values: Array, columns: Array, starts: Array) -> tuple[Cells, Entries]:
        indices = (np.ascontiguousarray(each, _INDEX) for each in (columns, starts, slot_of))
        return Cells(*_by_precision(values), features, 0, 0, 0), Entries(*map(read_only, indices))

    is_float = X.dtype in (_DOUBLE, _SINGLE)
    if is_float and X.indices.dtype == X.indptr.dtype == _INDEX:
        yield 0, first, stop, *as_input(X.data, X.indices, X.indptr)
        return
    while first < stop:
        starts = X.indptr[first : min(first + _BAND_CELLS, stop) + 1]
        limit = starts.dtype.type(min(int(starts[0]) + _BAND_CELLS, int(starts[-1])))
        n_rows = max(1, int(starts.searchsorted(limit, "right")) - 1)
        if is_float or X.has_canonical_format:
            stored = slice(starts[0], starts[n_rows])
            arrays = X.data[stored], X.indices[stored], starts[: n_rows + 1] - starts[0]
        else:  # duplicates add up in their own dtype, where integers wrap and True + True is True
            band = X[first : first + n_rows].copy()
            band.sum_duplicates()
            arrays = band.data, band.indices, band.indptr
        yield first, 0, n_rows, *as_input(*arrays)
        first += n_rows


def _by_precision(values: Array) -> tuple[Array, Array]:
    if values.dtype == _SINGLE:
        return _NO_DOUBLES, read_only(np.ascontiguousarray(values))
    return read_only(np.ascontiguousarray(values, _DOUBLE)), _NO_SINGLES
