"""One variant's state during one fit: the rows' weights, and how a round changes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..learners.protocol import Learner, Task, Trainer, WeakFit
from ..model.ensemble import Ensemble
from ..model.members import Member
from ..ops._runtime import Array
from ..ops.reweighting import add_leaf_votes, tally
from .draws import Draws


class Round(NamedTuple):
    """A round that was kept."""

    members: list[Member]  # one, or one per class
    alpha: float
    error: float
    normalizer: float
    max_lead: float  # the most that it can add to one class's lead
    is_perfect: bool = False


class Proposal(NamedTuple):
    """A weak fit that may yet be rejected."""

    error: float
    # Gives it its votes, and updates the weights; None comes back if boosting has diverged.
    # A fit that is of no use whatever its error has no such function.
    accept: Callable[[], Round | None] | None
    is_exempt: bool = False  # from the limit on the error


class Booster(ABC):
    chance: float  # the error of guessing; infinite where the error says nothing about progress
    trainer: Trainer
    scores: Array | None = None  # of the training rows, if they are being kept

    def __init__(self, task: Task, rate: float, l2: float) -> None:
        self.task, self.rate, self.half_row = task, rate, task.half_row
        self.ridge = l2 * 2 * self.half_row  # the weight that is added to each leaf's
        self.weights = task.weights.copy()
        self.max_lead = 0.0  # of all rounds so far

    def prepare(self, learner: Learner) -> None:
        self.trainer = learner.prepare(self.task)

    def keep_scores(self) -> None:
        """Keep `scores` up to date. It must come before the first round, or before `resume`."""
        if self.scores is None:
            self.scores = np.zeros((len(self.weights), self.task.n_columns))

    @abstractmethod
    def propose(self, index: int, draws: Draws | None) -> Proposal:
        """Fit a weak model for the round of this index."""

    def resume(self, earlier: Ensemble) -> None:
        """Set the weights to what they were after an ensemble's last round."""
        self.follow(earlier.scores(self.task.X))

    def replay(self, ensemble: Ensemble) -> Iterator[Array]:
        """The weights after each of an ensemble's rounds."""
        for scores in ensemble.stages(self.task.X):
            self.follow(scores)
            yield self.weights / self.weights.sum()

    def follow(self, scores: Array) -> None:
        """Set the weights from the sum of the votes so far, where they depend on nothing else."""
        raise NotImplementedError

    def _train(
        self, index: int, draws: Draws | None, factors: Array | None = None
    ) -> WeakFit | None:
        """Without `draws`, fit to the weights themselves. None if a draw is of no use."""
        if draws is None:
            return self.trainer.fit(self.weights, index, factors)
        return draws.fit(self.trainer, self.task, self.weights, index)

    def _add_to_scores(self, member: Member, leaves: Array) -> None:
        if self.scores is not None:
            add_leaf_votes(leaves, member.votes, member.column, self.scores)


def class_totals(fit: WeakFit, labels: Array, weights: Array, n_classes: int) -> Array:
    """The weight of each class in each leaf."""
    totals = np.empty((len(fit.outputs), n_classes))
    tally(fit.leaves, labels, weights, totals)
    return totals
