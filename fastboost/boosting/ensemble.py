"""What the classifier and the regressor share: `fit`, from the input to the fitted attributes."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, is_classifier
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, get_tags

from .._state import State, require, stored_floats
from ..learners.foreign import ForeignCommittee, ForeignTrainer, native_learner, read_foreign_table
from ..learners.model import Learner, Model, Training
from ..learners.protocol import Task, Trainer
from ..learners.tables import Categories, Table
from ..ops import _checks as checks
from ..ops._runtime import Array
from .history import History
from .loop import Monitor, Policy, boost
from .monitors import Callbacks, EarlyStopping, progress_bar
from .rule import Round, Rule

# Takes further rounds, and returns the scores of all rounds so far.
Running = Callable[[History], Array]


class Ensemble(CallbackSupportMixin, MetaEstimatorMixin, Model, ABC):
    estimator: Any
    n_estimators: int
    learning_rate: float
    resample: bool | str
    n_iter_no_change: int | None
    validation_fraction: float
    warm_start: bool
    verbose: bool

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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Boost on a table. A row of weight 0 is left out."""
        with self._all_or_nothing(), progress_bar(self) if self.verbose else nullcontext():
            self._fit(X, y, sample_weight)
        return self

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

    @with_callbacks
    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        n_estimators = checks.as_count(self.n_estimators, "n_estimators", 1)
        earlier, training, held_out = self._begin(X, y, sample_weight, n_estimators)
        task = training.task(getattr(self, "classes_", None), self._seed)
        rule = self._make_rule(task)
        rule.prepare(lambda task: self._prepare(training.table, task))
        if earlier:
            self._resume(rule, training.table.values)
        rounds: list[Round] = []

        def history_so_far() -> History:
            history = History.of(rounds, rule.trainer)
            return earlier.followed_by(history) if earlier else history

        def reconstruct() -> State:
            so_far = copy.copy(self)
            so_far._conclude(history_so_far(), "n_estimators", training, held_out or training)
            return {name: value for name, value in vars(so_far).items() if name in self._FITTED}

        indices = range(earlier.n_rounds if earlier else 0, n_estimators)
        monitors = self._monitors(training, rule.trainer, earlier)
        early_stopping = held_out and self._early_stopping(held_out, rule.trainer, earlier)
        monitors += [early_stopping] if early_stopping else []
        metadata = {} if sample_weight is None else {"sample_weight": sample_weight}
        report = {"estimator": self, "X": X, "y": y, "metadata": metadata}
        context = self._init_callback_context(task_name="fit", max_subtasks=len(indices))
        context.call_on_fit_task_begin(**report)
        if getattr(self, "_skl_callbacks", None):
            monitors.append(Callbacks(context, **report, reconstruction_attributes=reconstruct))

        is_settled = (
            bool(earlier)
            and self.stop_reason_ in ("perfect", "target_error")
            and self._is_settled(training)
        )
        policy = self._policy(rule)
        reason = self.stop_reason_ if is_settled else boost(rule, policy, indices, monitors, rounds)

        history = history_so_far()
        del rule.trainer  # the prepared table is the largest thing in memory
        if early_stopping:
            history = history.first(early_stopping.best_length)
        self.validation_losses_ = np.array(early_stopping.losses if early_stopping else [])
        self._conclude(history, reason, training, held_out or training)
        self._warn_of_failure(training)
        context.call_on_fit_task_end(**report, reconstruction_attributes={})

    def _begin(
        self, X: Any, y: Any, sample_weight: Any, n_estimators: int
    ) -> tuple[History | None, Training, Training | None]:
        """Returns the rounds to build on, the rows to train on, and the rows held out."""
        resumes = self.warm_start and self.__sklearn_is_fitted__() and self._history.n_rounds > 0
        before = self._identity() if resumes else None
        self.__dict__.pop("estimators_", None)
        self._learner = native_learner(self._weak_estimator())
        self._variant = self._read_variant()
        class_weight = getattr(self, "class_weight", None)
        training = self._read_training(X, y, sample_weight, class_weight, reset=not resumes)
        if not resumes:
            self._seed, self.validation_losses_ = self._draw_seed(), np.zeros(0)
        elif before != self._identity():
            raise ValueError(
                "warm_start needs the same classes, variant and kind of learner as before"
            )
        elif n_estimators < self._history.n_rounds:
            raise ValueError(
                f"n_estimators={n_estimators} is below the {self._history.n_rounds} rounds that "
                "warm_start builds on"
            )
        return (self._history if resumes else None), *self._hold_out(training)

    def _identity(self) -> tuple[Any, ...]:
        return self._variant, type(self._learner), list(getattr(self, "classes_", ()))

    def _hold_out(self, training: Training) -> tuple[Training, Training | None]:
        if self.n_iter_no_change is None:
            return training, None
        from sklearn.model_selection import train_test_split  # slow to import, and seldom needed

        fraction = checks.as_real(self.validation_fraction, "validation_fraction", above=0.0)
        try:
            kept, held_out = train_test_split(
                np.arange(len(training.targets)),
                test_size=fraction,
                random_state=self._seed,
                stratify=training.targets if is_classifier(self) else None,
            )
        except ValueError as error:
            raise ValueError(
                f"validation_fraction={fraction} cannot be held out: {error}"
            ) from None
        return training.take(np.sort(kept)), training.take(np.sort(held_out))

    def _prepare(self, table: Table, task: Task) -> Trainer:
        if self._learner is None:
            return ForeignTrainer(self._weak_estimator(), table.values, task)
        if is_classifier(self._learner) != is_classifier(self):
            kind = "classifier" if is_classifier(self) else "regressor"
            raise ValueError(f"estimator must be a {kind}, and {self.estimator!r} is not")
        if getattr(self._learner, "random_state", None) is not None:
            task = task._replace(seed=self._learner._draw_seed())
        return self._learner._prepare(table, task)

    def _resamples(self, trainer: Trainer, by_default: bool) -> bool:
        if not isinstance(self.resample, bool | np.bool_):
            checks.check_choice(self.resample, "resample, unless True or False,", ["auto"])
            return by_default or not trainer.takes_weights
        if not (self.resample or trainer.takes_weights):
            raise ValueError(
                f"resample=False needs sample_weight, which {self.estimator!r} does not take"
            )
        return bool(self.resample)

    def _early_stopping(
        self, held_out: Training, trainer: Trainer, earlier: History | None
    ) -> EarlyStopping:
        patience = checks.as_count(self.n_iter_no_change, "n_iter_no_change", 1)
        losses = [np.inf] * (earlier.n_rounds if earlier else 0)
        if earlier:
            known = self.validation_losses_[: earlier.n_rounds - 1].tolist()
            losses[: len(known)] = known
            losses[-1] = self._loss(self._scores(held_out.table.values), held_out)
        return EarlyStopping(
            self._tracker(self._loss, held_out, trainer, earlier), patience, losses
        )

    def _tracker(
        self,
        measure: Callable[[Array, Training], float],
        rows: Training,
        trainer: Trainer,
        earlier: History | None,
    ) -> Callable[[Round], float]:
        running = self._running(rows.table.values)
        if earlier:
            running(earlier)
        return lambda kept: measure(running(History.of([kept], trainer)), rows)

    def _conclude(
        self, history: History, reason: str, training: Training, judges: Training
    ) -> None:
        self.stop_reason_ = reason
        self._set_history(history)
        self._base = self._prior(training) * (history.n_rounds == 0)

    def _set_history(self, history: History) -> None:
        self._history, self._committee = history, history.committee

    def _warn_of_failure(self, training: Training) -> None:
        n_rounds, message = self._history.n_rounds, None
        if self.stop_reason_ == "diverged":
            message = f"boosting diverged after {n_rounds} rounds and stopped; lower learning_rate"
        elif n_rounds == 0:
            message = (
                "the first weak learner did no better than chance, so the model predicts the prior"
            )
        elif self.learning_rate > 1 and self._is_worse_than_prior(training):
            message = "boosting diverged, and does worse than the prior; lower learning_rate"
        if message:
            warnings.warn(message, ConvergenceWarning, stacklevel=5)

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
        n_classes = len(getattr(self, "classes_", ()))
        n_columns = n_classes if n_classes > 2 else 1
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
    def _read_variant(self) -> str: ...

    @abstractmethod
    def _make_rule(self, task: Task) -> Rule: ...

    @abstractmethod
    def _policy(self, rule: Rule) -> Policy: ...

    @abstractmethod
    def _prior(self, training: Training) -> Array:
        """The scores of a model without rounds."""

    @abstractmethod
    def _running(self, X: Any) -> Running: ...

    @abstractmethod
    def _loss(self, scores: Array, rows: Training) -> float: ...

    @abstractmethod
    def _metric(self, y: Any, predictions: Array, sample_weight: Any) -> float:
        """What `score` measures."""

    @abstractmethod
    def _replay(self, X: Any) -> Iterator[tuple[Array, float]]:
        """What `Rule.follow` needs of each stored round."""

    @abstractmethod
    def _read_known(self, y: Any, n_rows: int, sample_weight: Any) -> tuple[Array, Array]:
        """Targets and starting weights, for a model that is already fitted."""

    def _monitors(
        self, training: Training, trainer: Trainer, earlier: History | None
    ) -> list[Monitor]:
        return []

    def _is_settled(self, training: Training) -> bool:
        """Whether the rounds so far already meet, on these rows, the goal that stopped them."""
        return self._loss(self._scores(training.table.values), training) == 0

    def _is_worse_than_prior(self, training: Training) -> bool:
        return False

    def _resume(self, rule: Rule, X: Any) -> None:
        for scores, alpha in self._replay(X):
            rule.follow(scores, alpha)
        rule.reach = float(self._history.reaches.sum())

    def _member_template(self) -> tuple[Learner, Array | None]:
        assert self._learner is not None
        return self._learner, getattr(self, "classes_", None)
