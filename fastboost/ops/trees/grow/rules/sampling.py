"""`max_features`: each node searches a random choice of the features.

A tree shuffles the features into a ring, and each node gets a *window* of it at a random place.
A node that finds no split at all doubles its window, until that holds every feature.
"""

import numpy as np

from ...._runtime import Array, bind, kernel
from ..growth import Growth
from ..problem import Problem
from .base import Rule

_MULTIPLIER, _MODULUS = 48271, 2**31 - 1  # of Park and Miller's generator


class FeatureSampling(Rule):
    """A node's draw follows from its parent's, so other rules cannot change it."""

    def __init__(self, growth: Growth, n_sampled: int) -> None:
        super().__init__(growth)
        self._draws = np.zeros(len(self.nodes), np.int64)
        self._place_windows = bind(_place_windows, growth, self._draws, n_sampled)
        self._widen_windows = bind(_widen_windows, growth)

    def begin(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.growth.feature_ranks[:] = rng.permutation(len(self.growth.feature_ranks))
        self._draws[0] = rng.integers(_MODULUS)

    def prepare(self, problem: Problem, level: slice) -> None:
        self._place_windows()

    def reopen(self, level: slice) -> bool:
        return self._widen_windows()


@kernel()
def _place_windows(growth: Growth, draws: Array, size: int) -> None:
    for node in range(growth.level[0].first, growth.level[0].stop):
        state = growth.states[node]
        if node:  # a left child's number is odd
            draws[node] = (draws[state.parent] + 2 - node % 2) * _MULTIPLIER % _MODULUS
        state.window_start = draws[node] % len(growth.feature_ranks)
        state.window_size = size * state.open


@kernel()
def _widen_windows(growth: Growth) -> bool:
    """Reopen the nodes that found no split, and return whether there are any."""
    is_any_open = False
    for node in range(growth.level[0].first, growth.level[0].stop):
        state = growth.states[node]
        if 0 < state.window_size < len(growth.feature_ranks) and not state.split:
            state.open, state.floor, state.window_size = True, -1.0, 2 * state.window_size
            is_any_open = True
    return is_any_open
