"""Running a fit: from the input and the parameters to the round loop, and on to a fitted model."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.model_selection import train_test_split

from .._state import State
from ..data.tables import Table
from ..learners.foreign import ForeignTrainer, native_learner
from ..learners.model import Training
from ..learners.protocol import Task, Trainer
from ..ops import _checks as checks
from ..ops._runtime import Array
from .ensemble import Ensemble
from .history import History
from .loop import Monitor, Policy, boost
from .monitors import Callbacks, EarlyStopping, progress_bar
from .rule import Round, Rule

_DIVERGED = "boosting diverged after {} rounds and stopped; lower learning_rate"
_NO_ROUNDS = "the first weak learner did no better than chance, so the model predicts the prior"

# Takes further rounds, and returns the scores of all rounds so far.
type Running = Callable[[History], Array]


class Booster(CallbackSupportMixin, Ensemble):
    n_estimators: int
    learning_rate: float
    resample: bool | str
    n_iter_no_change: int | None
    validation_fraction: float
    warm_start: bool
    verbose: bool

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Boost on a table. A row of weight 0 is left out, and `params` are routed to callbacks."""
        with self._all_or_nothing():
            self._fit(X, y, sample_weight, params)
        return self

    @with_callbacks
    def _fit(self, X: Any, y: Any, sample_weight: Any, params: dict[str, Any]) -> None:
        n_estimators = checks.as_count(self.n_estimators, "n_estimators", 1)
        earlier, training, held_out = self._begin(X, y, sample_weight, n_estimators)
        rule = self._start_rule(training, earlier)
        rounds: list[Round] = []

        def history_so_far() -> History:
            history = History.of(rounds, rule.trainer)
            return earlier.followed_by(history) if earlier else history

        def reconstruct() -> State:
            so_far = copy.copy(self)
            so_far._conclude(history_so_far(), "n_estimators", training)
            so_far._calibrate(training, held_out, rule.scores)
            return {name: value for name, value in vars(so_far).items() if name in self._FITTED}

        indices = range(earlier.n_rounds if earlier else 0, n_estimators)
        policy, monitors = self._policy(rule), self._monitors(training, rule, earlier)
        early_stopping = held_out and self._early_stopping(held_out, rule.trainer, earlier)
        monitors += [early_stopping] if early_stopping else []
        callbacks = Callbacks(self, X, y, sample_weight, params, len(indices), reconstruct)
        monitors += [callbacks] if callbacks.are_set else []

        had_arrived = earlier and self.stop_reason_ in ("perfect", "target_error")
        is_settled = had_arrived and self._is_settled(training)
        with (
            progress_bar(type(self).__name__, len(indices))
            if self.verbose
            else nullcontext() as bar
        ):
            monitors += [bar] if bar else []
            reason = (
                self.stop_reason_ if is_settled else boost(rule, policy, indices, monitors, rounds)
            )

        history = history_so_far()
        del rule.trainer  # the prepared table is the largest thing in memory
        if early_stopping:
            history = history.first(early_stopping.best_length)
        self.validation_losses_ = np.array(early_stopping.losses if early_stopping else [])
        self._conclude(history, reason, training)
        self._calibrate(training, held_out, rule.scores)
        if trouble := self._find_trouble(training):
            warnings.warn(trouble, ConvergenceWarning, stacklevel=4)
        callbacks.finish()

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

    def _start_rule(self, training: Training, earlier: History | None) -> Rule:
        rule = self._make_rule(training.task(getattr(self, "classes_", None), self._seed))
        rule.prepare(lambda task: self._prepare(training.table, task))
        if rule.trainer.predicts_slowly or getattr(self, "target_error", None) is not None:
            rule.keep_scores()
        if earlier:
            self._resume(rule, training.table.values)
            rule.reach = earlier.total_reach
        return rule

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

    def _conclude(self, history: History, reason: str, training: Training) -> None:
        self.stop_reason_ = reason
        self._set_history(history)
        self._base = np.zeros(self._n_columns) if history.n_rounds else self._prior(training)

    def _find_trouble(self, training: Training) -> str | None:
        """A warning, if boosting has failed."""
        if self.stop_reason_ == "diverged":
            return _DIVERGED.format(self._history.n_rounds)
        return None if self._history.n_rounds else _NO_ROUNDS

    # What the classifier and the regressor each define

    @abstractmethod
    def _read_variant(self) -> str: ...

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
    def _resume(self, rule: Rule, X: Any) -> None:
        """Bring the rule's weights to where the stored rounds left them."""

    @abstractmethod
    def _is_settled(self, training: Training) -> bool:
        """Whether the rounds so far already meet, on these rows, the goal that stopped them."""

    # What only the classifier has

    def _monitors(self, training: Training, rule: Rule, earlier: History | None) -> list[Monitor]:
        return []

    def _calibrate(
        self, training: Training, held_out: Training | None, known: Array | None
    ) -> None:
        """Fit the probabilities. `known` has the training rows' scores, if the rule kept them."""
