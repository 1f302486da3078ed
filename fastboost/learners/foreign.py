"""The adapter that boosts any scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils.validation import check_array, has_fit_parameter
lazy from sklearn import tree

from .._state import State
from ..data.tables import Table, is_frame, take_rows
from ..ops._runtime import Array
from ..ops.reweighting import index_type
from .model import Learner
from .protocol import Committee, Member, Task, Trainer, Weak, class_votes, log_share_votes
from .tree import DecisionTree, RegressionTree

_LISTS = ("estimators", "alphas", "asked_for")


def read_foreign_table(X: Any) -> Table:
    """Frames and values are left for the estimator itself to judge."""
    if not is_frame(X):
        X = check_array(X, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False)
    return Table(X, {}, range(X.shape[1]))


def native_learner(estimator: Any) -> Learner | None:
    """The learner of ours that honours all of an estimator's settings, if there is one."""
    if isinstance(estimator, Learner):
        is_own = type(estimator).fit is Learner.fit  # a subclass's own fit must be called
        return type(estimator)(**estimator.get_params(deep=False)) if is_own else None
    twins = {tree.DecisionTreeClassifier: DecisionTree, tree.DecisionTreeRegressor: RegressionTree}
    if type(estimator) not in twins:
        return None
    settings = vars(estimator)
    # A seed only breaks ties between equally good splits, and ours have a fixed order.
    free = ("max_depth", "min_samples_leaf", "min_weight_fraction_leaf", "random_state")
    defaults = {k: v for k, v in vars(type(estimator)()).items() if k not in free}
    if any(np.ndim(settings[name]) or settings[name] != value for name, value in defaults.items()):
        return None
    if not isinstance(estimator.min_samples_leaf, int | np.integer):
        return None
    return twins[type(estimator)](**{name: settings[name] for name in free[:-1]})


class ForeignTrainer(Trainer):
    """Fits a clone in each round. With shares or values, every row is a leaf of its own."""

    predicts_slowly = True

    def __init__(self, estimator: Any, X: Any, task: Task) -> None:
        super().__init__(task)
        name = type(estimator).__name__
        is_right_kind = is_regressor if task.classes is None else is_classifier
        if not (hasattr(estimator, "__sklearn_tags__") and is_right_kind(estimator)):
            kind = "regressor" if task.classes is None else "classifier"
            raise ValueError(f"estimator must be a {kind}, and {name} is not")
        if task.output == "shares" and not hasattr(estimator, "predict_proba"):
            raise ValueError(f"algorithm='SAMME.R' needs predict_proba, which {name} lacks")
        self.takes_weights = has_fit_parameter(estimator, "sample_weight")
        self.is_tree = isinstance(estimator, tree.BaseDecisionTree)
        self._estimator, self._X = estimator, X
        settings = sorted(estimator.get_params().items())
        self._seeds = [pair for pair in settings if pair[0].rpartition("__")[2] == "random_state"]
        self._y = task.targets if task.classes is None else task.classes[task.targets]

    def fit(self, weights: Array, round_index: int, factors: Array | None = None) -> Weak:
        scaled = weights * self.task.total_weight
        return self._judge(self._clone(round_index).fit(self._X, self._y, sample_weight=scaled))

    def fit_draw(self, rows: Array, round_index: int) -> Weak:
        return self._judge(self._clone(round_index).fit(take_rows(self._X, rows), self._y[rows]))

    def assemble(self, members: Sequence[Member]) -> ForeignCommittee:
        return ForeignCommittee(
            [member.model for member in members],
            [member.alpha for member in members],
            ["class" if member.decisive else self.task.output for member in members],
            self.task.classes,
            self.task.half_row,
        )

    def _clone(self, round_index: int) -> Any:
        """A copy whose unset seeds come from the ensemble's, and differ between rounds."""
        names = [name for name, value in self._seeds if value is None or round_index]
        if not names:
            return clone(self._estimator)
        rng = np.random.default_rng((self.task.seed, round_index, 1))
        return clone(self._estimator).set_params(
            **{name: int(rng.integers(2**31)) for name in names}
        )

    def _judge(self, estimator: Any) -> Weak:
        answers, n_rows = (
            _ask(estimator, self._X, self.task.output, self.task.classes),
            len(self._y),
        )
        if self.task.output == "class":
            n_classes = self.task.n_classes
            return Weak(estimator, answers.astype(index_type(n_classes)), np.eye(n_classes))
        return Weak(estimator, np.arange(n_rows, dtype=index_type(n_rows)), answers)


@dataclass(frozen=True, eq=False)
class ForeignCommittee(Committee):
    kind = "foreign"

    estimators: list[Any]
    alphas: list[float]
    asked_for: list[str]  # each one's "class", "shares" or "value"
    classes: Any
    smoothing: float

    def __len__(self) -> int:
        return len(self.estimators)

    def part(self, start: int, stop: int) -> Self:
        return replace(self, **{name: getattr(self, name)[start:stop] for name in _LISTS})

    def followed_by(self, other: Self) -> Self:
        return replace(
            self, **{name: getattr(self, name) + getattr(other, name) for name in _LISTS}
        )

    def add_votes(self, X: Any, scores: Array) -> None:
        for estimator, alpha, output in zip(
            self.estimators, self.alphas, self.asked_for, strict=True
        ):
            answers = _ask(estimator, X, output, self.classes)
            if output == "class":
                scores += class_votes(answers, alpha, max(2, len(self.classes)))
            else:
                scores += log_share_votes(answers, self.smoothing, alpha)

    def outputs(self, X: Any) -> Array:
        answers = [_ask(estimator, X, "value", None) for estimator in self.estimators]
        return np.hstack([np.zeros((X.shape[0], 0)), *answers])

    def importances(self, n_features: int, weights: Array) -> Array:
        each = [estimator.feature_importances_ for estimator in self.estimators]
        return weights @ np.reshape(each, (len(self), n_features))

    def state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: State, n_features: int, n_columns: int) -> Self:
        return cls(**{name: value for name, value in state.items() if name != "kind"})


def _ask(estimator: Any, X: Any, output: str, classes: Any) -> Array:
    """An estimator's class indices [row], shares [row, class] or values [row, 1]."""
    if output == "class":
        labels = np.ravel(estimator.predict(X))
        indices = np.searchsorted(classes, labels)
        if len(labels) != X.shape[0] or (classes.take(indices, mode="clip") != labels).any():
            raise ValueError(
                f"{type(estimator).__name__} did not predict one of y's classes per row"
            )
        return indices
    if output == "value":
        answers = np.asarray(estimator.predict(X), np.float64).reshape(X.shape[0], 1)
    else:
        answers = np.zeros((X.shape[0], max(2, len(classes))))
        answers[:, np.searchsorted(classes, estimator.classes_)] = estimator.predict_proba(X)
    if not np.isfinite(answers).all():
        raise ValueError(f"{type(estimator).__name__} predicted NaN or infinity")
    return answers
