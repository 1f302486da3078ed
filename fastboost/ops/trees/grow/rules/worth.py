"""`min_samples_split` and `min_impurity_decrease`: nodes and splits that are too small."""

import numpy as np

from ..growth import Growth
from ..problem import Problem
from .base import Rule


class LeastRows(Rule):
    def __init__(self, growth: Growth, min_split: int) -> None:
        super().__init__(growth)
        self._min_split = min_split

    def prepare(self, problem: Problem, level: slice) -> None:
        has_weight = problem.weights > 0
        if level.start == 0:  # the rows may still be in the last tree's leaves
            sizes = np.array([np.count_nonzero(has_weight)])
        else:
            sizes = np.bincount(self.growth.node_of_row, has_weight, level.stop)
        self.states["open"][level] &= sizes[level] >= self._min_split


class LeastDecrease(Rule):
    def __init__(self, growth: Growth, min_decrease: float) -> None:
        super().__init__(growth)
        # Regression's two disguised classes each count the fall in squared error.
        self._least_gain = min_decrease * (1 + self.is_regression) * (1 - 1e-12)

    def veto(self, level: slice) -> None:
        is_small = self.nodes["gain"][level] < self._least_gain * self.states["weight"][0]
        self._unsplit(level.start + np.flatnonzero(is_small))
