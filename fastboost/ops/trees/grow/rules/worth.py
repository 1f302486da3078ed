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
        # A carried root's own count is still the last tree's.
        sizes = self.states["n_rows"][level] if level.start else np.count_nonzero(problem.weights)
        self.states["open"][level] &= sizes >= self._min_split


class LeastDecrease(Rule):
    def __init__(self, growth: Growth, min_decrease: float) -> None:
        super().__init__(growth)
        # Regression's two disguised classes each count the fall in squared error.
        self._least_gain = min_decrease * (1 + self.is_regression) * (1 - 1e-12)

    def veto(self, level: slice) -> None:
        is_small = self.nodes["gain"][level] < self._least_gain * self.states["weight"][0]
        self.states["split"][level] &= ~is_small
