"""An ensemble's weak models and their votes, in the flat form that prediction reads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._state import State
from ..ops._runtime import Array
from ..ops.reweighting import fill_class_votes

# From some of a grid's ys to the scores [y, x, column] along those rows.
type Surface = Callable[[Array], Array]


class Member(NamedTuple):
    """One weak model that a round has kept."""

    model: Any  # in its learner's own form
    votes: Array  # [leaf, column]: what it adds to the scores of a row in that leaf
    alpha: float
    column: int = 0  # the first score column that it votes in
    is_perfect: bool = False  # then it gives all of alpha to its class, in every variant


class Members(ABC):
    """Members of one kind, in the order of their rounds."""

    kind: ClassVar[str]  # its name in stored models
    uses_blas = False

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def n_parameters(self) -> float:
        """Roughly how many numbers were fitted, which says how far they can overfit."""

    @abstractmethod
    def part(self, start: int, stop: int) -> Self: ...

    @abstractmethod
    def followed_by(self, other: Self) -> Self: ...

    @abstractmethod
    def add_votes(self, X: Any, scores: Array) -> None:
        """Add every member's votes to `scores[row, column]`."""

    def add_in_stages(self, X: Any, scores: Array, stride: int) -> Iterator[None]:
        """Add the votes `stride` members at a time, pausing after each."""
        for start in range(0, len(self), stride):
            self.part(start, start + stride).add_votes(X, scores)
            yield

    def outputs(self, X: Any) -> Array:
        """[row, member]: the predictions of regressors."""
        raise NotImplementedError

    def importances(self, n_features: int, weights: Array) -> Array:
        """The sum of the members' importances, each of which sums to its weight or to 0."""
        raise AttributeError("feature_importances_ needs a learner that has them, such as a tree")

    def row_keys(self, X: Any) -> Array | None:
        """[row]: an order for sampling, if different tables can describe the same rows."""
        return None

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


def score_columns(classes: Array | None) -> int:
    """Two classes share one column, the second's lead over the first. Regression has one too."""
    return len(classes) if classes is not None and len(classes) > 2 else 1


def class_votes(choices: Array, alpha: float, n_columns: int) -> Array:
    """[leaf, column] votes of size alpha for each leaf's class."""
    votes = np.zeros((len(choices), n_columns))
    fill_class_votes(choices, alpha, votes)
    return votes


def log_share_votes(class_weights: Array, smoothing: float) -> Array:
    """[leaf, column] votes of half the logarithm of each class's smoothed share."""
    logs = np.log(class_weights + smoothing) / 2
    return logs[:, 1:] - logs[:, :1] if logs.shape[1] == 2 else logs - logs.mean(1, keepdims=True)
