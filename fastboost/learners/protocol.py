"""What passes between the round loop and a learner.

A learner prepares a table once, as a `Trainer`. Each round passes it weights and gets a `Weak`
model. The kept models, with their votes, become a `Committee` of flat arrays.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from .._state import State
from ..ops._runtime import Array
from ..ops.reweighting import fill_class_votes

# Scores [y, x, column] for some rows of a grid.
type Surface = Callable[[Array], Array]


class Task(NamedTuple):
    """What a learner is asked to fit."""

    output: Literal["class", "shares", "value"]
    targets: Array  # class indices, or floats; the caller may rewrite floats between fits
    classes: Array | None
    weights: Array  # the starting ones, which sum to 1
    total_weight: float  # their sum as the user gave them
    seed: int

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else max(2, len(self.classes))

    @property
    def half_row(self) -> float:
        """Half the weight of one row, where an integer weight counts as repeated rows."""
        return 0.5 / min(max(self.total_weight, len(self.targets)), 1e12)


class Weak(NamedTuple):
    """A weak model as the loop sees it: it sorts the training rows into leaves."""

    model: Any
    leaves: Array  # [row]; the next fit may overwrite it
    outputs: Array  # [leaf, class] weights, whose heaviest is the leaf's class; or [leaf, 1] values
    totals: Array | None = None  # [leaf, class] under the round's weights, if already known


class Member(NamedTuple):
    """A kept model, which adds `votes[leaf]` to a row's scores from `column` on."""

    model: Any
    votes: Array
    alpha: float
    column: int = 0
    decisive: bool = False  # a perfect model gives all of alpha to its class, in every variant


class Trainer(ABC):
    takes_weights = True
    predicts_slowly = False  # then the training rows' scores are kept up round by round
    is_tree = False  # a tree finds the best split there is, so redrawing cannot help it

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def fit(self, weights: Array, round_index: int, factors: Array | None = None) -> Weak:
        """Fit to weights that sum to 1.

        `factors[leaf, class]`, if given, is all that has changed them since the last fit.
        """

    def fit_draw(self, rows: Array, round_index: int) -> Weak:
        """Fit to a draw of rows, which for our own learners is a vector of counts."""
        np.divide(np.bincount(rows, minlength=len(rows)), len(rows), out=self._draw)
        return self.fit(self._draw, round_index)._replace(totals=None)

    def fit_alone(self) -> Any:
        """The model for the starting weights, when no loop needs its leaves."""
        return self.fit(self.task.weights, 0).model

    def with_task(self, task: Task) -> Self:
        """A trainer for other targets that shares this one's preparation."""
        raise NotImplementedError

    @abstractmethod
    def assemble(self, members: Sequence[Member]) -> Committee: ...

    @cached_property
    def _draw(self) -> Array:
        return np.empty(len(self.task.targets))


class Committee(ABC):
    """Fitted weak models and their votes."""

    kind: ClassVar[str]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def part(self, start: int, stop: int) -> Self: ...

    @abstractmethod
    def followed_by(self, other: Self) -> Self: ...

    @abstractmethod
    def add_votes(self, X: Any, scores: Array) -> None:
        """Add every member's votes to `scores[row, column]`."""

    def outputs(self, X: Any) -> Array:
        """[row, member]: the predictions of regressors."""
        raise NotImplementedError

    def add_in_stages(self, X: Any, scores: Array, stride: int) -> Iterator[None]:
        """Add the votes `stride` members at a time, pausing after each."""
        for start in range(0, len(self), stride):
            self.part(start, start + stride).add_votes(X, scores)
            yield

    def importances(self, n_features: int, weights: Array) -> Array:
        """The sum of the members' importances, each of which sums to its weight or to 0."""
        raise AttributeError("feature_importances_ needs a learner that has them, such as a tree")

    def thresholds(self, feature: int) -> Array | None:
        """The only values of a numeric feature at which the votes change, if there are few."""
        return None

    def surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        """The votes on a grid with ascending `xs`, if that is quicker than point by point."""
        return None

    @abstractmethod
    def state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State, n_features: int, n_columns: int) -> Self:
        """Rebuild, checking every index that a kernel will follow."""


def score_columns(n_classes: int) -> int:
    """Two classes share one column, the second's lead over the first. Regression has one too."""
    return n_classes if n_classes > 2 else 1


def class_votes(choices: Array, alpha: float, n_classes: int) -> Array:
    """[leaf, column] votes of size alpha for each leaf's class."""
    votes = np.zeros((len(choices), score_columns(n_classes)))
    fill_class_votes(choices, alpha, votes)
    return votes


def log_share_votes(outputs: Array, smoothing: float, alpha: float) -> Array:
    """[leaf, column] votes of alpha / 2 times the logarithm of each class's smoothed share."""
    logs = np.log(outputs + smoothing) * (alpha / 2)
    return logs[:, 1:] - logs[:, :1] if logs.shape[1] == 2 else logs - logs.mean(1, keepdims=True)
