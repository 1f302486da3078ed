"""AdaBoost for regression."""

from typing import Any

from sklearn.base import BaseEstimator, RegressorMixin

from ..boosting.run import Recipe
from ..boosting.variants import R2_LOSSES, Variant
from ..model.median import MedianEnsemble
from ..ops._checks import check_choice
from .adaboost import AdaBoost
from .trees import RegressionTree


class AdaBoostRegressor(AdaBoost, RegressorMixin, BaseEstimator):
    """AdaBoost.R2, which predicts the alpha-weighted median of its learners.

    Parameters
    ----------
    estimator : regressor or None
        The weak learner; None is `RegressionTree(max_depth=3)`.
    n_estimators : int
        The most rounds.
    learning_rate : float
        Scales every round's alpha.
    loss : "linear", "square" or "exponential"
        What a residual costs, as a share of the largest.
    resample : "auto" or bool
        False fits each round to the weights; otherwise it is fitted to a roulette draw.
    n_iter_no_change : int or None
        Hold out `validation_fraction` of the rows, stop when so many rounds have not lowered the
        squared error on them, and keep the rounds up to the best.
    validation_fraction : float
        See `n_iter_no_change`.
    warm_start : bool
        Let `fit` add rounds to those already fitted.
    verbose : bool
        Show a progress bar.
    random_state : int, RandomState, Generator or None
        Seeds draws, held-out rows and learners.

    Examples
    --------
    >>> import numpy as np
    >>> from fastboost import AdaBoostRegressor
    >>> X = np.linspace(0, 6, 200)[:, None]
    >>> model = AdaBoostRegressor(random_state=0).fit(X, np.sin(X[:, 0]))
    >>> model.score(X, np.sin(X[:, 0])) > 0.95
    True
    """

    _fitted_class = MedianEnsemble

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

    def _recipe(self, seed: int) -> Recipe:
        return self._make_recipe(seed, self.loss)

    def _weak_estimator(self) -> Any:
        return RegressionTree() if self.estimator is None else self.estimator

    def _variant(self, algorithm: Any) -> Variant:
        check_choice(algorithm, "loss", R2_LOSSES)
        return R2_LOSSES[algorithm]
