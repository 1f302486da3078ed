"""AdaBoost.R2 (Drucker 1997)."""

import math
from collections.abc import Callable

import numpy as np

from ..learners.protocol import Member, Task
from ..ops._runtime import Array
from .rule import Proposal, Round, Rule, train

LOSSES: dict[str, Callable[[Array], Array]] = {
    "linear": np.asarray,
    "square": np.square,
    "exponential": lambda shares: -np.expm1(-shares),
}


class R2(Rule):
    chance = 0.5

    def __init__(self, task: Task, rate: float, loss: str) -> None:
        super().__init__(task, rate)
        self._loss, self._room = LOSSES[loss], np.empty(len(task.targets))

    def propose(self, index: int, rng: np.random.Generator | None) -> Proposal:
        weak = train(self.trainer, self.weights, index, rng)
        assert weak is not None  # a draw for regression is never refused
        predictions = weak.outputs[:, 0].take(weak.leaves)
        losses = self._losses(predictions)
        error = float(np.einsum("i,i", self.weights, losses))
        if index == 0 and error >= self.chance and self._beats_the_mean(predictions):
            # Evenly spread residuals look like chance however small they are. The tree is kept,
            # since the alternative is to predict a constant.
            return Proposal(0.0, (weak, losses, error))
        return Proposal(error, (weak, losses, error))

    def accept(self, proposal: Proposal) -> Round | None:
        weak, losses, error = proposal.details
        is_perfect = error == 0 and not losses.any()
        if error == 0 and not is_perfect:
            return None  # the weights of all rows with a loss have underflowed
        if 0 < error < self.chance:
            alpha = self.rate * (math.log1p(-error) - math.log(error))
        else:
            alpha = self.reach + 1  # enough to be the median on its own
        normalizer = self._reweight(losses, alpha)
        member = Member(weak.model, weak.outputs, alpha)
        return Round([member], alpha, error, normalizer, alpha, is_perfect)

    def follow(self, scores: Array, alpha: float) -> None:
        self._reweight(self._losses(scores), alpha)

    def _losses(self, predictions: Array) -> Array:
        """In place, like `_reweight`: on tall tables new arrays cost more than the arithmetic."""
        residuals = np.subtract(predictions, self.task.targets, out=self._room)
        np.abs(residuals, out=residuals)
        residuals /= residuals.max() or 1.0
        return self._loss(residuals)

    def _reweight(self, losses: Array, alpha: float) -> float:
        # Exponents count from the worst row that still has weight, so that the sum cannot vanish.
        losses *= self.weights > 0
        worst = float(losses.max())
        losses -= worst
        losses *= alpha
        self.weights *= np.exp(losses, out=losses)
        total = float(self.weights.sum())
        self.weights /= total
        return total * math.exp(alpha * (worst - 1))

    def _beats_the_mean(self, predictions: Array) -> bool:
        targets, weights = self.task.targets, self.weights
        spread = np.average((targets - np.average(targets, weights=weights)) ** 2, weights=weights)
        return bool(np.average((targets - predictions) ** 2, weights=weights) < spread * (1 - 1e-9))
