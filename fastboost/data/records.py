"""Tables that come as a list of mappings, one for each row."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from ..ops._runtime import Array
from .spelling import Value

_PLAIN_NUMBERS = frozenset({float, int, bool, type(None), np.float64, np.int64})
_PLAIN_CATEGORIES = frozenset({str, int, float})
_AWKWARD = object()


def is_records(X: Any) -> bool:
    if type(X) is dict:
        raise ValueError("X is a dict: pass one record as [record], and columns as a data frame")
    return isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], dict | Mapping)


def record_labels(records: Sequence[Any]) -> list[Any]:
    """The columns of a fit: every key, in the order of its first appearance."""
    mappings = (record for record in records if isinstance(record, Mapping))
    return list(dict.fromkeys(key for record in mappings for key in record))


def pick_cells(records: Sequence[Any], labels: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Each record's values for these columns. Other keys are ignored."""
    if not labels:
        raise ValueError("X must have at least one column, but its records are empty")
    for record in records:
        if type(record) is not dict:  # a defaultdict would make up what it lacks
            _require_keys(record, labels)
    try:
        rows = list(map(itemgetter(*labels), records))
    except KeyError:
        for record in records:
            _require_keys(record, labels)
        raise
    return rows if len(labels) > 1 else [(cell,) for cell in rows]


def _require_keys(record: Any, labels: Sequence[Any]) -> None:
    if not isinstance(record, Mapping):
        raise ValueError(f"X mixes records with a {type(record).__name__}")
    for label in labels:
        if label not in record:
            raise ValueError(
                f"a record has no key {label!r}: each needs all the model's columns, "
                "with None for a missing value"
            )


def as_objects(rows: list[tuple[Any, ...]]) -> Array:
    """[row, column], even if the cells are lists, which are then refused by their column's name."""
    cells = np.fromiter((cell for row in rows for cell in row), object)
    return cells.reshape(len(rows), -1)


def encode(
    rows: list[tuple[Any, ...]],
    codes: dict[int, dict[Value, int]],
    convert_column: Callable[[Array, int], Array],
) -> Array:
    """Numbers and codes [row, column], given the `codes` of each categorical column.

    `convert_column(cells, index)` takes long to start, so it gets only the columns in which some
    cell is not a number, None or a known category as it stands.
    """
    table, awkward = [], set()
    for row in rows:
        cells = list(row)
        for index, code_of in codes.items():
            cell = cells[index]
            if type(cell) in _PLAIN_CATEGORIES and cell in code_of:
                cells[index] = code_of[cell]
            elif cell is not None:
                cells[index] = _AWKWARD
        if not _PLAIN_NUMBERS.issuperset(map(type, cells)):
            for index, cell in enumerate(cells):
                if type(cell) not in _PLAIN_NUMBERS:
                    cells[index] = None
                    awkward.add(index)
        table.append(cells)
    try:
        values = np.array(table, np.float64)
    except OverflowError:
        raise ValueError("X contains an integer that is too large for float64") from None
    for index in sorted(awkward):
        column = np.fromiter(map(itemgetter(index), rows), object, len(rows))
        values[:, index] = convert_column(column, index)
    return values
