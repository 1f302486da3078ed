"""Discrete AdaBoost (SAMME) and Real AdaBoost (SAMME.R), which share one weight update."""

import math
from abc import abstractmethod

import numpy as np

from ..learners.protocol import Member, Task, Weak, class_votes, log_share_votes, score_columns
from ..ops._runtime import Array
from ..ops.reweighting import add_leaf_votes, exponential_factors, misclassified, rescale
from ..ops.trees.nodes import TIE, majorities
from .rule import Prepare, Proposal, Round, Rule, class_totals, train

_LARGEST_EXPONENT = 700.0


class ExponentialRule(Rule):
    """Multiplies each weight by exp(-2 * the round's centred vote for the row's class)."""

    def __init__(self, task: Task, rate: float) -> None:
        super().__init__(task, rate)
        self._n_classes = task.n_classes
        self.chance = 1 - 1 / self._n_classes
        self._factors: Array | None = None

    @abstractmethod
    def vote(self, weak: Weak, choices: Array, error: float) -> tuple[Array, float, float]:
        """The votes [leaf, column], alpha and reach of a model that makes mistakes."""

    def keep_scores(self) -> None:
        self.scores = np.zeros((len(self.weights), score_columns(self._n_classes)))

    def propose(self, index: int, rng: np.random.Generator | None) -> Proposal:
        factors, self._factors = self._factors, None
        weak = train(self.trainer, self.weights, index, rng, factors)
        if weak is None:
            return Proposal(1.0, is_useful=False)
        totals = weak.totals
        if totals is None:
            totals = class_totals(weak, self.task.targets, self.weights, self._n_classes)
        choices = majorities(weak.outputs)
        return Proposal(misclassified(totals, choices), (weak, totals, choices))

    def accept(self, proposal: Proposal) -> Round | None:
        error, (weak, totals, choices), _ = proposal
        if error > 0:
            kept = self.update(weak, totals, error, *self.vote(weak, choices, error))
        elif (choices[weak.leaves] == self.task.targets).all():
            kept = self.decide(weak, choices)
        else:
            return None  # the mistakes' weights have underflowed
        if kept and self.scores is not None:
            add_leaf_votes(weak.leaves, kept.members[0].votes, 0, self.scores)
        return kept

    def update(
        self, weak: Weak, totals: Array, error: float, votes: Array, alpha: float, reach: float
    ) -> Round | None:
        if reach > _LARGEST_EXPONENT:
            return None
        self._factors = np.empty(totals.shape)
        normalizer = exponential_factors(votes, totals, self._factors)
        rescale(self.weights, weak.leaves, self.task.targets, self._factors)
        return Round([Member(weak.model, votes, alpha)], alpha, error, normalizer, reach)

    def decide(self, weak: Weak, choices: Array) -> Round:
        """A perfect model outvotes all before it, by at least as much as half a mistake earns."""
        half_row = min(self.task.half_row, 0.25)
        alpha = self.reach + math.log((1 - half_row) / half_row * (self._n_classes - 1)) / 2
        member = Member(
            weak.model, class_votes(choices, alpha, self._n_classes), alpha, decisive=True
        )
        return Round([member], alpha, 0.0, math.exp(-alpha), alpha, is_perfect=True)

    def follow(self, scores: Array, alpha: float) -> None:
        labels = self.task.targets
        if self.scores is not None:
            self.scores[:] = scores
        if scores.shape[1] == 1:
            exponents = np.where(labels, -scores[:, 0], scores[:, 0])
        else:
            exponents = 2 * (scores.mean(axis=1) - scores[np.arange(len(labels)), labels])
        self.weights[:] = self.task.weights * np.exp(exponents - exponents.max())
        self.weights /= self.weights.sum()


class Discrete(ExponentialRule):
    tie = TIE  # equal alphas cancel, but only up to rounding

    def vote(self, weak: Weak, choices: Array, error: float) -> tuple[Array, float, float]:
        log_odds = math.log1p(-error) - math.log(error) + math.log(self._n_classes - 1)
        alpha = self.rate * log_odds / 2
        return class_votes(choices, alpha, self._n_classes), alpha, alpha

    def accept(self, proposal: Proposal) -> Round | None:
        kept = super().accept(proposal)
        if kept is None or self._n_classes == 2:
            return kept
        # The textbook's factors exp(±alpha) differ from the centred votes' by a constant.
        error, alpha = kept.error, kept.alpha
        mistakes = error * math.exp(alpha) if error else 0.0
        return kept._replace(normalizer=(1 - error) * math.exp(-alpha) + mistakes)


class Real(ExponentialRule):
    def prepare(self, prepare: Prepare) -> None:
        self.trainer = prepare(self.task._replace(output="shares"))

    def vote(self, weak: Weak, choices: Array, error: float) -> tuple[Array, float, float]:
        votes = log_share_votes(weak.outputs, self.task.half_row, self.rate)
        spread = np.abs(votes) if self._n_classes == 2 else np.ptp(votes, axis=1)
        return votes, self.rate, float(spread.max())
