"""AdaBoost for regression."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
lazy from sklearn.metrics import r2_score

from ..data.tables import take_rows
from ..data.targets import read_targets
from ..learners.model import Training
from ..learners.protocol import Task
from ..learners.tree import RegressionTree
from ..ops import _checks as checks
from ..ops._runtime import Array
from ..ops.median import weighted_medians
from .booster import Booster, Running
from .history import History
from .loop import Policy
from .r2 import LOSSES, R2
from .rule import Rule

_BLOCK_CELLS = 2**20


class AdaBoostRegressor(RegressorMixin, Booster):
    """AdaBoost.R2, which predicts the alpha-weighted median of its learners.

    Parameters
    ----------
    estimator : regressor or None
        The weak learner; None is `RegressionTree(max_depth=3)`.
    loss : "linear", "square" or "exponential"
        What a residual costs, as a share of the largest.
    resample : "auto" or bool
        False fits each round to the weights; otherwise it is fitted to a roulette draw.

    The other parameters and the attributes are those of `AdaBoostClassifier`. Early stopping
    watches the mean squared error.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        loss: str = "linear",
        resample: bool | str = "auto",
        n_iter_no_change: int | None = None,
        validation_fraction: float = 0.1,
        warm_start: bool = False,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.loss = loss
        self.resample = resample
        self.n_iter_no_change = n_iter_no_change
        self.validation_fraction = validation_fraction
        self.warm_start = warm_start
        self.verbose = verbose
        self.random_state = random_state

    def predict(self, X: Any) -> Array:
        """The weighted median of the learners' predictions."""
        return self._respond(self._scores(self._read(X)), "value")

    def staged_predict(self, X: Any) -> Iterator[Array]:
        values = self._read(X)
        outputs, alphas = self._committee.outputs(values), self._history.alphas
        for n_rounds in range(1, len(alphas) + 1):
            yield weighted_medians(outputs, alphas[:n_rounds])

    def _scores(self, X: Any) -> Array:
        n_rows, alphas = X.shape[0], self._history.alphas
        medians = np.full(n_rows, self._base[0])
        height = max(256, _BLOCK_CELLS // max(1, len(alphas)))
        for start in range(0, n_rows if len(alphas) else 0, height):
            rows = slice(start, start + height)
            medians[rows] = weighted_medians(self._committee.outputs(take_rows(X, rows)), alphas)
        return medians[:, None]

    def _replay(self, X: Any) -> Iterator[tuple[Array, float]]:
        for index, alpha in enumerate(self._history.alphas):
            yield self._committee.part(index, index + 1).outputs(X)[:, 0], alpha

    def _weak_estimator(self) -> Any:
        return RegressionTree() if self.estimator is None else self.estimator

    def _read_variant(self) -> str:
        checks.check_choice(self.loss, "loss", LOSSES)
        return self.loss

    def _make_rule(self, task: Task) -> Rule:
        return R2(
            task, checks.as_real(self.learning_rate, "learning_rate", above=0.0), self._variant
        )

    def _policy(self, rule: Rule) -> Policy:
        return Policy(self._resamples(rule.trainer, by_default=True), 0, rule.chance, self._seed)

    def _resume(self, rule: Rule, X: Any) -> None:
        for predictions, alpha in self._replay(X):
            rule.follow(predictions, alpha)

    def _is_settled(self, training: Training) -> bool:
        return self._loss(self._scores(training.table.values), training) == 0

    def _running(self, X: Any) -> Running:
        outputs, alphas = [], []

        def add(rounds: History) -> Array:
            outputs.append(rounds.committee.outputs(X))
            alphas.append(rounds.alphas)
            outputs[:] = [np.hstack(outputs)]
            return weighted_medians(outputs[0], np.concatenate(alphas))[:, None]

        return add

    def _loss(self, scores: Array, rows: Training) -> float:
        return float((rows.weights * (scores[:, 0] - rows.targets) ** 2).sum())

    def _metric(self, y: Any, predictions: Array, sample_weight: Any) -> float:
        return r2_score(y, predictions, sample_weight=sample_weight)

    def _prior(self, training: Training) -> Array:
        return np.array([np.average(training.targets, weights=training.weights)])

    def _read_known(self, y: Any, n_rows: int, sample_weight: Any) -> tuple[Array, Array]:
        return read_targets(y, n_rows, False), checks.as_weights(
            sample_weight, "sample_weight", n_rows
        )
