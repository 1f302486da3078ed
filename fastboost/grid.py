"""Predictions over a grid, from the grid's structure.

The grid is filled in tiles, so memory is the output plus a constant. Trees cannot tell apart the
pixels between two neighbouring thresholds, so one pixel of each such cell is predicted and copied.
Linear and Gaussian learners have a `Surface` of their own. Anything else is asked point by point.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from numbers import Integral, Number
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from .data import Schema, find_feature
from .data.containers import column_labels, is_frame
from .data.frames import repeat_first_row
from .data.spelling import is_missing
from .ops import _checks as checks
from .ops._runtime import Array, run_bands, serial_blas

_METHODS = {
    "class": "predict",
    "decision": "decision_function",
    "proba": "predict_proba",
    "value": "predict",
}
_TILE_WIDTH = 4096
_CACHE_CELLS = 2**17
_BLOCK_CELLS = 2**20


def predict_grid(
    model: Any,
    xs: Any,
    ys: Any,
    *,
    features: Sequence[int | str] = (0, 1),
    at: Any = None,
    response: str = "class",
    out: Array | None = None,
) -> Array:
    """A model's response at every point (x, y) of a grid over two features.

    Parameters
    ----------
    model : estimator
        Any fitted estimator or pipeline.
    xs, ys : array-like of shape (n_points,)
        The numbers or categories along the two axes, in any order.
    features : pair of int or str, default=(0, 1)
        The features that the axes stand for, by index or name.
    at : array-like, mapping or one-row data frame, optional
        Fixes all other features, and is required if there are any. Another library's model gets
        the dtypes of a data frame given here.
    response : {"class", "decision", "proba", "value"}, default="class"
        "class" gives indices into `model.classes_`, in the smallest unsigned type. Regressors
        take "value".
    out : ndarray, optional
        An array or memory map to fill.

    Returns
    -------
    ndarray of shape (len(ys), len(xs)) or (len(ys), len(xs), n_classes)
        It has the last axis where `decision_function` or `predict_proba` has one.

    Examples
    --------
    >>> from fastboost import DecisionStump, predict_grid
    >>> model = DecisionStump().fit([[0, 0], [1, 0]], ["left", "right"])
    >>> predict_grid(model, [0, 0.25, 1], [0, 1]).tolist()
    [[0, 0, 1], [0, 0, 1]]
    """
    check_is_fitted(model)
    checks.check_choice(response, "response", _METHODS)
    if not hasattr(model, _METHODS[response]) or (response == "value") == is_classifier(model):
        raise ValueError(f"response={response!r} is not available for {type(model).__name__}")
    pair = find_features(model, features)
    source = (_AnyModel if own_fit(model) is None else _OwnModel)(model, pair, at, response)
    xs, ys = source.read_axis(xs, "xs", pair[0]), source.read_axis(ys, "ys", pair[1])
    if not (len(xs) and len(ys)):
        raise ValueError("xs and ys must not be empty")
    depth = source.painter(xs[:1])(ys[:1]).shape[1:]
    dtype = np.min_scalar_type(len(model.classes_) - 1) if response == "class" else np.dtype(float)
    out = _prepare_output(out, (len(ys), len(xs), *depth), dtype)
    for start in range(0, len(xs), _TILE_WIDTH):
        columns = slice(start, start + _TILE_WIDTH)
        _fill(source, xs[columns], ys, np.asarray(out)[:, columns])
    return out


def own_fit(model: Any) -> Any:
    """What a model has learned, if it and its learner are fastboost's.

    Parameters
    ----------
    model : estimator
        Any fitted estimator.

    Returns
    -------
    object or None
        The fitted value, or None if the model must be asked through its public methods.
    """
    fitted = getattr(model, "_fitted", None)
    schema = getattr(fitted, "schema", None)  # another library may use the name too
    return fitted if isinstance(schema, Schema) and schema.accepts != "raw" else None


def find_features(model: Any, features: Sequence[int | str]) -> tuple[int, int]:
    """The indices of two different features.

    Parameters
    ----------
    model : estimator
        Any fitted estimator.
    features : pair of int or str
        Indices or names.

    Returns
    -------
    pair of int
    """
    listed = [features] if isinstance(features, str | Integral) else features
    found = [find_feature(model, feature) for feature in listed]
    if len(found) != 2 or found[0] == found[1]:
        raise ValueError(f"features must be two different features, got {features!r}")
    return found[0], found[1]


def same_labels(labels: Sequence[Any], names: Sequence[Any]) -> bool:
    """Whether a frame has a model's columns, in order.

    Parameters
    ----------
    labels, names : sequence
        The frame's labels and the model's. LightGBM records text, with underscores for spaces.

    Returns
    -------
    bool
    """
    given, known = ([str(label).replace(" ", "_") for label in each] for each in (labels, names))
    return given == known


def _prepare_output(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    if out is None:
        remedy = "use fewer points, or pass a numpy.memmap as out"
        checks.check_fits(math.prod(shape) * dtype.itemsize, f"a grid of shape {shape}", remedy)
        return np.empty(shape, dtype)
    is_usable = isinstance(out, np.ndarray) and out.shape == shape and out.flags.writeable
    if not (is_usable and np.can_cast(dtype, out.dtype)):
        raise ValueError(f"out must be a writable {dtype} array of shape {shape}")
    return out


def _fill(source: _AnyModel, xs: Array, ys: Array, out: Array) -> None:
    """Fill a strip of columns, one band of rows at a time."""
    distinct_xs, x_cells = source.cells(xs, source.pair[0])
    paint, depth = source.painter(distinct_xs), out.shape[2:]
    height = max(1, source.cells_per_band // (len(xs) * source.width))

    def fill_band(rows: slice) -> None:
        distinct_ys, y_cells = source.cells(ys[rows], source.pair[1])
        tile = paint(distinct_ys).astype(out.dtype, copy=False)
        tile = tile.reshape(len(distinct_ys), len(distinct_xs), *depth)
        tile = tile if x_cells is None else tile.take(x_cells, axis=1)
        if y_cells is None:
            out[rows] = tile
        else:
            tile.take(y_cells, axis=0, out=out[rows], mode="clip")

    cost = source.cost_per_pixel * len(xs) * len(ys)
    with serial_blas(cost if source.uses_blas else 0):
        run_bands(fill_band, len(ys), height, cost)


class _AnyModel:
    """Asks an estimator through its public methods, on the calling thread."""

    cells_per_band, cost_per_pixel, uses_blas = _CACHE_CELLS // 4, 0.0, False

    def __init__(self, model: Any, pair: tuple[int, int], at: Any, response: str) -> None:
        self.model, self.pair, self.response = model, pair, response
        self.width = max(1, len(getattr(model, "classes_", ())) // 2)
        self._row, self._at = read_row(model, pair, at), at

    def read_axis(self, values: Any, name: str, feature: int) -> Array:
        axis = np.asarray(values)
        if axis.ndim == 1 and axis.dtype.kind in "OUT":  # categories
            return np.asarray(values, dtype=object)
        return checks.as_finite(values, name, 1)

    def cells(self, axis: Array, feature: int) -> tuple[Array, Array | None]:
        """The points to predict, and each pixel's index among them unless it is its own."""
        return axis, None

    def painter(self, xs: Array) -> Callable[[Array], Array]:
        """A function from ys to the responses at those rows, pixel by pixel."""

        def paint(ys: Array) -> Array:
            x, y = np.tile(xs, len(ys)), np.repeat(ys, len(xs))
            size = max(64, _BLOCK_CELLS // len(self._row))
            blocks = [slice(start, start + size) for start in range(0, len(x), size)]
            return np.concatenate([self._ask(x[block], y[block]) for block in blocks])

        return paint

    def _ask(self, x: Array, y: Array) -> Array:
        answers = np.asarray(getattr(self.model, _METHODS[self.response])(self._points(x, y)))
        if self.response != "class":
            return answers
        order = np.argsort(self.model.classes_)
        return order[np.searchsorted(self.model.classes_, answers.ravel(), sorter=order)]

    @cached_property
    def _frame(self) -> Any:
        """The fixed row as a frame, if the model takes one. A given frame keeps its dtypes."""
        names = list(getattr(self.model, "feature_names_in_", ()))
        if is_frame(self._at):
            if names and set(names) <= set(column_labels(self._at)):
                return nw.from_native(self._at, eager_only=True).select(names).to_native()
            # scikit-learn warns of text labels if it was fitted without them.
            return self._at if names or not isinstance(column_labels(self._at)[0], str) else None
        if not names:
            return None
        columns = {name: [value] for name, value in zip(names, self._row, strict=True)}
        backend: Any = "pandas" if find_spec("pandas") else "polars"
        return nw.from_dict(columns, backend=backend).to_native()

    def _points(self, x: Array, y: Array) -> Any:
        if self._frame is not None:
            return repeat_first_row(self._frame, len(x), dict(zip(self.pair, (x, y), strict=True)))
        are_numbers = all(isinstance(v, Number | np.bool_) for v in (*self._row, x[0], y[0]))
        return _vary(self._row.astype(np.float64) if are_numbers else self._row, self.pair, x, y)


class _OwnModel(_AnyModel):
    """Works on converted values, and on the structure of the fitted model."""

    def __init__(self, model: Any, pair: tuple[int, int], at: Any, response: str) -> None:
        super().__init__(model, pair, at, response)
        self._fit = own_fit(model)
        self._schema: Schema = self._fit.schema
        self._row[[feature for feature in pair if feature in self._schema.categories]] = math.nan
        try:
            row = self._schema.convert(self._row[None], type(model).__name__)
        except (TypeError, ValueError) as error:
            raise ValueError(f"at is not a row that the model takes: {error}") from None
        self._row = np.array(row[0], np.float64)
        self._thresholds = {feature: self._fit.thresholds(feature) for feature in pair}
        is_trees = self._thresholds[pair[0]] is not None
        self.cells_per_band = 2 * _BLOCK_CELLS if is_trees else _CACHE_CELLS
        self.cost_per_pixel = 0.2 if is_trees else 2.0
        self.uses_blas = self._fit.uses_blas

    def read_axis(self, values: Any, name: str, feature: int) -> Array:
        if feature not in self._schema.categories:
            return checks.as_finite(values, name, 1)
        axis = np.fromiter(values, dtype=object)
        return self._schema.convert_column(axis, feature, self._schema.labels[feature])

    def cells(self, axis: Array, feature: int) -> tuple[Array, Array | None]:
        thresholds = None if feature in self._schema.categories else self._thresholds[feature]
        if thresholds is None and (feature == self.pair[1] or (axis[1:] > axis[:-1]).all()):
            return axis, None
        keys = axis if thresholds is None else np.searchsorted(thresholds, axis)
        _, firsts, cells = np.unique(keys, return_index=True, return_inverse=True)
        return axis[firsts], cells

    def painter(self, xs: Array) -> Callable[[Array], Array]:
        surface = self._fit.surface(self._row, self.pair, xs)
        if surface is None:
            return super().painter(xs)
        return lambda ys: self._fit.respond(
            surface(ys).reshape(len(ys) * len(xs), -1), self.response
        )

    def _ask(self, x: Array, y: Array) -> Array:
        return self._fit.respond(self._fit.scores(_vary(self._row, self.pair, x, y)), self.response)


def _vary(row: Array, pair: tuple[int, int], x: Array, y: Array) -> Array:
    points = np.empty((len(x), len(row)), row.dtype)
    if len(row) > 2:
        points[:] = row
    points[:, pair[0]], points[:, pair[1]] = x, y
    return points


def read_row(model: Any, pair: tuple[int, int], at: Any) -> Array:
    """The row that fixes the features off the axes.

    Parameters
    ----------
    model : estimator
        Any fitted estimator.
    pair : pair of int
        The features on the axes.
    at : array-like, mapping, one-row data frame or None
        As for `predict_grid`.

    Returns
    -------
    ndarray of shape (n_features,)
        Objects in the model's order of features, with 0 on the two axes.
    """
    names, count = list(getattr(model, "feature_names_in_", ())), model.n_features_in_
    if at is None and count > 2:
        raise ValueError(
            f"the model has {count} features, so at must give a row that fixes the rest"
        )
    if is_frame(at):
        frame = nw.from_native(at, eager_only=True)
        is_named = names and len(frame) == 1 and not same_labels(frame.columns, names)
        at = frame.rows(named=True)[0] if is_named else frame.rows()
    elif names and hasattr(at, "to_dict") and set(map(str, at.index)) & set(names):
        at = at.to_dict()
    if at is None or isinstance(at, Mapping):
        keys, given = names or range(count), at or {}
        absent = [key for i, key in enumerate(keys) if key not in given and i not in pair]
        if absent:
            raise ValueError(f"at has no value for {absent[0]!r}")
        at = [given.get(key) for key in keys]
    row = np.array(at, dtype=object)
    if row.shape not in ((count,), (1, count)):
        raise ValueError(f"at must be one row of {count} values, got shape {row.shape}")
    row = np.array([math.nan if is_missing(value) else value for value in row.flat], dtype=object)
    row[list(pair)] = 0.0
    return row
