"""Reading the table of a fit, which settles how every later table is read."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from ..ops._runtime import Array
from . import categories as rules
from . import records
from .columns import Distinct, parse_numbers, read_column
from .containers import as_frame, column_labels, count_rows, open_raw, open_table
from .frames import frame_of
from .schema import NUMBERS_ONLY, Accepts, Schema
from .shard import Shard
from .spelling import Value, as_labels

_BLOCK_CELLS = 2**18

type _Labels = tuple[Array | None, list[Value] | None]  # the schema's names, and its other labels


def learn_table(
    X: Any, accepts: Accepts, weights_for: Callable[[int], Array]
) -> tuple[Schema, Any, Array]:
    """Read the table of a fit, and return its schema, all its rows' values, and their weights.

    `weights_for(n_rows)` gives the weights. Rows of weight 0 have no say in the schema.
    """
    if isinstance(X, Shard):
        return X.learn(weights_for)
    X, labels = split_labels(X, accepts)
    return learn_labelled(X, accepts, labels, weights_for)


def learn_labelled(
    X: Any, accepts: Accepts, labels: _Labels, weights_for: Callable[[int], Array]
) -> tuple[Schema, Any, Array]:
    """`learn_table`, after `split_labels`."""
    values, pending = (open_raw(X), {}) if accepts == "raw" else open_table(X, (), accepts == "any")
    schema = Schema(accepts, values.shape[1], *labels)
    weights = weights_for(count_rows(values))
    if pending:
        schema = _learn_columns(schema, values, pending, weights)
    values = schema.finish(values)
    if accepts == "any" and (empty := _find_empty(values, weights)):
        schema = replace(schema, empty_columns=empty)
    return schema, values, weights


def split_labels(X: Any, accepts: Accepts) -> tuple[Any, _Labels]:
    """The table in a container that can be opened, and the labels of its columns."""
    if not records.is_records(X):
        frame = as_frame(X)
        return (X, (None, None)) if frame is None else (frame, _learn_labels(frame))
    keys = records.record_labels(X)
    rows = records.pick_cells(X, keys)
    table = frame_of(keys, rows) if accepts == "raw" else records.as_objects(rows)
    if all(isinstance(key, str) for key in keys):
        return table, (np.array(keys, object), None)
    return table, (None, as_labels(keys))


def _learn_labels(frame: Any) -> _Labels:
    estimator = BaseEstimator()
    validate_data(estimator, frame, skip_check_array=True)
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_, None
    return None, as_labels(column_labels(frame))


def _learn_columns(
    schema: Schema, values: Array, pending: dict[int, Any], weights: Array
) -> Schema:
    """Write the pending columns into `values`, and return the schema with their categories."""
    # Whole weights are repeated rows. Others, such as shares of 1, say nothing about counts.
    repeats = weights if (weights == np.floor(weights)).all() else weights > 0
    labels, categories, closed = schema.labels, {}, []
    for index, column in pending.items():
        label = labels[index]
        cells = read_column(column, label)
        if not isinstance(cells, Distinct):
            values[:, index] = cells
            continue
        counts, allow_codes = rules.count_values(cells, repeats), schema.accepts == "any"
        is_declared = bool(counts) and cells.is_categorical
        if not is_declared and rules.holds_numbers(counts, label, allow_codes):
            values[:, index] = cells.spread(parse_numbers(cells, label, strict=False))
            continue
        if not allow_codes:
            raise ValueError(f"column {label!r} holds categories, {NUMBERS_ONLY}")
        categories[index], is_closed = rules.choose_categories(counts, label)
        if is_closed:
            closed.append(index)
        codes = rules.find_codes(cells.values, categories[index], exact=False)
        values[:, index] = cells.spread(codes)
    return replace(schema, categories=categories, closed_columns=tuple(closed))


def _find_empty(values: Any, weights: Array) -> tuple[int, ...]:
    """The columns that are missing in every row of positive weight."""
    if not isinstance(values, np.ndarray) or values.dtype.kind != "f":
        return ()
    suspects = np.isnan(values[weights.argmax()]).nonzero()[0]
    start, size = 0, 16
    while len(suspects) and start < len(values):  # most are cleared in the first few rows
        rows = slice(start, start + size)
        suspects = suspects[np.isnan(values[rows, suspects][weights[rows] > 0]).all(axis=0)]
        start, size = start + size, min(2 * size, 1 + _BLOCK_CELLS // (1 + len(suspects)))
    return tuple(suspects.tolist())
