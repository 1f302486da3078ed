"""AdaBoost.R2 (Drucker 1997)."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ...learners.protocol import Task, WeakFit
from ...model.ensemble import ALPHA, Ensemble
from ...model.median import MedianEnsemble
from ...model.members import Member
from ...ops._runtime import Array
from ..booster import Booster, Proposal, Round
from ..draws import Draws
from .base import Variant

LOSSES: dict[str, Callable[[Array], Array]] = {
    "linear": np.asarray,
    "square": np.square,
    "exponential": lambda shares: -np.expm1(-shares),
}


class R2(Variant):
    _resamples_by_default = _fits_values = True

    def __init__(self, loss: Callable[[Array], Array]) -> None:
        self.loss = loss

    def _booster(self, task: Task, rate: float, l2: float) -> Booster:
        return _R2Booster(task, rate, self.loss)

    def _ensemble(self, task: Task, has_rounds: bool, **fields: Any) -> Ensemble:
        mean = 0.0 if has_rounds else np.average(task.targets, weights=task.weights)
        return MedianEnsemble(base=np.array([mean]), **fields)


class _R2Booster(Booster):
    chance = 0.5

    def __init__(self, task: Task, rate: float, loss: Callable[[Array], Array]) -> None:
        super().__init__(task, rate, 0.0)
        self._loss, self._scratch = loss, np.empty(len(task.targets))

    def keep_scores(self) -> None:
        """A median is no running sum."""

    def propose(self, index: int, draws: Draws | None) -> Proposal:
        fit = self._train(index, draws)
        if fit is None:
            return Proposal(1.0, None)
        predictions = fit.outputs[:, 0].take(fit.leaves)
        losses = self._losses(predictions)
        error = float(np.einsum("i,i", self.weights, losses))
        # Evenly spread residuals look like chance however small they are. A first tree is kept all
        # the same, since the alternative is to predict a constant.
        is_exempt = index == 0 and error >= self.chance and self._beats_the_mean(predictions)
        return Proposal(error, partial(self._accept, fit, losses, error), is_exempt)

    def resume(self, earlier: Ensemble) -> None:
        for _ in self.replay(earlier):
            pass

    def replay(self, ensemble: Ensemble) -> Iterator[Array]:
        for index, alpha in enumerate(ensemble.record(ALPHA)):
            predictions = ensemble.members.part(index, index + 1).outputs(self.task.X)[:, 0]
            self._reweight(self._losses(predictions), alpha)
            yield self.weights.copy()

    def _accept(self, fit: WeakFit, losses: Array, error: float) -> Round | None:
        is_perfect = error == 0 and not losses.any()
        if error == 0 and not is_perfect:
            return None  # the weights of all rows with a loss have underflowed
        if 0 < error < self.chance:
            alpha = self.rate * (math.log1p(-error) - math.log(error))
        else:
            alpha = self.max_lead + 1  # enough to be the median on its own
        normalizer = self._reweight(losses, alpha)
        member = Member(fit.model, fit.outputs, alpha)
        return Round([member], alpha, error, normalizer, alpha, is_perfect)

    def _losses(self, predictions: Array) -> Array:
        """In place, like `_reweight`: on tall tables new arrays cost more than the arithmetic."""
        residuals = np.subtract(predictions, self.task.targets, out=self._scratch)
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
