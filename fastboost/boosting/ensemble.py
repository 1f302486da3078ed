"""A fitted ensemble: its attributes, its stages and its stored state."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import Tags, get_tags

from .._state import State, require, stored_floats
from ..data.tables import Categories, Table
from ..learners.foreign import ForeignCommittee, read_foreign_table
from ..learners.model import Learner, Model
from ..learners.protocol import Task
from ..ops import _checks as checks
from ..ops._runtime import Array
from .history import History
from .rule import Rule


class Ensemble(MetaEstimatorMixin, Model, ABC):
    estimator: Any

    stop_reason_: str
    validation_losses_: Array
    _history: History
    _learner: Learner | None  # unfitted; None if the estimator is foreign
    _variant: str
    _base: Array  # the scores before any round
    _seed: int

    _FITTED: ClassVar = Model._FITTED | {
        *("stop_reason_", "validation_losses_", "estimators_"),
        *("_history", "_learner", "_variant", "_base", "_seed"),
    }

    @property
    def estimator_weights_(self) -> Array:
        return self._fitted_history.alphas

    @property
    def estimator_errors_(self) -> Array:
        return self._fitted_history.errors

    @property
    def normalizers_(self) -> Array:
        return self._fitted_history.normalizers

    @cached_property
    def estimators_(self) -> list[Any]:
        """Each round's learner, or its list of learners if it fits one per class."""
        committee, stride = self._fitted_history.committee, self._history.members_per_round
        if isinstance(committee, ForeignCommittee):
            return list(committee.estimators)
        learner, classes = self._member_template()
        members = [
            learner._as_member(self, committee.part(i, i + 1), classes)
            for i in range(len(committee))
        ]
        return (
            members
            if stride == 1
            else [members[i : i + stride] for i in range(0, len(members), stride)]
        )

    @property
    def feature_importances_(self) -> Array:
        """The learners' importances, averaged by their weights; all zero if nothing was split."""
        history = self._fitted_history
        weights = np.repeat(history.alphas, history.members_per_round)
        importances = history.committee.importances(self.n_features_in_, weights)
        return importances / (importances.sum() or 1.0)

    def truncated(self, n_rounds: int) -> Self:
        """A copy with only the first rounds. Like staged outputs, it keeps the temperature."""
        if checks.as_count(n_rounds, "n_rounds", 1) > self._fitted_history.n_rounds:
            raise ValueError(f"n_rounds is {n_rounds}, but only {self._history.n_rounds} were kept")
        earlier = copy.copy(self)
        earlier.__dict__.pop("estimators_", None)
        earlier._set_history(self._history.first(n_rounds))
        earlier.validation_losses_ = self.validation_losses_[:n_rounds]
        return earlier

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """`score` after each round."""
        for predictions in self.staged_predict(X):
            yield self._metric(y, predictions, sample_weight)

    def staged_sample_weights(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[Array]:
        """The weights, summing to 1, that each round's votes give these rows."""
        values = self._read(X)
        targets, weights = self._read_known(y, values.shape[0], sample_weight)
        task = Task(
            "class", targets, getattr(self, "classes_", None), weights / weights.sum(), 1.0, 0
        )
        rule = self._make_rule(task)
        for scores, alpha in self._replay(values):
            rule.follow(scores, alpha)
            yield rule.weights.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimator is None or hasattr(self.estimator, "__sklearn_tags__"):
            accepted = get_tags(self._weak_estimator()).input_tags
            tags.input_tags.allow_nan, tags.input_tags.sparse = accepted.allow_nan, accepted.sparse
        return tags

    def _set_history(self, history: History) -> None:
        self._history, self._committee = history, history.committee

    @property
    def _fitted_history(self) -> History:
        self._check_fitted()
        return self._history

    def _convert(self, X: Any, categories: Categories | None) -> Table:
        return self._learner._convert(X, categories) if self._learner else read_foreign_table(X)

    def _fitted_state(self) -> State:
        return {
            **super()._fitted_state(),
            **self._history.state(),
            "learner": self._learner,
            "variant": self._variant,
            "base": self._base,
            "seed": self._seed,
            "stop_reason": self.stop_reason_,
            "validation_losses": self.validation_losses_,
        }

    def _restore(self, state: State) -> None:
        super()._restore(state)
        n_columns = self._n_columns
        self._set_history(History.from_state(state, self.n_features_in_, n_columns))
        self._learner, self._variant = state["learner"], state["variant"]
        expected = self._learner._committee_kind if self._learner else ForeignCommittee.kind
        require(self._committee.kind == expected, "learner")
        self._base = stored_floats(state, "base", n_columns)
        self._seed, self.stop_reason_ = state["seed"], state["stop_reason"]
        self.validation_losses_ = state["validation_losses"]

    # What the classifier and the regressor each define

    @abstractmethod
    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` after each round."""

    @abstractmethod
    def _weak_estimator(self) -> Any: ...

    @abstractmethod
    def _make_rule(self, task: Task) -> Rule: ...

    @abstractmethod
    def _metric(self, y: Any, predictions: Array, sample_weight: Any) -> float:
        """What `score` measures."""

    @abstractmethod
    def _replay(self, X: Any) -> Iterator[tuple[Array, float]]:
        """What `Rule.follow` needs of each stored round."""

    @abstractmethod
    def _read_known(self, y: Any, n_rows: int, sample_weight: Any) -> tuple[Array, Array]:
        """Targets and starting weights, for a model that is already fitted."""

    def _member_template(self) -> tuple[Learner, Array | None]:
        assert self._learner is not None
        return self._learner, getattr(self, "classes_", None)
