"""What passes between the round loop and a learner.

A `Learner` prepares a `Task` once, as a `Trainer`. Each round passes the trainer weights, and gets
a `WeakFit`. At the end the trainer assembles the kept models, with their votes, as `Members`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from ..data import Schema, take_rows
from ..model.members import Member, Members, score_columns
from ..ops._runtime import Array


class Task(NamedTuple):
    """The rows of positive weight, and what a learner is asked about them."""

    schema: Schema
    X: Any  # as `schema.read` gives it
    targets: Array  # class indices, or floats, which the caller may rewrite between fits
    classes: Any  # the labels that those indices stand for; None for regression
    all_classes: Any  # with the labels whose rows all have weight 0
    weights: Array  # the starting ones, which sum to 1
    total_weight: float  # their sum as the user gave them
    output: Literal["class", "shares", "value"]
    given_rows: Array | None = None  # their indices in the table that `fit` was given; None for all
    n_given: int = 0  # that table's length

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else max(2, len(self.classes))

    @property
    def n_columns(self) -> int:
        return score_columns(self.classes)

    @property
    def half_row(self) -> float:
        """Half the weight of one row, where an integer weight counts as repeated rows."""
        return 0.5 / min(max(self.total_weight, len(self.targets)), 1e12)

    def take(self, rows: Array) -> Self:
        weights = self.weights[rows]
        return self._replace(
            X=take_rows(self.X, rows),
            targets=self.targets[rows],
            weights=weights / weights.sum(),
            total_weight=self.total_weight * weights.sum(),
            given_rows=rows if self.given_rows is None else self.given_rows[rows],
        )


class WeakFit(NamedTuple):
    """A weak model as the loop sees it: it sorts the training rows into leaves."""

    model: Any  # in its learner's own form
    leaves: Array  # [row]; the next fit may overwrite it
    outputs: Array  # [leaf, class] weights, whose heaviest is the leaf's class; or [leaf, 1] values
    totals: Array | None = None  # [leaf, class] under the round's weights, if already known


class Learner(ABC):
    """A kind of weak model with checked settings, which declares what it can do."""

    accepts: Any  # the tables that it takes, in `learn_table`'s terms
    takes_weights = True  # or else it is fitted to roulette draws
    gives_shares = False  # of the classes, and not only a class
    votes_by_leaf = False  # its members can hold any vote for each leaf
    fits_least_squares = False
    is_exact = False  # it finds the best model there is, so redrawing cannot help it
    weighs_classes = False  # in its own way, on top of the round's weights

    @abstractmethod
    def prepare(self, task: Task) -> Trainer: ...


class Trainer(ABC):
    predicts_slowly = False  # then the training rows' scores are kept up round by round

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def fit(self, weights: Array, round_index: int, factors: Array | None = None) -> WeakFit:
        """Fit to weights that sum to 1.

        `factors[leaf, class]`, if given, is all that has changed them since the last fit.
        """

    def fit_draw(self, rows: Array, round_index: int) -> WeakFit:
        """Fit to a draw of rows, which for our own learners is a vector of counts."""
        return self.fit(self._weigh_draw(rows), round_index)._replace(totals=None)

    def fit_alone(self) -> Any:
        """The model for the starting weights, when no loop needs its leaves."""
        return self.fit(self.task.weights, 0).model

    def with_task(self, task: Task) -> Self:
        """A trainer for other targets on the same table, if the learner can fit values."""
        raise NotImplementedError

    def keep_order(self, fit: WeakFit, votes: Array) -> Array:
        """Votes for a fit's leaves, changed as little as its monotone constraints demand."""
        return votes

    def with_values(self, fit: WeakFit, values: Array) -> WeakFit:
        """A regression with other `values[leaf]`, if the learner `votes_by_leaf`."""
        raise NotImplementedError

    @abstractmethod
    def assemble(self, members: Sequence[Member]) -> Members: ...

    def _weigh_draw(self, rows: Array) -> Array:
        return np.divide(np.bincount(rows, minlength=len(self._draw)), len(rows), out=self._draw)

    @cached_property
    def _draw(self) -> Array:
        return np.empty(len(self.task.targets))
