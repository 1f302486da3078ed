"""AdaBoost for regression."""

from typing import Any

from sklearn.base import BaseEstimator, RegressorMixin

from ..boosting.run import Recipe
from ..boosting.variants import R2_LOSSES, Gradient, Variant
from ..model.median import MedianEnsemble
from ..ops._checks import as_real, check_choice
from .adaboost import AdaBoost
from .trees import RegressionTree


class AdaBoostRegressor(AdaBoost, RegressorMixin, BaseEstimator):
    """Boosting for regression: AdaBoost.R2, least squares, or a quantile.

    Parameters
    ----------
    estimator : regressor or None
        The weak learner; None is `RegressionTree(max_depth=3)`.
    n_estimators : int
        The most rounds.
    learning_rate : float
        Scales every round's alpha, or its values. About 0.1 suits least squares and quantiles.
    loss : "linear", "square" or "exponential"
        Under R2, what a residual costs, as a share of the largest.
    resample : "auto" or bool
        True fits each round to a roulette draw, and False to the weights. "auto" draws under R2,
        and for a learner that takes no weights.
    n_iter_no_change : int or None
        Stop when so many rounds have not improved `scoring`, and keep the rounds up to the best.
    validation_fraction : float
        The share of the rows that is then held out, unless `fit` gets `X_val`.
    warm_start : bool
        Let `fit` add rounds to those already fitted.
    verbose : bool
        Show a progress bar.
    random_state : int, RandomState, Generator or None
        Seeds draws, held-out rows and learners.
    algorithm : "R2", "least_squares" or "quantile"
        R2 reweights the rows, and predicts the alpha-weighted median of its learners. The others
        fit each round to what is left of the targets, and are usually far more accurate.
    quantile : float
        Between 0 and 1: the share of the targets that "quantile" aims to lie above.
    scoring : "loss", str, callable or None
        What the validation rows measure. "loss" is the squared error or pinball loss. Otherwise
        it is any scikit-learn scorer or its name, and None is `score`.
    subsample : float
        The share of the rows that each round is fitted to, chosen afresh.
    l2_regularization : float
        So many rows' worth of weight is added to each leaf's, to shrink its value. Not for R2.

    Examples
    --------
    >>> import numpy as np
    >>> from fastboost import AdaBoostRegressor
    >>> X = np.linspace(0, 6, 200)[:, None]
    >>> model = AdaBoostRegressor(algorithm="least_squares").fit(X, np.sin(X[:, 0]))
    >>> model.score(X, np.sin(X[:, 0])) > 0.99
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
        algorithm: str = "R2",
        quantile: float = 0.5,
        scoring: Any = "loss",
        subsample: float = 1.0,
        l2_regularization: float = 0.0,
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
        self.algorithm = algorithm
        self.quantile = quantile
        self.scoring = scoring
        self.subsample = subsample
        self.l2_regularization = l2_regularization

    def _recipe(self, seed: int) -> Recipe:
        check_choice(self.algorithm, "algorithm", ("R2", "least_squares", "quantile"))
        check_choice(self.loss, "loss", R2_LOSSES)
        if as_real(self.quantile, "quantile", above=0.0) >= 1:
            raise ValueError(f"quantile must be below 1, got {self.quantile}")
        if isinstance(self.resample, str):
            check_choice(self.resample, "resample, unless True or False,", ["auto"])
        return self._make_recipe(seed, self.loss if self.algorithm == "R2" else self.algorithm)

    def _weak_estimator(self) -> Any:
        return RegressionTree() if self.estimator is None else self.estimator

    def _variant(self, algorithm: Any) -> Variant:
        """R2 goes by the name of its loss."""
        if algorithm in R2_LOSSES:
            return R2_LOSSES[algorithm]
        return Gradient(float(self.quantile) if algorithm == "quantile" else None)
