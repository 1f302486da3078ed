"""An SVM's margins and support vectors, from its public attributes."""

from functools import partial
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from numpy.typing import NDArray

from ..data import take_rows
from ..data.containers import open_raw
from .live_image import LiveLine
from .models import as_dense, last_step, rows_for_last_step
from .plane import Plane
from .style import INK

_GRID_SIDE = 160  # contours are interpolated, so this is finer than it sounds


def check_margins(model: Any, plane: Plane) -> None:
    _check_plane(plane)
    last = last_step(model)
    if not hasattr(model, "decision_function") or hasattr(last, "estimators_"):
        raise ValueError("margins needs an SVM; plot.margin_distribution draws an ensemble's")
    if len(model.classes_) > 2 and hasattr(last, "decision_function_shape"):
        raise ValueError("margins of more than two classes need an SVM of one against the rest")


def draw_margins(ax: Axes, plane: Plane) -> LiveLine:
    """Where the leading class's decision value is 1."""
    style: dict[str, Any] = {"color": INK, "lw": 0.9, "ls": "--", "zorder": 0.6}
    return LiveLine(ax, partial(_trace_margins, plane), _GRID_SIDE, label="margin", **style)


def _trace_margins(plane: Plane, xs: NDArray[Any], ys: NDArray[Any]) -> NDArray[Any]:
    grid = plane.predict(xs, ys, "decision")
    # Each side has its own contour, or a margin thinner than the grid would be lost.
    sides = (grid, -grid) if grid.ndim == 2 else np.moveaxis(grid, 2, 0)
    lines: list[Any] = []
    for side in sides:
        lines += contour_generator(xs, ys, side, line_type="Separate").lines(1.0)
    gap = np.full((1, 2), np.nan)
    return np.vstack([gap, *(part for line in lines for part in (line, gap))]).T


def find_support(model: Any, X: Any, plane: Plane) -> NDArray[Any]:
    """[support vector, axis], in the units of X."""
    _check_plane(plane)
    last = last_step(model)
    if not hasattr(last, "support_vectors_"):
        if hasattr(last, "estimators_"):
            raise ValueError("support_vectors needs an SVM alone, or one member of an ensemble")
        raise ValueError('support_vectors needs an SVM that has them: SmoothSVC(penalty="norm")')
    vectors = last.support_vectors_
    if not vectors.shape[0]:  # a precomputed kernel has only their indices
        raise ValueError(f"this {type(last).__name__} keeps no support vectors to draw")
    if last is model:
        return as_dense(vectors[:, list(plane.features)])
    # Behind transforms they are in other units, so the rows are found by their indices.
    if last.support_.max() < len(plane.points):
        found = rows_for_last_step(model, take_rows(open_raw(X), last.support_))
        if np.allclose(as_dense(found), as_dense(vectors)):
            return plane.points[last.support_]
    raise ValueError("to draw the support vectors of a pipeline, X must be the rows of its fit")


def draw_support(ax: Axes, places: NDArray[Any], point_area: float) -> PathCollection:
    ring: dict[str, Any] = {"facecolors": "none", "edgecolors": INK, "linewidths": 0.7}
    return ax.scatter(places[:, 0], places[:, 1], 3.5 * point_area, label="support vector", **ring)


def _check_plane(plane: Plane) -> None:
    if plane.is_line:
        raise ValueError("margins and support_vectors need two features")
