"""Members that are other libraries' estimators, and the three questions that they are asked."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._state import State
from ..data import count_rows
from ..ops._runtime import Array
from .members import Members, class_votes, log_share_votes

_LISTS = ("estimators", "alphas", "asked_for")


@dataclass(frozen=True, eq=False)
class ForeignMembers(Members):
    kind = "foreign"
    n_parameters = math.inf  # there is no telling

    estimators: list[Any]
    alphas: list[float]
    asked_for: list[str]  # each one's "class", "shares" or "value"
    classes: Any
    smoothing: float  # added to each share before its logarithm is taken

    def __len__(self) -> int:
        return len(self.estimators)

    def part(self, start: int, stop: int) -> Self:
        return replace(self, **{name: getattr(self, name)[start:stop] for name in _LISTS})

    def followed_by(self, other: Self) -> Self:
        joined = {name: getattr(self, name) + getattr(other, name) for name in _LISTS}
        return replace(self, **joined)

    def add_votes(self, X: Any, scores: Array) -> None:
        members = zip(self.estimators, self.alphas, self.asked_for, strict=True)
        for estimator, alpha, output in members:
            answers = ask(estimator, X, output, self.classes)
            if output == "class":
                scores += class_votes(answers, alpha, scores.shape[1])
            elif output == "value":
                scores += alpha * answers
            else:
                scores += alpha * log_share_votes(answers, self.smoothing)

    def outputs(self, X: Any) -> Array:
        answers = [ask(estimator, X, "value", None) for estimator in self.estimators]
        return np.hstack([np.zeros((count_rows(X), 0)), *answers])

    def importances(self, n_features: int, weights: Array) -> Array:
        each = [estimator.feature_importances_ for estimator in self.estimators]
        return weights @ np.reshape(each, (len(self), n_features))

    def state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: State, n_features: int, n_columns: int) -> Self:
        return cls(**{name: value for name, value in state.items() if name != "kind"})


def ask(estimator: Any, X: Any, output: str, classes: Any) -> Array:
    """An estimator's class indices [row], shares [row, class] or values [row, 1]."""
    name, n_rows = type(estimator).__name__, count_rows(X)
    if output == "class":
        labels = np.ravel(estimator.predict(X))
        indices = np.searchsorted(classes, labels)
        if len(labels) != n_rows or (classes.take(indices, mode="clip") != labels).any():
            raise ValueError(f"{name} did not predict one of y's classes per row")
        return indices
    if output == "value":
        answers = np.asarray(estimator.predict(X), np.float64).reshape(n_rows, 1)
    else:
        answers = np.zeros((n_rows, max(2, len(classes))))
        answers[:, np.searchsorted(classes, estimator.classes_)] = estimator.predict_proba(X)
    if not np.isfinite(answers).all():
        raise ValueError(f"{name} predicted NaN or infinity")
    return answers
