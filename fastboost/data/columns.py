"""One column of any library, as numbers or as its distinct values."""

import math
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from ..ops._runtime import Array
from .spelling import Value, as_number, as_values


class CellError(ValueError, TypeError):
    """A cell is neither text nor a number. scikit-learn expects a TypeError for that."""


class Distinct(NamedTuple):
    """A column as its distinct values, so that each is looked at only once."""

    indices: Array  # each row's place in the lists; -1 for a missing value
    values: list[Value | None]  # None, too, is a missing value
    originals: list[Any]  # the same values as the table holds them
    is_categorical: bool  # whether the dtype says so

    def spread(self, numbers: list[Any]) -> Array:
        """From a number or None for each distinct value, to a float for each row."""
        return np.array([*numbers, None], dtype=np.float64)[self.indices]

    def count_rows(self, repeats: Array | None = None) -> list[float]:
        """The number of rows of each distinct value, if row i stands for `repeats[i]` rows."""
        return np.bincount(self.indices + 1, repeats, len(self.values) + 1)[1:].tolist()


def read_column(column: Any, label: Any, is_coded: bool = False) -> Array | Distinct:
    """Numbers if the dtype is numeric, unless the column is known to hold categories."""
    dtype = _dtype(column)
    if dtype.is_temporal() or dtype.is_nested():
        raise ValueError(
            f"column {label!r} has type {column.dtype}: convert it to numbers or drop it"
        )
    if not is_coded and (dtype.is_numeric() or dtype == nw.Boolean):
        return _numbers(column)
    is_categorical = dtype in (nw.Categorical, nw.Enum)
    try:
        indices, originals = _factorize(column)
        values = as_values(originals, allow_objects=is_coded or is_categorical)
    except (TypeError, NotImplementedError) as error:
        raise CellError(
            f"column {label!r} cannot be used ({error}): "
            "each cell of the argument must be a string or a number"
        ) from None
    return Distinct(indices, values, originals, is_categorical)


def parse_numbers(cells: Distinct, label: Any, strict: bool) -> list[float | None]:
    """Each distinct value as a number. Other text is refused if `strict`, or else is None."""
    numbers = [math.nan if value is None else as_number(value) for value in cells.values]
    if strict and None in numbers:
        raise ValueError(
            f"column {label!r} holds text, such as {cells.values[numbers.index(None)]!r}, but held "
            "numbers in fit: convert it to a number, or to NaN if it means missing"
        )
    return numbers


def _dtype(column: Any) -> Any:
    if isinstance(column, nw.Series):
        return column.dtype
    if column.dtype.kind in "fiub":
        return nw.Float64()
    if isinstance(column, np.ndarray) or column.dtype == object:
        return nw.Datetime() if column.dtype.kind in "mM" else nw.Object()
    return nw.from_native(column, series_only=True).dtype


def _numbers(column: Any) -> Array:
    if not isinstance(column, nw.Series):
        return column.to_numpy(dtype=np.float64, na_value=math.nan)
    if column.implementation.is_polars():  # Arrow's cast refuses integers that it would round
        column = column.cast(nw.Float64)
    return column.to_numpy().astype(np.float64, copy=False)


def _factorize(column: Any) -> tuple[Array, list[Any]]:
    if hasattr(column, "factorize"):
        indices, distinct = column.factorize()
        return indices, distinct.tolist()
    if _is_polars_text(column):
        text = column.cast(nw.String)
        distinct = text.unique(maintain_order=True).drop_nulls().to_list()
        indices = text.replace_strict(distinct, [*range(len(distinct))])
        return indices.cast(nw.Int32).fill_null(-1).to_numpy(), distinct
    cells = column.to_list() if isinstance(column, nw.Series) else column.tolist()
    index_of = {cell: index for index, cell in enumerate(dict.fromkeys(cells))}
    return np.fromiter(map(index_of.__getitem__, cells), np.intp, len(cells)), list(index_of)


def _is_polars_text(column: Any) -> bool:
    """Its categories are always text, which Arrow's need not be."""
    is_polars = isinstance(column, nw.Series) and column.implementation.is_polars()
    return is_polars and column.dtype in (nw.String, nw.Categorical, nw.Enum)
