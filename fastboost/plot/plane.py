"""The plane through a table that a decision plot shows."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from matplotlib.axis import Axis
from numpy.typing import NDArray
from scipy import sparse

from ..data.tables import is_frame, read_table
from ..grid import find_features, predict_grid
from .style import LITERAL, feature_name


class Plane:
    """Two features vary. The rest are fixed by `at`, or at their medians and commonest categories.

    Along a categorical feature, the categories stand at 0, 1, 2, ...
    """

    def __init__(self, model: Any, X: Any, features: Sequence[int | str] | None, at: Any) -> None:
        self._pair = find_features(model, (0, 1) if features is None else features)
        X, self._dates = _set_dates_aside(X, self._pair)
        table = read_table(X, None, accept_sparse=True)
        expected = list(getattr(model, "feature_names_in_", table.names))
        if len(table.names) != model.n_features_in_:
            raise ValueError(
                f"X has {len(table.names)} features, and the model has {model.n_features_in_}"
            )
        if not isinstance(table.names, range) and list(table.names) != expected:
            raise ValueError(f"X must have the model's columns, in order: {expected}")
        self._model, self._categories = model, table.categories
        values = table.values.tocsc() if sparse.issparse(table.values) else table.values
        self.points = np.column_stack([_column(values, feature) for feature in self._pair])
        self.note = ""
        if len(table.names) > 2:
            self.note = "slice with the other features at " + (
                "their medians" if at is None else "given values"
            )
            at = [self._typical(values, j) for j in range(len(table.names))] if at is None else at
        self._at = at

    def predict(self, xs: NDArray[Any], ys: NDArray[Any], response: str) -> NDArray[Any]:
        axes = [
            self._decode(axis, feature) for axis, feature in zip((xs, ys), self._pair, strict=True)
        ]
        return predict_grid(self._model, *axes, features=self._pair, at=self._at, response=response)

    def limits(self, index: int, padding: float) -> tuple[float, float]:
        if self._pair[index] in self._categories:
            return -0.5, len(self._categories[self._pair[index]]) - 0.5
        values = self.points[np.isfinite(self.points[:, index]), index]
        low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
        margin = padding * (high - low) if high > low else abs(high) / 2 or 0.5
        return low - margin, high + margin

    def label(self, axis: Axis, index: int) -> None:
        feature = self._pair[index]
        axis.set_label_text(feature_name(self._model, feature), **LITERAL)
        if feature in self._categories:
            known = self._categories[feature]
            places = range(0, len(known), 1 + len(known) // 40)
            axis.set_ticks(places, [str(known[place]) for place in places], **LITERAL)

    def _decode(self, positions: NDArray[Any], feature: int) -> NDArray[Any]:
        if feature not in self._categories:
            return positions
        known = np.array(self._categories[feature] or [None], dtype=object)
        return known.take(np.round(positions).astype(int), mode="clip")

    def _typical(self, values: Any, feature: int) -> Any:
        if feature in self._dates:
            return self._dates[feature]
        if (
            sparse.issparse(values)
            and 2 * np.ptp(values.indptr[feature : feature + 2]) < values.shape[0]
        ):
            return 0.0
        column = _column(values, feature)
        column = column[~np.isnan(column)]
        if not len(column):
            return np.nan
        if feature in self._categories:
            return self._categories[feature][np.bincount(column.astype(int)).argmax()]
        is_indicator = np.isin(column, (0, 1)).all()  # which has no value 0.5
        return np.floor(np.median(column)) if is_indicator else np.median(column)


def _set_dates_aside(X: Any, pair: tuple[int, int]) -> tuple[Any, dict[int, Any]]:
    """A pipeline may drop or encode dates. Off the axes, a slice needs only their medians."""
    if not is_frame(X):
        return X, {}
    frame, medians = nw.from_native(X, eager_only=True), {}
    for index, (name, dtype) in enumerate(frame.schema.items()):
        if dtype.is_temporal() and index not in pair:
            known = frame.get_column(name).drop_nulls().sort()
            medians[index] = known[len(known) // 2] if len(known) else None
            frame = frame.with_columns(nw.lit(0.0).alias(name))
    return frame.to_native(), medians


def _column(values: Any, feature: int) -> NDArray[Any]:
    column = values[:, [feature]]
    return np.ravel(column.toarray() if sparse.issparse(column) else column).astype(np.float64)
