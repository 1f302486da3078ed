"""Filling a grid in tiles, so that memory is the output plus a constant."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..interop.unwrap import own_fit, split_pipeline
from ..ops import _checks as checks
from ..ops._runtime import Array, run_bands, serial_blas
from . import scikit
from .own import OwnSource
from .pipelines import move_axes
from .request import Request, check_response, find_features
from .sources import Source

_TILE_WIDTH = 4096
_BAND_PIXELS = 2**21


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
    check_response(model, response)
    source = _choose_source(Request(model, xs, ys, find_features(model, features), at, response))
    xs, ys = source.xs, source.ys
    if response == "class":
        out = _prepare_output(out, (len(ys), len(xs)), np.min_scalar_type(len(model.classes_) - 1))
    else:
        depth = source.painter(xs[:1])(ys[:1]).shape[1:]
        out = _prepare_output(out, (len(ys), len(xs), *depth), np.dtype(float))
    for start in range(0, len(xs), _TILE_WIDTH):
        columns = slice(start, start + _TILE_WIDTH)
        _fill(source, xs[columns], np.asarray(out)[:, columns])
    return out


def _choose_source(request: Request) -> Source:
    """The quickest source that gives the model's own answers."""
    if own_fit(request.model) is not None:
        return OwnSource(request)
    steps, last = split_pipeline(request.model)
    if last is request.model:
        return scikit.choose_source(request)
    if not steps:
        return _choose_source(request._replace(model=last))
    outer = Source(request)
    has_structure = own_fit(last) is not None or scikit.is_known(last)
    inner = move_axes(outer, steps, last) if has_structure else None
    return _choose_source(inner) if inner else outer


def _prepare_output(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    if out is None:
        remedy = "use fewer points, or pass a numpy.memmap as out"
        checks.check_fits(math.prod(shape) * dtype.itemsize, f"a grid of shape {shape}", remedy)
        return np.empty(shape, dtype)
    is_usable = isinstance(out, np.ndarray) and out.shape == shape and out.flags.writeable
    if not (is_usable and np.can_cast(dtype, out.dtype)):
        raise ValueError(f"out must be a writable {dtype} array of shape {shape}")
    return out


def _fill(source: Source, xs: Array, out: Array) -> None:
    """Fill a strip of columns, one band of rows at a time."""
    ys = source.ys
    distinct_xs, x_cells = source.cells(xs, source.pair[0])
    paint, depth = source.painter(distinct_xs), out.shape[2:]
    height = min(source.cells_per_band // len(distinct_xs), _BAND_PIXELS // len(xs))
    height = max(1, height // source.width)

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
