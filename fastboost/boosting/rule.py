"""What a variant of boosting must say: what to fit, how it votes, and how the weights change."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..learners.protocol import Member, Task, Trainer, Weak
from ..ops._runtime import Array
from ..ops.reweighting import tally
from ..ops.sampling import roulette

type Prepare = Callable[[Task], Trainer]


class Proposal(NamedTuple):
    """A fitted weak model that may yet be rejected."""

    error: float
    details: Any = None
    is_useful: bool = True


class Round(NamedTuple):
    members: list[Member]
    alpha: float
    error: float
    normalizer: float
    reach: float  # the most that this round can add to one class's lead
    is_perfect: bool = False


class Rule(ABC):
    chance: float  # the error of guessing; infinite where the error says nothing about progress
    tie = 0.0  # a lead below this share of the greatest possible is only rounding
    trainer: Trainer
    scores: Array | None = None  # of the training rows, if they are being kept

    def __init__(self, task: Task, rate: float) -> None:
        self.task, self.rate = task, rate
        self.weights = task.weights.copy()
        self.reach = 0.0  # of all rounds so far

    def prepare(self, prepare: Prepare) -> None:
        self.trainer = prepare(self.task)

    def keep_scores(self) -> None:  # noqa: B027
        """Keep `scores` up to date from now on, if the variant can."""

    @abstractmethod
    def propose(self, index: int, rng: np.random.Generator | None) -> Proposal:
        """Fit to the weights, or to a roulette draw by them if there is an `rng`."""

    @abstractmethod
    def accept(self, proposal: Proposal) -> Round | None:
        """Give the model its votes and update the weights. None if boosting has diverged."""

    @abstractmethod
    def follow(self, scores: Array, alpha: float) -> None:
        """Set the weights to what they were after a stored round, given its scores."""


def train(
    trainer: Trainer,
    weights: Array,
    index: int,
    rng: np.random.Generator | None,
    factors: Array | None = None,
) -> Weak | None:
    """None if a draw holds only one of several classes, which many learners refuse."""
    if rng is None:
        return trainer.fit(weights, index, factors)
    rows, task = roulette(weights, len(weights), rng=rng), trainer.task
    if task.classes is not None and len(task.classes) > 1:
        drawn = task.targets[rows]
        if not np.count_nonzero(drawn != drawn[0]):
            return None
    return trainer.fit_draw(rows, index)


def class_totals(weak: Weak, labels: Array, weights: Array, n_classes: int) -> Array:
    """The weight of each class in each leaf."""
    totals = np.empty((len(weak.outputs), n_classes))
    tally(weak.leaves, labels, weights, totals)
    return totals
