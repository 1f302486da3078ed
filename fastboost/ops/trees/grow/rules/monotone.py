"""`monotonic_cst`: values that only rise, or only fall, along some features.

A node's *value* is its mean target, or its share of the second class. As in scikit-learn, a split
on such a feature must leave its children's values in order and within the node's range. Their
midpoint then divides that range between them, and at the end each leaf is clipped to its own.
"""

import math
from typing import Any

import numpy as np

from ...._runtime import Array, inline
from ...nodes import TIE
from ..growth import Growth
from ..problem import Problem
from .base import Rule


@inline()
def is_in_order(
    growth: Growth, problem: Problem, node: int, column: Any, share: float, second: float
) -> bool:
    """Whether a split may be made that has this `share` on its left, and `second` of class 1."""
    if len(growth.directions) == 0 or growth.directions[column] == 0:
        return True
    state = growth.states[node]
    lowest, highest = state.lowest, state.highest
    if problem.is_regression:
        span = state.high - state.low
        lowest, highest = (lowest - state.low) / span, (highest - state.low) / span
    left, total = second / state.weight, growth.totals[node, 1] / state.weight
    is_allowed = (left - share * total) * growth.directions[column] <= TIE
    for part, size in ((left, share), (total - left, 1 - share)):
        is_allowed &= (part >= lowest * size - TIE) & (part <= highest * size + TIE)
    return is_allowed


class Monotone(Rule):
    def prepare(self, problem: Problem, level: slice) -> None:
        self._hand_down(level)

    def finish(self) -> None:
        level = self.growth.level[0]
        self._hand_down(slice(level["first"], level["stop"]))

    def adjust(self, values: Array) -> None:
        leaves = np.flatnonzero(self.nodes["child"][: len(values)] == 0)
        states = self.states[leaves]
        clipped = np.clip(self._values(leaves), states["lowest"], states["highest"])
        if self.is_regression:
            values[leaves, 0] = clipped
        else:
            values[leaves] = np.c_[1 - clipped, clipped] * values[leaves].sum(1, keepdims=True)

    def _values(self, nodes: Array | slice) -> Array:
        if self.is_regression:
            return self.growth.means[nodes]
        totals = self.growth.totals[nodes]
        return totals[:, 1] / (totals[:, 0] + totals[:, 1])

    def _hand_down(self, level: slice) -> None:
        states = self.states[level]
        if level.start == 0:
            states["lowest"], states["highest"] = -math.inf, math.inf
            return
        parents, values = states["parent"], self._values(level)
        middles = np.repeat(values[::2] / 2 + values[1::2] / 2, 2)
        sides = np.tile([-1, 1], len(values) // 2)
        rises = self.growth.directions[self.nodes["feature"][parents]] * sides
        states["lowest"] = np.where(rises > 0, middles, self.states["lowest"][parents])
        states["highest"] = np.where(rises < 0, middles, self.states["highest"][parents])


def restore_order(nodes: Array, directions: tuple[int, ...], values: Array) -> Array:
    """Make a tree's `values[node]` monotone again, after smoothing or shrinking has changed them.

    Where a split's two sides overlap, both are clipped at the middle of the overlap.
    """
    values = values.copy()
    leaves = {node: [node] for node in np.flatnonzero(nodes["child"] == 0).tolist()}
    for node in np.flatnonzero(nodes["child"])[::-1].tolist():
        child, direction = nodes["child"][node], directions[nodes["feature"][node]]
        lower, upper = leaves.pop(child + (direction < 0)), leaves.pop(child + (direction >= 0))
        leaves[node] = lower + upper
        if direction and (top := values[lower].max()) > (bottom := values[upper].min()):
            values[lower] = np.minimum(values[lower], top / 2 + bottom / 2)
            values[upper] = np.maximum(values[upper], top / 2 + bottom / 2)
    return values
