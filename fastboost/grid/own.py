"""Grids of fastboost's models, from their fitted values."""

import math
from typing import Any

import numpy as np

from ..interop.unwrap import own_fit
from ..model.additive import AdditiveEnsemble
from ..model.lone import LonePlanes, LoneTree
from ..model.trees import TreeMembers
from ..ops import _checks as checks
from ..ops import tuning
from ..ops._runtime import Array
from ..ops.grids.rectangles import RectangleGrid
from .request import Request
from .sources import Painter, StructuredSource, vary


class OwnSource(StructuredSource):
    """Reads the row and the axes by the schema, and then works on numbers and codes."""

    def __init__(self, request: Request) -> None:
        self._fit = own_fit(request.model)
        self._schema = self._fit.schema
        super().__init__(request)
        self._coded = [feature for feature in self.pair if feature in self._schema.categories]
        self.row[self._coded] = math.nan
        try:
            row = self._schema.convert(self.row[None], type(self.model).__name__)
        except (TypeError, ValueError) as error:
            raise ValueError(f"at is not a row that the model takes: {error}") from None
        self.row = np.array(row[0], np.float64)
        members = self._fit.members
        self._has_rectangles = (
            isinstance(members, TreeMembers)
            and isinstance(self._fit, LoneTree | AdditiveEnsemble)
            and not self._coded
            and tuning.rectangles_pay(self.n_pixels, len(members), len(members.forest.nodes))
        )
        tree = members.forest if self._has_rectangles and isinstance(self._fit, LoneTree) else None
        self._find_thresholds(self._fit, {*self.pair} - {*self._coded}, tree)
        self.uses_blas = self._fit.uses_blas

    def painter(self, xs: Array) -> Painter:
        fit, members = self._fit, self._fit.members
        if self._has_rectangles:
            return self._tree_painter(members, xs)
        is_choice = self.response == "class" and len(fit.classes) == len(fit.all_classes)
        if is_choice and isinstance(fit, LonePlanes):
            grid = members.grid(self.row, self.pair, xs)
            return self._class_painter(grid) if grid else super().painter(xs)
        surface = fit.surface(self.row, self.pair, xs)
        if surface is None:
            return super().painter(xs)
        return lambda ys: self._respond(surface(ys).reshape(len(ys) * len(xs), -1))

    def _tree_painter(self, trees: TreeMembers, xs: Array) -> Painter:
        fit, forest = self._fit, trees.forest
        if isinstance(fit, LoneTree):
            return self._leaf_painter(forest, self._respond(fit.leaf_scores), xs)
        grid = RectangleGrid(forest, trees.votes, trees.columns, self.row, self.pair, xs)
        return lambda ys: self._respond(np.ascontiguousarray(grid.sums(ys, fit.base).T))

    def _read_axis(self, values: Any, name: str, feature: int) -> Array:
        if feature not in self._schema.categories:
            return checks.as_finite(values, name, 1)
        axis = np.fromiter(values, dtype=object)
        return self._schema.convert_column(axis, feature, self._schema.labels[feature])

    def _ask(self, x: Array, y: Array) -> Array:
        return self._respond(self._fit.scores(vary(self.row, self.pair, x, y)))

    def _respond(self, scores: Array) -> Array:
        return self._fit.respond(scores, self.response)
