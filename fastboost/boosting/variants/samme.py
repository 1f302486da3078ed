"""Boosting by votes for classes, as a `Variant`'s three hooks describe it.

Under AdaBoost's own weights, exp(-margin), a round scales all rows of one class in one leaf by one
factor. That takes no exponential per row, and lets a tree carry its histograms to the next round.
"""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ...learners.protocol import Task, WeakFit
from ...model.members import Member, class_votes
from ...ops import _checks as checks
from ...ops._runtime import Array
from ...ops.reweighting import exponential_factors, misclassified, rescale
from ...ops.trees.nodes import majorities
from ..booster import Booster, Proposal, Round, class_totals
from ..draws import Draws

if TYPE_CHECKING:
    from .base import Variant

_LARGEST_EXPONENT = 700.0


class VotingBooster(Booster):
    stops_when_perfect = True

    def __init__(self, task: Task, rate: float, l2: float, variant: Variant) -> None:
        super().__init__(task, rate, l2)
        self._variant, self._n_classes, self._n_columns = variant, task.n_classes, task.n_columns
        self.chance = 1 - 1 / self._n_classes
        self._factors: Array | None = None  # [leaf, class], if they are all that the last round did
        self._total_weight = 1.0  # before normalising, under a variant's own weights
        self._is_exponential = not variant._overrides("weights")
        if not self._is_exponential:
            self.keep_scores()
            self.follow(np.zeros((len(self.weights), self._n_columns)))

    def propose(self, index: int, draws: Draws | None) -> Proposal:
        factors, self._factors = self._factors, None
        fit = self._train(index, draws, factors)
        if fit is None:
            return Proposal(1.0, None)
        totals = fit.totals
        if totals is None:
            totals = class_totals(fit, self.task.targets, self.weights, self._n_classes)
        choices = majorities(fit.outputs)
        error = misclassified(totals, choices)
        return Proposal(error, partial(self._accept, fit, totals, choices, error))

    def follow(self, scores: Array) -> None:
        labels = self.task.targets
        if self.scores is not None:
            self.scores[:] = scores
        if scores.shape[1] == 1:
            margins = np.where(labels, scores[:, 0], -scores[:, 0])
        else:
            margins = 2 * (scores[np.arange(len(labels)), labels] - scores.mean(axis=1))
        name = f"what {type(self._variant).__name__}.weights returned"
        factors = checks.as_weights(self._variant.weights(margins), name, len(labels))
        np.multiply(self.task.weights, factors, out=self.weights)
        self._total_weight = float(self.weights.sum())
        self.weights /= self._total_weight

    def _accept(self, fit: WeakFit, totals: Array, choices: Array, error: float) -> Round | None:
        if error == 0 and self.stops_when_perfect:
            if (choices[fit.leaves] == self.task.targets).all():
                return self._outvote_all(fit, choices)
            return None  # the mistakes' weights have underflowed
        class_weights = fit.outputs + self.ridge / self._n_classes if self.ridge else fit.outputs
        votes = self._variant.leaf_votes(class_weights, self.half_row)
        is_discrete = votes is None
        if votes is None:
            alpha = max_lead = self.rate * self._variant.alpha(error, self._n_classes)
            if not alpha >= 0:
                raise ValueError(f"{type(self._variant).__name__}.alpha returned {alpha}")
            votes = class_votes(choices, alpha, self._n_columns)
        else:
            alpha, votes = self.rate, self._check_votes(votes, len(totals)) * self.rate
            votes = self.trainer.keep_order(fit, votes)
            max_lead = float((np.abs(votes) if self._n_columns == 1 else np.ptp(votes, 1)).max())
        if max_lead > _LARGEST_EXPONENT:
            return None
        member = Member(fit.model, votes, alpha)
        self._add_to_scores(member, fit.leaves)
        normalizer = self._reweight(fit.leaves, votes, totals)
        if is_discrete and self._is_exponential and self._n_classes > 2:
            # The textbook's factors exp(±alpha) differ from the centred votes' by a constant.
            normalizer = (1 - error) * math.exp(-alpha) + error * math.exp(alpha)
        return Round([member], alpha, error, normalizer, max_lead)

    def _check_votes(self, votes: Array, n_leaves: int) -> Array:
        name = f"what {type(self._variant).__name__}.leaf_votes returned"
        votes = checks.as_finite(votes, name, 2)
        if votes.shape != (n_leaves, self._n_columns):
            raise ValueError(
                f"{name} must have shape {n_leaves, self._n_columns}, got {votes.shape}"
            )
        return votes

    def _reweight(self, leaves: Array, votes: Array, totals: Array) -> float:
        """Returns the normaliser."""
        if self.scores is not None and not self._is_exponential:
            before = self._total_weight
            self.follow(self.scores)
            return self._total_weight / before
        self._factors = np.empty(totals.shape)
        normalizer = exponential_factors(votes, totals, self._factors)
        rescale(self.weights, leaves, self.task.targets, self._factors)
        return normalizer

    def _outvote_all(self, fit: WeakFit, choices: Array) -> Round:
        """A perfect model outvotes all before it, by at least as much as half a mistake earns."""
        half_row = min(self.half_row, 0.25)
        alpha = self.max_lead + math.log((1 - half_row) / half_row * (self._n_classes - 1)) / 2
        member = Member(
            fit.model, class_votes(choices, alpha, self._n_columns), alpha, is_perfect=True
        )
        self._add_to_scores(member, fit.leaves)
        return Round([member], alpha, 0.0, math.exp(-alpha), alpha, is_perfect=True)
