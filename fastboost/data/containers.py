"""Arrays, lists, sparse matrices and data frames, opened into one form."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing, check_array  # both are documented

from ..ops._checks import refuse_lazy
from ..ops._runtime import Array
from ..ops.trees.inputs import as_csr
from .shard import Shard

_BLOCK_CELLS = 2**18
_PLAIN_NUMBERS = {nw.Float64(), nw.Float32(), nw.Int64(), nw.Int32()}  # float64 holds them together


class Opened(NamedTuple):
    """A table whose plain numbers are ready, and whose other columns have yet to be read."""

    values: Any  # an array or CSR matrix; a new float64 array, with gaps, if any column is pending
    pending: dict[int, Any]  # by index: a pandas or narwhals series, or a 1-D array


def is_frame(X: Any) -> bool:
    return hasattr(X, "shape") and hasattr(X, "columns") and nw.dependencies.is_into_dataframe(X)


def as_frame(X: Any) -> Any:
    """`X` as a data frame, or None if it has no labelled columns."""
    if type(X) is np.ndarray:
        return None
    if nw.dependencies.is_polars_lazyframe(X):
        raise ValueError("X is a LazyFrame: call .collect() first")
    refuse_lazy(X, "X")
    if is_frame(X):
        return X
    is_record_batch = hasattr(X, "__arrow_c_array__") and hasattr(X, "columns")
    return nw.from_arrow(X, backend="pyarrow").to_native() if is_record_batch else None


def column_labels(frame: Any) -> list[Any]:
    return frame.columns.tolist() if hasattr(frame, "iloc") else nw.from_native(frame).columns


def count_rows(values: Any) -> int:
    """The number of rows of a table that has been read."""
    return values.shape[0]


def take_rows(values: Any, rows: Array | slice) -> Any:
    """Some rows of a table that has been read, in the same kind of container."""
    if not is_frame(values):
        return values[rows]
    return _safe_indexing(values, np.arange(count_rows(values))[rows])


def take_given_rows(X: Any, rows: Array) -> Any:
    """Some rows of a table as the user passed it, with its labels and dtypes."""
    if isinstance(X, Shard):
        return X[rows]
    if (frame := as_frame(X)) is not None:
        return take_rows(frame, rows)
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    return (X.tocsr() if sparse.issparse(X) else np.asanyarray(X))[rows]


def open_raw(X: Any) -> Any:
    """A table whose rows can be taken. Its values are left for a foreign learner to judge."""
    if is_frame(X):
        return X
    return check_array(
        X, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False, allow_nd=True
    )


def open_table(X: Any, coded: Collection[int], accept_sparse: bool) -> Opened:
    """Open any table. The `coded` columns hold categories, so are pending even if numeric."""
    is_array = type(X) is np.ndarray or (accept_sparse and sparse.issparse(X))
    # scikit-learn's checks would take longer than a small prediction.
    if not (is_array and X.ndim == 2 and all(X.shape) and X.dtype.kind in "fiub"):
        if is_frame(X):
            if 0 in X.shape:
                raise ValueError(
                    f"X must have at least one row and one column, got shape {X.shape}"
                )
            return _open_pandas(X, coded) if hasattr(X, "iloc") else _open_frame(X, coded)
        X = _as_array(X, accept_sparse, keep_integers=bool(coded))
    if type(X) is not np.ndarray:
        X = as_csr(X)
        if not coded:
            return Opened(X if X.dtype.char in "df" else X.astype(np.float64), {})
        X = X.toarray()  # the table of the fit was dense too
    if X.dtype == object:
        if coded or not all(issubclass(kind, Real | None) for kind in set(map(type, X.flat))):
            return Opened(np.empty(X.shape, order="F"), dict(enumerate(X.T)))
        return Opened(X.astype(np.float64), {})
    if not coded:
        return Opened(X, {})
    return Opened(X.astype(np.float64, "F"), {i: X[:, i] for i in coded if i < X.shape[1]})


def _as_array(X: Any, accept_sparse: bool, keep_integers: bool) -> Any:
    """A checked 2-D array of numbers or objects, or a sparse matrix."""
    if np.ma.isMaskedArray(X):
        is_numeric = X.dtype.kind in "fiub" and not keep_integers
        cells = X.data.astype(np.float64) if is_numeric else _objects(X.data)
        X = np.where(np.ma.getmaskarray(X), math.nan, cells)
    elif not sparse.issparse(X):
        array = np.asanyarray(X)
        if array.dtype.kind in "SUT" or (keep_integers and isinstance(X, list | tuple)):
            # From X itself: NumPy turns a list's numbers into text if any cell is text.
            array = _objects(array) if array.dtype.kind == "S" else np.asarray(X, dtype=object)
        X = array
    return check_array(
        X,
        accept_sparse=accept_sparse and "csr",
        dtype=None if X.dtype == object else "numeric",
        ensure_all_finite=False,
        input_name="X",
    )


def _objects(array: Array) -> Array:
    return (np.strings.decode(array) if array.dtype.kind == "S" else array).astype(object)


def _open_frame(X: Any, coded: Collection[int]) -> Opened:
    frame = nw.from_native(X, eager_only=True)
    if coded or not set(frame.schema.values()) <= _PLAIN_NUMBERS:
        return Opened(np.empty(frame.shape, order="F"), dict(enumerate(frame.iter_columns())))
    return Opened(frame.to_numpy(), {})


def _open_pandas(frame: Any, coded: Collection[int]) -> Opened:
    """pandas converts whole blocks of columns, where narwhals would go one by one."""
    dtypes = frame.dtypes.tolist()
    are_plain = np.array([isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes])
    are_plain[[index for index in coded if index < len(dtypes)]] = False
    if are_plain.all():
        return Opened(frame.to_numpy(dtype=None if len(set(dtypes)) == 1 else np.float64), {})
    values, plain = np.empty(frame.shape, order="F"), np.flatnonzero(are_plain)
    width = 1 + _BLOCK_CELLS // len(frame)  # all at once would be a second copy
    for start in range(0, len(plain), width):
        some = plain[start : start + width]
        values.T[some] = frame.iloc[:, some].to_numpy(np.float64).T
    return Opened(values, {i: frame.iloc[:, i] for i in np.flatnonzero(~are_plain).tolist()})
