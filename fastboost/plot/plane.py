"""The plane or line through a table that a decision plot shows."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from matplotlib.axis import Axis
from numpy.typing import NDArray
from scipy import sparse

from ..data import find_feature, records
from ..data.categories import FEW_CATEGORIES, find_codes
from ..data.columns import Distinct, read_column
from ..data.containers import as_frame, column_labels, is_frame, open_table
from ..data.frames import frame_of, repeat_first_row
from ..data.spelling import in_order, is_missing
from ..grid import predict_grid
from ..grid.request import ask, find_features, read_row, same_labels
from ..interop.unwrap import own_fit
from .category_axis import label_categories
from .models import as_dense, leading_pair
from .style import LITERAL, feature_name


class Plane:
    """One or two features vary. The rest are fixed by `at`, or at their typical values.

    Along a categorical feature, the categories stand at 0, 1, 2, ...
    """

    def __init__(self, model: Any, X: Any, features: Any, at: Any) -> None:
        if records.is_records(X):
            names = list(getattr(model, "feature_names_in_", records.record_labels(X)))
            X = frame_of(names, records.pick_cells(X, names))
        self.model, frame, fitted = model, as_frame(X), own_fit(model)
        X, count = X if frame is None else frame, model.n_features_in_
        chosen, self._frame = _find_axes(model, features), frame
        if frame is not None:
            _check_columns(model, column_labels(frame))
        self._dates: dict[int, Any] = {}
        self._integers: set[int] = set()  # the columns that another library may take as codes
        if fitted is None:
            dateless, self._dates = _set_dates_aside(X, chosen)
            values, self._categories = _read_as_given(dateless)
            self._integers = _find_integers(dateless) - self._categories.keys()
            _check_count(model, values.shape[1])
        else:
            values = fitted.schema.convert(X, type(model).__name__)
            self._categories = fitted.schema.categories
        self.features: Any  # one index, or a pair
        self.features = chosen or leading_pair(model, X, values, at, list(self._dates))
        values = values.tocsc() if sparse.issparse(values) else values
        self.points = np.column_stack([_column(values, feature) for feature in self.features])
        self._codes = {
            feature: np.unique(points[~np.isnan(points)])
            for feature, points in zip(self.features, self.points.T, strict=True)
            if feature in self._integers
        }
        self.note = ""
        if count > len(self.features):
            self.note = "slice with the other features at " + (
                "their medians" if at is None else "given values"
            )
            at = [self._typical(values, j) for j in range(count)] if at is None else at
        if fitted is None and frame is not None:
            row = read_row(model, self.features, at)
            fixed = {j: row[j : j + 1] for j in range(count) if j not in self.features}
            at = repeat_first_row(frame, 1, fixed)
        self._at = at

    @property
    def is_line(self) -> bool:
        return len(self.features) == 1

    def predict(self, xs: NDArray[Any], ys: NDArray[Any], response: str) -> NDArray[Any]:
        """[y, x(, class)]. Along a line there is one y, whatever is given."""
        features = self.features
        axes = [self._decode(*pair) for pair in zip((xs, ys), features, strict=False)]
        if self.model.n_features_in_ == 1:
            return self._ask_directly(axes[0], response)[None]
        if self.is_line:  # a grid of one row, at another feature's fixed value
            row = read_row(self.model, features, self._at)
            others = (j for j in range(len(row)) if j not in features)
            other = min(others, key=lambda j: is_missing(row[j]))
            features, axes = (*features, other), [*axes, row[other : other + 1]]
        return predict_grid(self.model, *axes, features=features, at=self._at, response=response)

    def categories(self, index: int) -> list[Any] | None:
        """Those along one axis, or None if it is numeric."""
        return self._categories.get(self.features[index])

    def limits(self, index: int, padding: float) -> tuple[float, float]:
        if (known := self.categories(index)) is not None:
            return -0.5, max(1, len(known)) - 0.5
        values = self.points[np.isfinite(self.points[:, index]), index]
        low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
        margin = padding * (high - low) if high > low else abs(high) / 2 or 0.5
        return low - margin, high + margin

    def label(self, axis: Axis, index: int) -> None:
        axis.set_label_text(feature_name(self.model, self.features[index]), **LITERAL)
        if (known := self.categories(index)) is not None:
            label_categories(axis, known)

    def _ask_directly(self, values: NDArray[Any], response: str) -> NDArray[Any]:
        """A model of one feature has no grid."""
        if (fitted := own_fit(self.model)) is not None:
            rows = fitted.schema.convert(values[:, None], type(self.model).__name__)
            return fitted.respond(fitted.scores(rows), response)
        rows = values[:, None]
        if self._frame is not None:
            rows = repeat_first_row(self._frame, len(values), {0: values})
        return ask(self.model, rows, response)

    def _decode(self, positions: NDArray[Any], feature: int) -> NDArray[Any]:
        codes = self._codes.get(feature, np.zeros(0))
        if 0 < len(codes) <= FEW_CATEGORIES:  # an encoder knows nothing between them
            nearest = codes[np.searchsorted((codes[1:] + codes[:-1]) / 2, positions)]
            return nearest.astype(np.int64).astype(object)
        if feature not in self._categories:
            return positions
        known = np.fromiter(self._categories[feature] or [None], dtype=object)
        return known.take(np.round(positions).astype(int), mode="clip")

    def _typical(self, values: Any, feature: int) -> Any:
        if feature in self._dates:
            return self._dates[feature]
        if sparse.issparse(values):
            n_stored = values.indptr[feature + 1] - values.indptr[feature]
            if 2 * n_stored < values.shape[0]:
                return 0.0
        column = _column(values, feature)
        column = column[~np.isnan(column)]
        if not len(column):
            return np.nan
        if feature in self._categories:
            return self._categories[feature][np.bincount(column.astype(int)).argmax()]
        if feature in self._integers:
            return int(np.quantile(column, 0.5, method="lower"))
        is_indicator = np.isin(column, (0, 1)).all()  # which has no value 0.5
        return np.floor(np.median(column)) if is_indicator else np.median(column)


def read_ranges(model: Any, X: Any, features: list[int]) -> list[tuple[float, float] | None]:
    """The least and greatest value in some columns, for one of fastboost's own models."""
    values = own_fit(model).schema.read(X, type(model).__name__)
    columns = (column[np.isfinite(column)] for column in (_column(values, j) for j in features))
    return [(known.min(), known.max()) if len(known) else None for known in columns]


