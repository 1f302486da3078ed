"""AdaBoost for two or more classes."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from .._state import State, require
from ..data.targets import accuracy, read_targets, weigh_classes
from ..learners.model import Classifier, Learner, Training, find_feature
from ..learners.protocol import Surface, Task, log_share_votes
from ..learners.tree import BaseTree, DecisionStump, RegressionTree
from ..ops import _checks as checks
from ..ops._runtime import Array
from ..ops.probabilities import fit_temperature, least_log_loss, log_softmax, softmax
from ..ops.reweighting import index_type
from ..ops.trees.nodes import majorities
from . import explain
from .booster import Booster, Running
from .gentle import Gentle, GentleAgainstRest
from .history import History
from .logit import Logit
from .loop import Monitor, Policy
from .rule import Rule
from .samme import Discrete, Real

_WORSE_THAN_PRIOR = "boosting diverged, and does worse than the prior; lower learning_rate"

# For two classes, and for more.
_RULES: dict[str, tuple[type[Rule], type[Rule]]] = {
    "SAMME": (Discrete, Discrete),
    "SAMME.R": (Real, Real),
    "gentle": (Gentle, GentleAgainstRest),
    "logit": (Logit, Logit),
}


class AdaBoostClassifier(Classifier, Booster):
    """AdaBoost over stumps, trees, perceptrons, smooth SVMs or any scikit-learn classifier.

    Parameters
    ----------
    estimator : classifier or None
        The weak learner; None is `DecisionStump()`. scikit-learn's `DecisionTreeClassifier` runs
        on fastboost's kernels if only its depth, leaf sizes and `random_state` are set.
    n_estimators : int
        The most rounds.
    learning_rate : float
        Scales every round's votes.
    algorithm : "SAMME", "SAMME.R", "gentle" or "logit"
        "SAMME.R" needs class probabilities; the last two need a stump or tree.
    resample : "auto" or bool
        True fits each round to a roulette draw, False to the weights, and "auto" to the weights
        if the learner takes them.
    max_error : "auto" or float
        A round's error must be below this and below chance. "auto" is chance for trees, and 0.98
        of chance for other learners.
    max_redraws : int
        How often a failed round is drawn again before boosting ends. Trees redraw only under
        `resample=True`, and nothing does under `resample=False`.
    target_error : float or None
        Stop once the ensemble's training error is at most this.
    class_weight : dict, "balanced" or None
        Multiplies the starting weights.
    n_iter_no_change : int or None
        Hold out `validation_fraction` of the rows, stop when so many rounds have not lowered the
        log loss on them, and keep the rounds up to the best.
    warm_start : bool
        Let `fit` add rounds to those already fitted.
    verbose : bool
        Show a progress bar.
    random_state : int, RandomState, Generator or None
        Seeds draws, held-out rows and learners.
    min_weight_fraction_leaf : float
        For learners with leaves, the least share of a round's weight in one. Under extreme class
        weights, it keeps a tree from fencing off a few nearly weightless rows.

    Attributes
    ----------
    estimators_, estimator_weights_, estimator_errors_, normalizers_
        The learner, alpha, weighted error and Z of each round kept.
    stop_reason_ : str
        "n_estimators", "perfect", "target_error", "max_error", "diverged", "early_stopping" or
        "callback".
    temperature_ : float
        Probabilities are softmax(2 * temperature_ * votes).
    validation_losses_ : array
        The held-out log loss after each round tried.
    classes_, feature_importances_, n_features_in_, feature_names_in_
    """

    temperature_: float
    _FITTED: ClassVar = Booster._FITTED | {"temperature_"}

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        algorithm: str = "SAMME",
        resample: bool | str = "auto",
        max_error: float | str = "auto",
        max_redraws: int = 100,
        target_error: float | None = None,
        class_weight: Any = None,
        n_iter_no_change: int | None = None,
        validation_fraction: float = 0.1,
        warm_start: bool = False,
        verbose: bool = False,
        random_state: Any = None,
        min_weight_fraction_leaf: float = 0.0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.algorithm = algorithm
        self.resample = resample
        self.max_error = max_error
        self.max_redraws = max_redraws
        self.target_error = target_error
        self.class_weight = class_weight
        self.n_iter_no_change = n_iter_no_change
        self.validation_fraction = validation_fraction
        self.warm_start = warm_start
        self.verbose = verbose
        self.random_state = random_state
        self.min_weight_fraction_leaf = min_weight_fraction_leaf

    def decision_function(self, X: Any) -> Array:
        """The second class's lead in votes; for more than two classes, each one's centred votes."""
        return self._respond(self._scores(self._read(X)), "decision")

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities, in the order of `classes_`."""
        return self._respond(self._scores(self._read(X)), "proba")

    def predict_log_proba(self, X: Any) -> Array:
        """Logarithms of the probabilities, finite even where those underflow."""
        return self._respond(self._scores(self._read(X)), "log_proba")

    def staged_predict(self, X: Any) -> Iterator[Array]:
        return (self.classes_.take(indices) for indices in self._staged(X, "class"))

    def staged_decision_function(self, X: Any) -> Iterator[Array]:
        return self._staged(X, "decision")

    def staged_predict_proba(self, X: Any) -> Iterator[Array]:
        return self._staged(X, "proba")

    def staged_predict_log_proba(self, X: Any) -> Iterator[Array]:
        return self._staged(X, "log_proba")

    def margins(self, X: Any, y: Any) -> Array:
        """The lead of each row's class over the best other, as a share of the greatest possible.

        Margins lie between -1 and 1, and are negative for mistakes.
        """
        scores = self._scores(self._read(X))
        own = (np.arange(len(scores)), self._encode(y, len(scores)))
        if scores.shape[1] == 1:
            leads = np.where(own[1], scores[:, 0], -scores[:, 0])
        else:
            leads, scores[own] = scores[own], -np.inf
            leads -= scores.max(axis=1)
        reach = self._history.total_reach or np.abs(leads).max() or 1.0
        return np.clip(leads / reach, -1.0, 1.0)

    def contributions(self, X: Any) -> Array:
        """For stumps, each feature's part of `decision_function`: [row, feature(, class)].

        They sum over features to the score. Any constant part is shared evenly.
        """
        return explain.contributions(self._fitted_history.committee, self._read(X), self._base)

    def rules(self) -> str:
        """For stumps, every round's rule and votes as text, one per line."""
        history = self._fitted_history
        names = getattr(self, "feature_names_in_", None)
        return explain.rules(history, names, self._categories, self.classes_)

    def step_function(self, feature: int | str) -> explain.StepFunction:
        """For stumps, one feature's contribution as a function of its value."""
        committee, index = self._fitted_history.committee, find_feature(self, feature)
        known = self._categories.get(index)
        return explain.step_function(committee, index, self.n_features_in_, known, self._base)

    def _staged(self, X: Any, response: str) -> Iterator[Array]:
        for scores, _ in self._replay(self._read(X)):
            answer = self._respond(scores, response)
            yield answer.copy() if answer.base is scores else answer

    def _replay(self, X: Any) -> Iterator[tuple[Array, float]]:
        history, scores = self._history, self._starting_scores(X)
        stages = history.committee.add_in_stages(X, scores, history.members_per_round)
        for _, alpha in zip(stages, history.alphas, strict=True):
            yield scores, alpha

    def _starting_scores(self, X: Any) -> Array:
        return np.zeros((X.shape[0], self._n_columns))

    def _scores(self, X: Any) -> Array:
        scores = self._starting_scores(X)
        self._committee.add_votes(X, scores)
        return scores if self._history.n_rounds else scores + self._base

    def _respond(self, scores: Array, response: str) -> Array:
        n_classes, reach = len(self.classes_), self._history.total_reach
        if response == "class":
            return self._choose(scores, reach)
        if response == "decision":
            return scores - scores.mean(axis=1, keepdims=True) if n_classes > 2 else scores[:, 0]
        if n_classes == 1:
            return np.full((len(scores), 1), float(response == "proba"))
        if n_classes == 2 and (doubt := self._doubt(reach)):
            scores = scores * (np.abs(scores) > doubt)
        return (softmax if response == "proba" else log_softmax)(scores, self.temperature_)

    def _choose(self, scores: Array, reach: float) -> Array:
        doubt = self._doubt(reach)
        if scores.shape[1] == 1:
            return (scores[:, 0] > doubt).view(np.uint8)
        return majorities(scores) if doubt else scores.argmax(axis=1)

    def _doubt(self, reach: float) -> float:
        """A lead up to this is a tie."""
        return _RULES[self._variant][0].tie * reach

    def _surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        return self._committee.surface(at, features, xs) if self._history.n_rounds else None

    def _weak_estimator(self) -> Any:
        estimator = DecisionStump() if self.estimator is None else self.estimator
        if self.min_weight_fraction_leaf and hasattr(estimator, "min_weight_fraction_leaf"):
            return clone(estimator).set_params(
                min_weight_fraction_leaf=self.min_weight_fraction_leaf
            )
        return estimator

    def _read_variant(self) -> str:
        checks.check_choice(self.algorithm, "algorithm", _RULES)
        checks.as_real(self.min_weight_fraction_leaf, "min_weight_fraction_leaf", at_least=0.0)
        is_gini_tree = isinstance(self._learner, BaseTree) and self._learner.criterion != "error"
        if self.algorithm in ("gentle", "logit") and not is_gini_tree:
            raise ValueError(
                f"algorithm={self.algorithm!r} fits by least squares, so it needs a DecisionStump "
                f"or DecisionTree with criterion='gini', not {self.estimator!r}"
            )
        return self.algorithm

    def _make_rule(self, task: Task) -> Rule:
        rate = checks.as_real(self.learning_rate, "learning_rate", above=0.0)
        return _RULES[self._variant][task.n_classes > 2](task, rate)

    def _policy(self, rule: Rule) -> Policy:
        trainer = rule.trainer
        resamples = self._resamples(trainer, by_default=False)
        if isinstance(self.max_error, str):
            checks.check_choice(self.max_error, "max_error, unless a number,", ["auto"])
            max_error = rule.chance * (1.0 if trainer.is_tree else 0.98)
        else:
            max_error = min(checks.as_real(self.max_error, "max_error", above=0.0), rule.chance)
        redraws = resamples or (isinstance(self.resample, str) and not trainer.is_tree)
        max_redraws = checks.as_count(self.max_redraws, "max_redraws")
        return Policy(resamples, max_redraws * redraws, max_error, self._seed)

    def _monitors(self, training: Training, rule: Rule, earlier: History | None) -> list[Monitor]:
        if self.target_error is None:
            return []
        target = self._target()

        def error(scores: Array, rows: Training) -> float:
            return self._error(scores, rows, rule.reach)

        if (scores := rule.scores) is not None:
            return [lambda _: "target_error" if error(scores, training) <= target else None]
        error_after = self._tracker(error, training, rule.trainer, earlier)
        return [lambda kept: "target_error" if error_after(kept) <= target else None]

    def _target(self) -> float:
        return checks.as_real(self.target_error, "target_error", at_least=0.0) * (1 + 1e-12)

    def _is_settled(self, training: Training) -> bool:
        error = self._fitted_error(training)
        if self.stop_reason_ == "perfect":
            return error == 0
        return self.target_error is not None and error <= self._target()

    def _resume(self, rule: Rule, X: Any) -> None:
        rule.follow(self._scores(X), 0.0)  # the weights depend only on the sum of the votes

    def _running(self, X: Any) -> Running:
        scores = self._starting_scores(X)

        def add(rounds: History) -> Array:
            rounds.committee.add_votes(X, scores)
            return scores

        return add

    def _loss(self, scores: Array, rows: Training) -> float:
        """Early stopping watches this, because the error itself can stay flat for many rounds."""
        return least_log_loss(scores, rows.targets, rows.weights, rows.total_weight)

    def _error(self, scores: Array, rows: Training, reach: float) -> float:
        return float(rows.weights[self._choose(scores, reach) != rows.targets].sum())

    def _fitted_error(self, rows: Training) -> float:
        return self._error(self._scores(rows.table.values), rows, self._history.total_reach)

    def _metric(self, y: Any, predictions: Array, sample_weight: Any) -> float:
        return accuracy(y, predictions, sample_weight)

    def _prior(self, training: Training) -> Array:
        shares = np.bincount(training.targets, training.weights, max(2, len(self.classes_)))
        return log_share_votes(shares[None], 1e-300, 1.0)[0]

    def _calibrate(
        self, training: Training, held_out: Training | None, known: Array | None
    ) -> None:
        self.temperature_, judges = 1.0, held_out or training
        if self._history.n_rounds:
            scores = self._scores(judges.table.values) if held_out or known is None else known
            self.temperature_ = fit_temperature(
                scores, judges.targets, judges.weights, judges.total_weight
            )

    def _find_trouble(self, training: Training) -> str | None:
        trouble = super()._find_trouble(training)
        if trouble or self.learning_rate <= 1:
            return trouble
        prior_error = 1 - np.bincount(training.targets, training.weights).max()
        is_worse = self._fitted_error(training) > prior_error + 1e-9
        return _WORSE_THAN_PRIOR if is_worse else None

    def _encode(self, y: Any, n_rows: int) -> Array:
        y = read_targets(y, n_rows, True)
        is_known = np.isin(y, self.classes_)
        if not is_known.all():
            raise ValueError(
                f"y contains the label {y[~is_known].tolist()[0]!r}, which fit never saw"
            )
        return np.searchsorted(self.classes_, y).astype(index_type(len(self.classes_)))

    def _read_known(self, y: Any, n_rows: int, sample_weight: Any) -> tuple[Array, Array]:
        y, labels = read_targets(y, n_rows, True), np.zeros(n_rows, index_type(len(self.classes_)))
        weights = checks.as_weights(sample_weight, "sample_weight", n_rows)
        weights = weigh_classes(y, weights, self.class_weight)
        rows = np.flatnonzero(weights)  # fit never saw the labels of the others
        labels[rows] = self._encode(y[rows], len(rows))
        return labels, weights

    def _member_template(self) -> tuple[Learner, Array | None]:
        learner, classes = super()._member_template()
        if self._variant == "logit" and isinstance(learner, BaseTree):
            names = RegressionTree().get_params()
            return RegressionTree(**{name: getattr(learner, name) for name in names}), None
        return learner, classes if self._history.members_per_round == 1 else np.array([False, True])

    def _fitted_state(self) -> State:
        return {**super()._fitted_state(), "temperature": self.temperature_}

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self.temperature_ = float(state["temperature"])
        require(0 < self.temperature_ <= 1 and self._variant in _RULES, "temperature or variant")
