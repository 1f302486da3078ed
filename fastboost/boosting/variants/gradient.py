"""Gradient boosting for regression, by least squares or for a quantile (Friedman 2001)."""

import math
from functools import partial
from typing import Any

import numpy as np

from ...learners.protocol import Learner, Task, WeakFit
from ...model.additive import GradientEnsemble, regression_loss
from ...model.ensemble import Ensemble
from ...model.members import Member
from ...ops._runtime import Array
from ..booster import Booster, Proposal, Round
from ..draws import Draws
from .base import Variant

_RUNAWAY = 1e6  # times the starting loss


class Gradient(Variant):
    _fits_values = True

    def __init__(self, quantile: float | None) -> None:
        self.quantile = quantile  # None for least squares

    def _unmet_need(self, learner: Learner) -> str | None:
        return None if self.quantile is None or learner.votes_by_leaf else "a RegressionTree"

    def _has_leaf_values(self) -> bool:
        return True

    def _booster(self, task: Task, rate: float, l2: float) -> Booster:
        return _GradientBooster(task, rate, l2, self.quantile)

    def _ensemble(self, task: Task, has_rounds: bool, **fields: Any) -> Ensemble:
        base = _best_constant(task, self.quantile)
        return GradientEnsemble(base=base, quantile=self.quantile, **fields)


class _GradientBooster(Booster):
    """The weights never change. A round reports the training loss that it leaves."""

    chance = math.inf
    scores: Array

    def __init__(self, task: Task, rate: float, l2: float, quantile: float | None) -> None:
        super().__init__(task, rate, l2)
        self._quantile, n_rows = quantile, len(task.targets)
        self._residuals, self.scores = np.empty(n_rows), np.empty((n_rows, 1))
        self._gradients = self._residuals if quantile is None else np.empty(n_rows)
        self.follow(_best_constant(task, quantile))
        self._starting_loss = self._loss()

    def prepare(self, learner: Learner) -> None:
        on_gradients = self.task._replace(targets=self._gradients)
        self.trainer = learner.prepare(self.task).with_task(on_gradients)

    def follow(self, scores: Array) -> None:
        self.scores[:] = scores
        self._update_gradients()

    def propose(self, index: int, draws: Draws | None) -> Proposal:
        fit = self._train(index, draws)
        if fit is None:
            return Proposal(1.0, None)
        if self.ridge or self._quantile is not None:
            fit = self.trainer.with_values(fit, self._leaf_values(fit))
        return Proposal(0.0, partial(self._accept, fit))

    def _leaf_values(self, fit: WeakFit) -> Array:
        values, weights = fit.outputs[:, 0], np.bincount(fit.leaves, self.weights, len(fit.outputs))
        if self._quantile is not None:
            arguments = self._residuals, self.weights, self._quantile
            values = _quantiles(fit.leaves, len(values), *arguments)
        return values * (weights / np.maximum(weights + self.ridge, 1e-300))

    def _accept(self, fit: WeakFit) -> Round | None:
        member = Member(fit.model, self.rate * fit.outputs, self.rate)
        self._add_to_scores(member, fit.leaves)
        self._update_gradients()
        loss = self._loss()
        if not loss / _RUNAWAY <= self._starting_loss:
            return None
        return Round([member], self.rate, loss, 1.0, float(np.abs(member.votes).max()), loss == 0)

    def _update_gradients(self) -> None:
        np.subtract(self.task.targets, self.scores[:, 0], out=self._residuals)
        if self._quantile is not None:
            np.subtract(self._quantile, self._residuals < 0, out=self._gradients)
            # A row that is met exactly pulls neither way. If it pulled up, a start at the least
            # target would leave all gradients equal, and nothing to split on.
            self._gradients *= self._residuals != 0

    def _loss(self) -> float:
        return regression_loss(self._residuals, self.weights, self._quantile)


def _best_constant(task: Task, quantile: float | None) -> Array:
    if quantile is None:  # about one of the targets, so that a constant's mean is exact
        return task.targets[:1] + np.average(task.targets - task.targets[0], weights=task.weights)
    return _quantiles(
        np.zeros(len(task.targets), np.uint8), 1, task.targets, task.weights, quantile
    )


def _quantiles(leaves: Array, n_leaves: int, values: Array, weights: Array, share: float) -> Array:
    """Each leaf's least value that has `share` of its weight at or below it; 0 if it is empty."""
    order = np.argsort(values)
    order = order[np.argsort(leaves[order], kind="stable")]
    sorted_leaves, sizes = leaves[order], np.bincount(leaves, minlength=n_leaves)
    totals, held = np.bincount(leaves, weights, n_leaves), np.flatnonzero(sizes)
    shares = weights[order] / np.maximum(totals, 1e-300)[sorted_leaves]
    reached = shares.cumsum()  # it rises by 1 in each leaf
    stops = sizes.cumsum()[held]
    starts = stops - sizes[held]
    before = np.where(starts, reached[starts - 1], 0.0)
    places = np.searchsorted(reached, before + share - 1e-9)  # an exact share counts
    quantiles = np.zeros(n_leaves)
    quantiles[held] = values[order[np.clip(places, starts, stops - 1)]]
    return quantiles
