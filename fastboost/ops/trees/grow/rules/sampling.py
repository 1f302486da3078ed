"""`max_features`: each node searches a random choice of the features.

A tree shuffles the features into a ring, and each node gets a *window* of it at a random place.
A node that finds no split at all doubles its window, until that holds every feature.
"""

import numpy as np

from ..growth import Growth
from ..problem import Problem
from .base import Rule

_MULTIPLIER, _MODULUS = 48271, 2**31 - 1  # of Park and Miller's generator


class FeatureSampling(Rule):
    """A node's draw follows from its parent's, so other rules cannot change it."""

    def __init__(self, growth: Growth, n_sampled: int) -> None:
        super().__init__(growth)
        self._n_sampled, self._n_features = n_sampled, len(growth.feature_ranks)
        self._draws = np.zeros(len(self.nodes), np.int64)

    def begin(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.growth.feature_ranks[:] = rng.permutation(self._n_features)
        self._draws[0] = rng.integers(_MODULUS)

    def prepare(self, problem: Problem, level: slice) -> None:
        states = self.states[level]
        if level.start:
            sides = 1 + np.arange(len(states)) % 2
            self._draws[level] = (self._draws[states["parent"]] + sides) * _MULTIPLIER % _MODULUS
        states["window_start"] = self._draws[level] % self._n_features
        states["window_size"] = self._window_size = self._n_sampled
        self._was_open = states["open"].copy()

    def reopen(self, level: slice) -> bool:
        states = self.states[level]
        is_stuck = self._was_open & ~states["split"]
        if self._window_size >= self._n_features or not is_stuck.any():
            return False
        self._window_size *= 2
        states["open"], states["floor"], states["window_size"] = is_stuck, -1.0, self._window_size
        return True
