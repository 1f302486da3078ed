"""Tables as people have them, turned into arrays that the kernels read.

Arrays of numbers pass through uncopied, and sparse ones become CSR. A data frame with text or
categorical columns becomes a float64 array in which each category is its index in that column's
list, and NaN stands for a missing value or an unknown category. Booleans are the numbers 0 and 1,
which split the same way.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ..ops._checks import as_numbers
from ..ops._runtime import Array, run_bands
from ..ops.trees.grow.columns import MAX_CATEGORIES

type Categories = dict[int, list[Any]]  # by column; numeric columns have no entry


_BLOCK_CELLS = 2**18
_PLAIN_NUMBERS = {nw.Float64(), nw.Float32(), nw.Int64(), nw.Int32()}  # float64 holds them together


class Table(NamedTuple):
    values: Any
    categories: Categories
    names: Sequence[Any]

    @property
    def n_categories(self) -> Array:
        counts = np.zeros(len(self.names), np.int64)
        counts[list(self.categories)] = [max(1, len(known)) for known in self.categories.values()]
        return counts


def is_frame(X: Any) -> bool:
    return hasattr(X, "shape") and hasattr(X, "columns") and nw.dependencies.is_into_dataframe(X)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or value != value


def read_table(X: Any, categories: Categories | None, accept_sparse: bool) -> Table:
    """Convert `X`, learning its categories unless they are given."""
    is_array = type(X) is np.ndarray or (accept_sparse and sparse.issparse(X))
    if is_array and X.ndim == 2 and all(X.shape) and X.dtype.kind in "fiub" and not categories:
        return _read_numbers(X)  # scikit-learn's checks would take longer than a small prediction
    if is_frame(X):
        return _read_frame(X, categories)
    if nw.dependencies.is_polars_lazyframe(X):
        raise ValueError("X is a LazyFrame: call .collect() first")
    if (categories or _holds_text(X)) and not sparse.issparse(X):
        cells = check_array(np.asarray(X, dtype=object), dtype=None, ensure_all_finite=False)
        values = np.empty(cells.shape, order="F")
        return _read_columns(dict(enumerate(cells.T)), range(cells.shape[1]), categories, values)
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(np.float64), math.nan)
    return _read_numbers(
        check_array(
            X, accept_sparse=accept_sparse and "csr", ensure_all_finite=False, input_name="X"
        )
    )


def _read_numbers(X: Any) -> Table:
    if not sparse.issparse(X):
        return Table(as_numbers(X, "X", 2), {}, range(X.shape[1]))
    # A view is checked, because SciPy's check may rewrite the matrix that it is given.
    X = X.tocsr()
    view = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
    view.check_format()
    return Table(
        view if view.dtype.char in "df" else view.astype(np.float64), {}, range(X.shape[1])
    )


def require_finite_numbers(table: Table, learner: str) -> None:
    """Name the first column that a learner without categories or missing values cannot take."""
    advice = "stumps and trees take it as it is"
    for column in table.categories:
        raise ValueError(
            f"column {table.names[column]!r} holds categories, which {learner} cannot use; {advice}"
        )
    if table.values.dtype.kind != "f":
        return

    def check(rows: slice) -> None:
        finite = np.isfinite(table.values[rows])
        if not finite.all():
            column = int(finite.all(axis=0).argmin())
            where = f"in column {table.names[column]!r}"
            if np.isinf(table.values[:, column]).any():
                raise ValueError(f"X contains infinity {where}")
            raise ValueError(f"X contains NaN {where}, which {learner} cannot use; {advice}")

    run_bands(
        check, len(table.values), 1 + _BLOCK_CELLS // len(table.names), cost=table.values.size / 4
    )


def take_rows(X: Any, rows: Array | slice) -> Any:
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def _holds_text(X: Any) -> bool:
    is_objects = isinstance(X, np.ndarray) and X.dtype == object
    return is_objects and any(issubclass(kind, str) for kind in set(map(type, X.flat)))


def _read_frame(X: Any, categories: Categories | None) -> Table:
    from_pandas = hasattr(X, "iloc")
    frame = X if from_pandas else nw.from_native(X, eager_only=True)
    names = list(frame.columns)
    if 0 in frame.shape:
        raise ValueError(f"X must have at least one row and one column, got shape {frame.shape}")
    if not from_pandas:
        if categories or not set(frame.schema.values()) <= _PLAIN_NUMBERS:
            columns = dict(enumerate(frame.iter_columns()))
            return _read_columns(columns, names, categories, np.empty(frame.shape, order="F"))
        return Table(as_numbers(frame.to_numpy(), "X", 2), {}, names)
    dtypes = frame.dtypes.tolist()
    are_plain = np.array([isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes])
    are_plain[[index for index in categories or () if index < len(names)]] = False
    if are_plain.all():
        values = frame.to_numpy(dtype=None if len(set(dtypes)) == 1 else np.float64)
        return Table(as_numbers(values, "X", 2), {}, names)
    values, plain = np.empty(frame.shape, order="F"), np.flatnonzero(are_plain)
    width = 1 + _BLOCK_CELLS // len(frame)  # column by column is slow, and all at once is a copy
    for start in range(0, len(plain), width):
        some = plain[start : start + width]
        values.T[some] = frame.iloc[:, some].to_numpy(np.float64).T
    columns = {index: frame.iloc[:, index] for index in np.flatnonzero(~are_plain).tolist()}
    return _read_columns(columns, names, categories, values)


def _read_columns(
    columns: dict[int, Any], names: Sequence[Any], known: Categories | None, values: Array
) -> Table:
    """Convert these columns into their places in `values`."""
    categories = dict(known or {})
    for index, column in columns.items():
        name = names[index]
        kind = _kind_of(column, name)
        if kind == "number" and index not in categories:
            values[:, index] = _numbers(column)
            continue
        codes, distinct = _factorize(column, name)
        present = [value for value in distinct if value is not None]
        has_text = any(isinstance(value, str) for value in present)
        if known is None and (kind == "category" or has_text or not present):
            categories[index] = _list_categories(present, name)
        if index in categories:
            _check_same_kind(present, categories[index], name)
            code_of = {value: code for code, value in enumerate(categories[index])}
            distinct = [code_of.get(value) for value in distinct]
        elif has_text:
            raise ValueError(f"column {name!r} holds text, but held numbers in fit")
        values[:, index] = np.array([*distinct, None], dtype=np.float64)[codes]
    return Table(as_numbers(values, "X", 2), categories, names)


def _check_same_kind(values: list[Any], known: list[Any], name: Any) -> None:
    """The number 2 is not the text "2", and would silently count as a new category."""
    now, before = ({isinstance(value, str) for value in each} for each in (values, known))
    if now and before and now.isdisjoint(before):
        kinds = ("text", "numbers") if True in now else ("numbers", "text")
        raise ValueError("column {!r} holds {}, but held {} in fit".format(name, *kinds))


def _kind_of(column: Any, name: Any) -> str:
    """ "number", "category", or "object" when only the values can tell."""
    dtype = column.dtype
    if isinstance(column, nw.Series):
        if dtype.is_numeric() or dtype == nw.Boolean:
            return "number"
        usable, is_category = (
            not (dtype.is_temporal() or dtype.is_nested()),
            dtype in (nw.Categorical, nw.Enum),
        )
    elif dtype.kind in "fiub":
        return "number"
    else:
        usable, is_category = dtype.kind in "OU", dtype.name == "category"
    if not usable:
        raise ValueError(f"column {name!r} has type {dtype}: convert it to numbers or drop it")
    return "category" if is_category else "object"


def _numbers(column: Any) -> Array:
    if isinstance(column, nw.Series):
        return column.cast(nw.Float64).to_numpy()
    return column.to_numpy(dtype=np.float64, na_value=math.nan)


def _factorize(column: Any, name: Any) -> tuple[Array, list[Any]]:
    """Each cell's index in a list of plain values, where a missing one is None or index -1."""
    try:
        if hasattr(column, "factorize"):
            codes, distinct = column.factorize()
        elif _is_polars_text(column):
            text = column.cast(nw.String)
            distinct = text.unique().drop_nulls().to_list()
            indices = text.replace_strict(distinct, [*range(len(distinct))])
            codes = indices.cast(nw.Int32).fill_null(-1).to_numpy()
        else:
            cells = column.to_list() if isinstance(column, nw.Series) else column.tolist()
            distinct = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
            codes = np.fromiter(map(distinct.__getitem__, cells), np.intp, len(cells))
        labelled = getattr(column.dtype, "name", "") == "category"
        return codes, [_plain(value, labelled) for value in distinct]
    except TypeError as error:
        raise ValueError(f"column {name!r} cannot be used: {error}") from None


def _is_polars_text(column: Any) -> bool:
    """Its categories are always text, which Arrow's need not be."""
    is_polars = isinstance(column, nw.Series) and column.implementation.is_polars()
    return is_polars and column.dtype in (nw.String, nw.Categorical, nw.Enum)


def _plain(value: Any, labelled: bool) -> str | int | float | None:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int):
        return value
    if is_missing(value):
        return None
    if isinstance(value, Real | Decimal):
        return float(value)
    if labelled:  # such as the intervals of pandas.cut
        return str(value)
    raise TypeError(f"it holds {type(value).__name__} values; convert them to numbers or text")


def _list_categories(values: list[Any], name: Any) -> list[Any]:
    if len(values) > MAX_CATEGORIES:
        raise ValueError(
            f"column {name!r} has {len(values):,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}; if it holds identifiers or numbers as text, drop or convert it"
        )
    return sorted(set(values), key=lambda value: (isinstance(value, str), value))
