"""What a fit learned about a table's columns, and reading later tables by it.

Arrays of numbers pass through uncopied, and sparse ones become CSR. A table with text or
categorical columns becomes a float64 array in which each category is its code, and NaN stands for a
missing value or an unknown category. docs/tables.md states the rules for users.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._state import State, require
from ..ops._checks import as_numbers
from ..ops._runtime import Array, run_bands
from . import categories as rules
from . import records
from .columns import Distinct, parse_numbers, read_column
from .containers import as_frame, column_labels, is_frame, open_raw, open_table
from .frames import frame_of
from .shard import Shard
from .spelling import Value, as_labels

# Dense and finite numbers; also sparse, missing and categorical values; or whatever X is.
type Accepts = Literal["numbers", "any", "raw"]

_BLOCK_CELLS = 2**18
NUMBERS_ONLY = "which a perceptron or smooth SVM cannot use; stumps and trees take it as it is"


@dataclass(frozen=True, eq=False)
class Schema:
    """All that a fit learned about the columns."""

    accepts: Accepts
    n_features: int
    feature_names: Array | None = None  # scikit-learn's, which are all text
    column_labels: list[Value] | None = None  # a frame's, if they are not text
    categories: dict[int, list[Value]] = field(default_factory=dict)  # places are codes
    empty_columns: tuple[int, ...] = ()  # no split uses them, so they may hold anything later
    closed_columns: tuple[int, ...] = ()  # new categories are not expected in them
    exact_match: bool = False  # models of format version 1 know each category by one spelling

    @cached_property
    def labels(self) -> Sequence[Any]:
        """A name or index for each column, for messages."""
        if self.feature_names is not None:
            return self.feature_names.tolist()
        return self.column_labels or range(self.n_features)

    @property
    def n_categories(self) -> Array:
        """The number of codes in each column, or 0 if it is numeric."""
        counts = np.zeros(self.n_features, np.int64)
        for index, known in self.categories.items():
            counts[index] = max(1, len(known))
        return counts

    def read(self, X: Any, owner: str) -> Any:
        """The values of a later table, whose names and width must be those of the fit.

        `owner` is the estimator's class name, for messages.
        """
        if isinstance(X, Shard):
            return X.read(self, owner)
        if records.is_records(X):
            return self._read_records(X)
        if (frame := as_frame(X)) is not None:  # a wrong name explains more than a wrong value
            self._check_labels(frame, owner)
            return self.convert(frame, owner)
        values = self.convert(X, owner)
        if self.feature_names is not None:
            self._validate(values, owner)
        return values

    def check_header(self, header: Any, owner: str) -> None:
        """Check the names and width of a table, given as a frame or array that needs no rows."""
        (self._check_labels if is_frame(header) else self._validate)(header, owner)

    def convert(self, X: Any, owner: str) -> Any:
        """Like `read`, for a table whose columns are known to be in order."""
        if self.accepts == "raw":
            values, pending = open_raw(X), dict[int, Any]()
        else:
            values, pending = open_table(X, self.categories, self.accepts == "any")
        if values.shape[1] != self.n_features:
            self._validate(values, owner)
        labels = self.labels if pending else ()
        for index, column in pending.items():
            values[:, index] = self.convert_column(column, index, labels[index])
        return self.finish(values)

    def convert_column(self, column: Any, index: int, label: Any) -> Array:
        """The numbers or codes of one column."""
        known = self.categories.get(index)
        if known == []:
            return np.full(len(column), math.nan)
        try:
            cells = read_column(column, label, is_coded=known is not None)
            if not isinstance(cells, Distinct):
                return cells
            if known is None:
                return cells.spread(parse_numbers(cells, label, strict=True))
        except ValueError:
            if index not in self.empty_columns:
                raise
            return np.full(len(column), math.nan)
        rules.check_same_kind(cells.values, known, label, self.exact_match)
        codes = rules.find_codes(cells.values, known, self.exact_match)
        if index in self.closed_columns:
            rules.warn_if_mostly_new(cells, codes, label)
        return cells.spread(codes)

    def given_columns(self, X: Any) -> dict[int, Any]:
        """By index, at least the categorical columns of a later table, with their cells unread."""
        if records.is_records(X):
            X = records.as_objects(records.pick_cells(X, self.labels))
        elif (frame := as_frame(X)) is not None:
            X = frame
        return open_table(X, self.categories, accept_sparse=True).pending

    def refuse_infinity(self, values: Any) -> None:
        """`read` leaves this to the trees' kernels, which find it as they pass over the rows."""
        labels = self.labels
        if isinstance(values, Shard):
            values, labels = values.values, labels[values.features]
        if isinstance(values, np.ndarray):
            columns = np.flatnonzero(np.isinf(values).any(axis=0))
        else:
            columns = values.indices[np.isinf(values.data)]
        if len(columns):
            raise ValueError(f"X contains infinity in column {labels[columns[0]]!r}")

    def state(self) -> State:
        return {
            "n_features": self.n_features,
            "feature_names": self.feature_names,
            "categories": [[index, known] for index, known in self.categories.items()],
            "column_labels": self.column_labels,
            "empty_columns": list(self.empty_columns),
            "closed_columns": list(self.closed_columns),
            "exact_match": self.exact_match,
        }

    @classmethod
    def from_state(cls, state: State, accepts: Accepts) -> Self:
        """Rebuild from `state`, in which format version 1 has only the first three keys."""
        n_features, names = state["n_features"], state["feature_names"]
        require(type(n_features) is int and n_features > 0, "n_features")
        if names is not None:
            require(isinstance(names, np.ndarray) and names.shape == (n_features,), "feature_names")
            require(all(isinstance(name, str) for name in names), "feature_names")
        labels, exact = state.get("column_labels"), state.get("exact_match", True)
        require(
            labels is None or (_are_values(labels) and len(labels) == n_features), "column_labels"
        )
        require(type(exact) is bool, "exact_match")

        def columns(name: str, indices: Any) -> tuple[int, ...]:
            require(all(type(i) is int and 0 <= i < n_features for i in indices), name)
            return tuple(indices)

        categories = dict(state["categories"])
        columns("categories", categories)
        require(all(map(_are_values, categories.values())), "categories")
        require(accepts == "any" or not categories, "categories")
        empty = columns("empty_columns", state.get("empty_columns", ()))
        closed = columns("closed_columns", state.get("closed_columns", ()))
        return cls(accepts, n_features, names, labels, categories, empty, closed, exact)

    def _read_records(self, X: Sequence[Any]) -> Any:
        labels = self.labels
        if isinstance(labels, range) and 0 not in X[0]:
            raise ValueError("X holds records, but the table of the fit had no column names")
        rows = records.pick_cells(X, labels)
        if self.accepts == "raw":
            return frame_of(labels, rows)
        return self.finish(
            records.encode(
                rows, self._codes, lambda cells, i: self.convert_column(cells, i, labels[i])
            )
        )

    @cached_property
    def _codes(self) -> dict[int, dict[Value, int]]:
        return {
            index: {value: code for code, value in enumerate(known)}
            for index, known in self.categories.items()
        }

    def _check_labels(self, frame: Any, owner: str) -> None:
        labels = column_labels(frame)
        if self.feature_names is not None and labels == self.labels:
            return
        self._validate(frame, owner)
        if self.column_labels is None or all(type(label) is str for label in labels):
            return
        for now, before in zip(as_labels(labels), self.column_labels, strict=True):
            if now != before:
                raise ValueError(
                    "The feature names should match those that were passed during fit, in the "
                    f"same order: column {now!r} stands where {before!r} did"
                )

    def _validate(self, X: Any, owner: str) -> None:
        """Give scikit-learn's own errors and warnings about names and width."""
        estimator = _stand_in(owner)()
        estimator.n_features_in_ = self.n_features
        if self.feature_names is not None:
            estimator.feature_names_in_ = self.feature_names
        validate_data(estimator, X, reset=False, skip_check_array=True)

    def finish(self, values: Any) -> Any:
        """Converted values as kernels take them, checked against what the learner accepts."""
        if self.accepts == "raw" or not isinstance(values, np.ndarray):
            return values
        values = as_numbers(values, "X", 2)
        if self.accepts == "numbers" and values.dtype.kind == "f":
            self._require_finite(values)
        return values

    def _require_finite(self, values: Array) -> None:
        def check(rows: slice) -> None:
            finite = np.isfinite(values[rows])
            if not finite.all():
                index = int(finite.all(axis=0).argmin())
                where = f"in column {self.labels[index]!r}"
                if np.isinf(values[:, index]).any():
                    raise ValueError(f"X contains infinity {where}")
                raise ValueError(f"X contains NaN {where}, {NUMBERS_ONLY}")

        run_bands(check, len(values), 1 + _BLOCK_CELLS // self.n_features, cost=values.size / 4)


def find_feature(model: Any, feature: Any) -> int:
    """The index of a fitted model's feature, given by index or name."""
    names, count = list(getattr(model, "feature_names_in_", ())), model.n_features_in_
    if isinstance(feature, int | np.integer) and -count <= feature < count:
        return int(feature) % count
    if isinstance(feature, str) and feature in names:
        return names.index(feature)
    raise ValueError(f"{feature!r} is not one of the model's {count} features")


def _are_values(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(v, str | int | float) for v in values)


@cache
def _stand_in(name: str) -> Any:
    """An estimator class of this name, since scikit-learn's messages name the class."""
    return type(name, (BaseEstimator,), {})