def _find_axes(model: Any, features: Any) -> tuple[int, ...]:
    """The features' indices, or none if they are yet to be chosen."""
    if features is None:
        return tuple(range(model.n_features_in_)) if model.n_features_in_ <= 2 else ()
    listed = list(features) if np.ndim(features) else [features]
    if len(listed) not in (1, 2):
        raise ValueError(f"features must be one feature or two, got {features!r}")
    return (find_feature(model, *listed),) if len(listed) == 1 else find_features(model, listed)


def _check_count(model: Any, count: int) -> None:
    if count != model.n_features_in_:
        raise ValueError(f"X has {count} features, and the model has {model.n_features_in_}")


def _check_columns(model: Any, labels: list[Any]) -> None:
    _check_count(model, len(labels))
    fitted = own_fit(model)
    known = None if fitted is None else fitted.schema.column_labels
    expected = list(getattr(model, "feature_names_in_", known or labels))
    if not same_labels(labels, expected):
        raise ValueError(f"X must have the model's columns, in order: {expected}")


def _read_as_given(X: Any) -> tuple[Any, dict[int, list[Any]]]:
    """Numbers and codes for another library's model, with every category as `X` holds it."""
    values, pending = open_table(X, (), accept_sparse=True)
    labels, categories = column_labels(X) if is_frame(X) else range(values.shape[1]), {}
    for index, column in pending.items():
        cells = read_column(column, labels[index])
        if not isinstance(cells, Distinct):
            values[:, index] = cells
        elif cells.is_categorical or any(isinstance(value, str) for value in cells.values):
            originals = dict(zip(cells.values, cells.originals, strict=True))
            known = in_order(value for value in originals if value is not None)
            categories[index] = [originals[value] for value in known]
            values[:, index] = cells.spread(find_codes(cells.values, known, exact=True))
        else:
            values[:, index] = cells.spread(cells.values)
    return values, categories


def _find_integers(X: Any) -> set[int]:
    if not is_frame(X):
        is_integer = isinstance(X, np.ndarray) and X.dtype.kind in "iub"
        return set(range(X.shape[1] if is_integer else 0))
    dtypes = nw.from_native(X, eager_only=True).schema.dtypes()
    return {j for j, dtype in enumerate(dtypes) if dtype.is_integer() or dtype == nw.Boolean}


def _set_dates_aside(X: Any, axes: tuple[int, ...]) -> tuple[Any, dict[int, Any]]:
    """A pipeline may drop or encode dates. Off the axes, a slice needs only their medians."""
    if not is_frame(X):
        return X, {}
    frame, medians = nw.from_native(X, eager_only=True), {}
    for index, (name, dtype) in enumerate(frame.schema.items()):
        if dtype.is_temporal() and index not in axes:
            known = frame.get_column(name).drop_nulls().sort()
            medians[index] = known[len(known) // 2] if len(known) else None
            frame = frame.with_columns(nw.lit(0.0).alias(name))
    return frame.to_native(), medians


def _column(values: Any, feature: int) -> NDArray[Any]:
    return np.ravel(as_dense(values[:, [feature]])).astype(np.float64)
