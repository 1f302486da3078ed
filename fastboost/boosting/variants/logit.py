"""LogitBoost (Friedman, Hastie and Tibshirani 2000), in its symmetric form for many classes."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ...learners.protocol import Learner, Task, WeakFit
from ...model.ensemble import Ensemble
from ...model.members import Member
from ...model.voting import VotingEnsemble
from ...ops import working_response
from ...ops._runtime import Array, run_ranges
from ...ops.probabilities import softmax
from ...ops.reweighting import misclassified
from ..booster import Booster, Proposal, Round, class_totals
from ..draws import Draws
from .base import Variant, prior_scores
from .gentle import LEAST_SQUARES


class Logit(Variant):
    _fits_values = True

    def _unmet_need(self, learner: Learner) -> str | None:
        return None if learner.fits_least_squares else LEAST_SQUARES

    def _has_leaf_values(self) -> bool:
        return True

    def _bounds_error(self, n_classes: int) -> bool:
        return False

    def _booster(self, task: Task, rate: float, l2: float) -> Booster:
        return _LogitBooster(task, rate, l2)

    def _ensemble(self, task: Task, has_rounds: bool, **fields: Any) -> Ensemble:
        return VotingEnsemble(base=prior_scores(task), tolerance=0.0, **fields)


class _LogitBooster(Booster):
    """A round reports the share of the weight on which its trees have the wrong sign."""

    chance = math.inf
    scores: Array

    def __init__(self, task: Task, rate: float, l2: float) -> None:
        super().__init__(task, rate, l2)
        n_rows, n_columns = len(task.targets), task.n_columns
        self.scores = np.full((n_rows, n_columns), prior_scores(task))
        self._responses = np.empty(n_rows)
        # Softmax ignores the mean over classes, so the paper's centring can wait for prediction.
        self._step = rate / 2 * (1 if n_columns == 1 else 1 - 1 / n_columns)

    def prepare(self, learner: Learner) -> None:
        regression = self.task._replace(output="value", targets=self._responses, classes=None)
        self.trainer = learner.prepare(self.task).with_task(regression)

    def propose(self, index: int, draws: Draws | None) -> Proposal:
        fits, error, n_columns = [], 0.0, self.scores.shape[1]
        for column in self._fill_responses():
            fit = self._train(index, draws)
            if fit is None:
                return Proposal(1.0, None)
            labels = self.task.targets
            is_member = labels if n_columns == 1 else (labels == column).view(np.uint8)
            totals = class_totals(fit, is_member, self.weights, 2)
            if self.ridge or (draws and draws.method == "balanced"):
                fit = self.trainer.with_values(
                    fit, self._leaf_means(fit, totals.sum(axis=1), draws)
                )
            error += misclassified(totals, (fit.outputs[:, 0] > 0).astype(np.int64)) / n_columns
            member = Member(fit.model, self._step * fit.outputs, self.rate, column)
            fits.append((member, fit.leaves.copy()))
        largest = max(float(np.abs(member.votes).max()) for member, _ in fits)
        is_useful = largest > 1e-12 * self._step
        return Proposal(error, partial(self._accept, fits, error, largest) if is_useful else None)

    def follow(self, scores: Array) -> None:
        self.scores[:] = scores
        self.weights[:] = sum(self.weights.copy() for _ in self._fill_responses())

    def _leaf_means(self, fit: WeakFit, weights: Array, draws: Draws | None) -> Array:
        sums = fit.outputs[:, 0] * weights
        if draws and draws.method == "balanced":  # its own means would never reach 0
            sums = np.bincount(fit.leaves, self.weights * self._responses, len(weights))
        return sums / np.maximum(weights + self.ridge, 1e-300)

    def _accept(self, fits: list[tuple[Member, Array]], error: float, largest: float) -> Round:
        for member, leaves in fits:
            self._add_to_scores(member, leaves)
        members = [member for member, _ in fits]
        return Round(members, self.rate, error, 1.0, largest * min(2, len(fits)))

    def _fill_responses(self) -> Iterator[int]:
        """Put each class's problem in `_responses` and `weights`, and yield its column."""
        arguments = (self.task.targets, self.task.weights, self._responses, self.weights)
        n_rows, n_columns = self.scores.shape
        if n_columns == 1:
            fill, leads = working_response.fill_two_class_response, self.scores.ravel()
            run_ranges(fill, n_rows, leads, *arguments, cost=1.5 * n_rows)
            yield 0
            return
        shares = softmax(self.scores, 1.0)
        for column in range(n_columns):
            working_response.fill_response(shares, column, *arguments)
            yield column
