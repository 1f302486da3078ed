"""Ensembles whose scores are a base plus the sum of their members' votes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._state import State, require
from ..data import count_rows
from ..ops._runtime import Array
from .ensemble import Ensemble
from .members import Surface


@dataclass(frozen=True, eq=False)
class AdditiveEnsemble(Ensemble):
    def scores(self, X: Any) -> Array:
        scores = self.starting_scores(X)
        self.members.add_votes(X, scores)
        return scores

    def starting_scores(self, X: Any) -> Array:
        shape = count_rows(X), len(self.base)
        return np.full(shape, self.base) if self.base.any() else np.zeros(shape)

    def stages(self, X: Any) -> Iterator[Array]:
        scores = self.starting_scores(X)
        return (scores for _ in self.members.add_in_stages(X, scores, self.members_per_round))

    def running_scores(self, X: Any) -> Callable[[Self], Array]:
        scores = self.scores(X)

        def add(later: Self) -> Array:
            later.members.add_votes(X, scores)
            return scores

        return add

    def surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        starts_at_zero = self.n_rounds and not self.base.any()
        return self.members.surface(at, features, xs) if starts_at_zero else None


@dataclass(frozen=True, eq=False)
class GradientEnsemble(AdditiveEnsemble):
    """A regressor, whose one score is its prediction."""

    quantile: float | None  # None for least squares

    def error(self, scores: Array, targets: Array, weights: Array) -> float:
        return regression_loss(targets - scores[:, 0], weights, self.quantile)

    def state(self) -> State:
        return super().state() | {"quantile": self.quantile}

    @classmethod
    def _read_fields(cls, state: State) -> dict[str, Any]:
        quantile = state["quantile"]
        require(state["classes"] is None, "classes")
        require(quantile is None or (isinstance(quantile, float) and 0 < quantile < 1), "quantile")
        return super()._read_fields(state) | {"quantile": quantile}


def regression_loss(residuals: Array, weights: Array, quantile: float | None) -> float:
    """The weighted squared error, or a quantile's pinball loss."""
    slopes = residuals if quantile is None else quantile - (residuals < 0)
    return float(np.einsum("i,i", weights, residuals * slopes))
