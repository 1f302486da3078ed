"""A boosted regressor, whose score is the alpha-weighted median of its members' predictions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..data import count_rows, take_rows
from ..ops._runtime import Array
from ..ops.median import weighted_medians
from .additive import regression_loss
from .ensemble import ALPHA, Ensemble

_BLOCK_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class MedianEnsemble(Ensemble):
    def scores(self, X: Any) -> Array:
        n_rows, alphas = count_rows(X), self.record(ALPHA)
        medians = np.full(n_rows, self.base[0])
        height = max(256, _BLOCK_CELLS // max(1, len(alphas)))
        for start in range(0, n_rows if len(alphas) else 0, height):
            rows = slice(start, start + height)
            medians[rows] = weighted_medians(self.members.outputs(take_rows(X, rows)), alphas)
        return medians[:, None]

    def stages(self, X: Any) -> Iterator[Array]:
        outputs, alphas = self.members.outputs(X), self.record(ALPHA)
        for stop in range(1, len(alphas) + 1):
            yield weighted_medians(outputs, alphas[:stop])[:, None]

    def running_scores(self, X: Any) -> Callable[[Self], Array]:
        outputs, alphas = self.members.outputs(X), self.record(ALPHA)

        def add(later: Self) -> Array:
            nonlocal outputs, alphas
            outputs = np.hstack((outputs, later.members.outputs(X)))
            alphas = np.concatenate((alphas, later.record(ALPHA)))
            return weighted_medians(outputs, alphas)[:, None]

        return add

    def error(self, scores: Array, targets: Array, weights: Array) -> float:
        return regression_loss(targets - scores[:, 0], weights, None)
