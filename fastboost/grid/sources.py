"""Where a grid's pixels come from: any model, point by point, or one whose structure is known."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from numbers import Number
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ..data.containers import column_labels, is_frame
from ..data.frames import frame_of, repeat_first_row
from ..ops import _checks as checks
from ..ops import tuning
from ..ops._runtime import Array
from ..ops.grids.expansions import ExpansionGrid
from ..ops.grids.linear import LinearGrid
from ..ops.grids.rectangles import RectangleGrid
from ..ops.reweighting import index_type
from ..ops.trees.predict.forest import Forest
from .request import Request, ask, read_row

_CACHE_CELLS = 2**17
_BLOCK_CELLS = 2**20

# From some of the ys to the responses along those rows, pixel by pixel.
type Painter = Callable[[Array], Array]


class Source:
    """Asks an estimator through its public methods, on the calling thread."""

    cells_per_band = _CACHE_CELLS // 4  # how much is painted at a time
    cost_per_pixel = 0.0  # nanoseconds; 0 keeps the work on the calling thread
    uses_blas = False

    def __init__(self, request: Request) -> None:
        self.model, self.pair, self.response = request.model, request.pair, request.response
        self.width = max(1, len(getattr(self.model, "classes_", ())) // 2)  # cells for each pixel
        self.row, self._at = read_row(self.model, self.pair, request.at), request.at
        self.xs = self._read_axis(request.xs, "xs", self.pair[0])
        self.ys = self._read_axis(request.ys, "ys", self.pair[1])
        self.n_pixels = len(self.xs) * len(self.ys)
        if not self.n_pixels:
            raise ValueError("xs and ys must not be empty")

    def cells(self, axis: Array, feature: int) -> tuple[Array, Array | None]:
        """The points to predict, and each pixel's index among them unless it is its own."""
        return axis, None

    def painter(self, xs: Array) -> Painter:
        def paint(ys: Array) -> Array:
            x, y = np.tile(xs, len(ys)), np.repeat(ys, len(xs))
            return np.concatenate([self._ask(x[each], y[each]) for each in self.blocks(len(x))])

        return paint

    def blocks(self, n_points: int) -> list[slice]:
        """So many points, in parts whose rows take little memory."""
        size = max(64, _BLOCK_CELLS // len(self.row))
        return [slice(start, start + size) for start in range(0, n_points, size)]

    def points(self, x: Array, y: Array) -> Any:
        """The fixed row with these values on the axes, in the container that the model takes."""
        if self._frame is not None:
            return repeat_first_row(self._frame, len(x), dict(zip(self.pair, (x, y), strict=True)))
        are_numbers = all(isinstance(v, Number | np.bool_) for v in (*self.row, x[0], y[0]))
        return vary(self.row.astype(np.float64) if are_numbers else self.row, self.pair, x, y)

    def _read_axis(self, values: Any, name: str, feature: int) -> Array:
        axis = np.asarray(values)
        if axis.ndim == 1 and axis.dtype.kind in "OUT":  # categories
            return np.asarray(values, dtype=object)
        return checks.as_finite(values, name, 1)

    def _ask(self, x: Array, y: Array) -> Array:
        return ask(self.model, self.points(x, y), self.response)

    @cached_property
    def _frame(self) -> Any:
        """The fixed row as a frame, if the model takes one. A given frame keeps its dtypes."""
        names = list(getattr(self.model, "feature_names_in_", ()))
        if is_frame(self._at):
            if names and set(names) <= set(column_labels(self._at)):
                return nw.from_native(self._at, eager_only=True).select(names).to_native()
            # scikit-learn warns of text labels if it was fitted without them.
            return self._at if names or not isinstance(column_labels(self._at)[0], str) else None
        return frame_of(names, [self.row.tolist()]) if names else None


class StructuredSource(Source):
    """Works on numbers, on all threads. Its painters get ascending xs and ys."""

    cells_per_band, cost_per_pixel = _CACHE_CELLS, 2.0
    # By feature: the only values at which the answer changes.
    _thresholds: Mapping[int, Array | None] = {}

    def cells(self, axis: Array, feature: int) -> tuple[Array, Array | None]:
        """Trees cannot tell apart the pixels between two thresholds, so one stands for all."""
        thresholds = self._thresholds.get(feature)
        if thresholds is None and (axis[1:] > axis[:-1]).all():
            return axis, None
        keys = axis if thresholds is None else np.searchsorted(thresholds, axis)
        _, firsts, cells = np.unique(keys, return_index=True, return_inverse=True)
        return axis[firsts], cells

    def _find_thresholds(self, model: Any, features: Iterable[int], tree: Forest | None) -> None:
        """`tree` is given if the model is one tree, whose leaves are painted."""
        is_painted_whole = (
            tree is not None
            and self.response == "class"
            and len(tree.nodes) > tuning.TREE_CELLS_MOST_NODES
        )
        if not is_painted_whole:
            self._thresholds = {feature: model.thresholds(feature) for feature in features}

    def _leaf_painter(self, tree: Forest, answers: Array, xs: Array) -> Painter:
        """For a lone tree, given its response at each node."""
        votes = answers.reshape(len(answers), -1)
        if self.response == "class":
            votes = votes.astype(index_type(len(self.model.classes_)))
            self._paint_bytes()
        grid = RectangleGrid(tree, votes, np.zeros(1, np.int64), self.row, self.pair, xs)
        return lambda ys: grid.sums(ys, np.zeros(votes.shape[1])).T.reshape(-1, *answers.shape[1:])

    def _class_painter(self, grid: LinearGrid | ExpansionGrid) -> Painter:
        """For a lone perceptron or SVM."""
        if isinstance(grid, LinearGrid):
            self._paint_bytes()
        return grid.choices

    def _paint_bytes(self) -> None:
        """For a painter that writes little but each pixel's class: tall bands, and no threads."""
        self.cells_per_band, self.cost_per_pixel, self.width = 8 * _CACHE_CELLS, 0.0, 1


def vary(row: Array, pair: tuple[int, int], x: Array, y: Array) -> Array:
    points = np.empty((len(x), len(row)), row.dtype)
    if len(row) > 2:
        points[:] = row
    points[:, pair[0]], points[:, pair[1]] = x, y
    return points
