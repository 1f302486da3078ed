"""AdaBoost for two or more classes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from ..boosting.run import Recipe
from ..boosting.variants import Variant, find_algorithm
from ..data import count_rows, find_feature, is_lazy
from ..data.targets import encode_known, read_targets
from ..model import stumps
from ..model.ensemble import TEMPERATURE
from ..model.voting import VotingEnsemble
from ..ops._checks import as_real
from ..ops._runtime import Array
from .adaboost import AdaBoost
from .base import naming_columns
from .trees import DecisionStump


class AdaBoostClassifier(AdaBoost, ClassifierMixin, BaseEstimator):
    """AdaBoost over stumps, trees, perceptrons, smooth SVMs or any scikit-learn classifier.

    Parameters
    ----------
    estimator : classifier or None
        The weak learner; None is `DecisionStump()`. scikit-learn's `DecisionTreeClassifier` runs
        on fastboost's kernels with nearly all settings; `compiled_` tells whether it did.
    n_estimators : int
        The most rounds.
    learning_rate : float
        Scales every round's votes.
    algorithm : "SAMME", "SAMME.R", "gentle", "logit" or a Variant
        "SAMME.R" needs class probabilities; the last two need a stump or tree.
    resample : "auto", "balanced" or bool
        True fits each round to a roulette draw, False to the weights, and "auto" to the weights
        if the learner takes them. "balanced" draws equally many rows of each class (RUSBoost).
    max_error : "auto" or float
        A round's error must be below this and below chance. "auto" is chance for trees, and 0.98
        of chance for other learners.
    max_redraws : int
        How often a failed round is drawn again before boosting ends. Plain trees redraw only
        where rows are sampled anyway, and under `resample=False` so does every learner.
    target_error : float or None
        Stop once the ensemble's training error is at most this.
    class_weight : dict, "balanced" or None
        Multiplies the starting weights.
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
    min_weight_fraction_leaf : float
        For learners with leaves, the least share of a round's weight in one. Under extreme class
        weights, it keeps a tree from fencing off a few nearly weightless rows.
    calibrate : bool
        Fit a small pilot model, so that probabilities hold on new rows. False takes the
        temperature from the training rows. Labels and scores are the same either way.
    scoring : "loss", str, callable or None
        What the validation rows measure. "loss" is the log loss at the best temperature. Otherwise
        it is any scikit-learn scorer or its name, and None is `score`.
    subsample : float
        The share of the rows that each round is fitted to, chosen afresh.
    l2_regularization : float
        So many rows' worth of weight is added to each leaf's, to shrink its value. Not for SAMME.

    Examples
    --------
    >>> from fastboost import AdaBoostClassifier, datasets
    >>> X, y = datasets.make_ten_points()
    >>> model = AdaBoostClassifier(n_estimators=3).fit(X, y)
    >>> model.estimator_errors_.round(3)
    array([0.3  , 0.214, 0.182])
    >>> model.predict([[1], [4]])
    array([ 1, -1])
    """

    _fitted_class = VotingEnsemble

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        algorithm: str | Variant = "SAMME",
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
        calibrate: bool = True,
        scoring: Any = "loss",
        subsample: float = 1.0,
        l2_regularization: float = 0.0,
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
        self.calibrate = calibrate
        self.scoring = scoring
        self.subsample = subsample
        self.l2_regularization = l2_regularization

    @property
    def n_classes_(self) -> int:
        """The length of `classes_`."""
        return len(self._model.all_classes)

    @property
    def temperature_(self) -> float:
        """Probabilities are softmax(2 * temperature_ * votes). Earlier stages have their own."""
        return self._model.temperature

    @temperature_.setter
    def temperature_(self, temperature: float) -> None:
        temperatures = self._model.record(TEMPERATURE).copy()
        temperatures[-1:] = as_real(temperature, "temperature_", above=0.0)
        self._hold(self._fitted.with_temperatures(temperatures))

    @property
    def error_bounds_(self) -> Array | None:
        """The bound ΠZ on the training error after each round; None if the variant has none."""
        if not self._variant(self._model.variant)._bounds_error(len(self._fitted.classes)):
            return None
        return np.exp(np.minimum(np.cumsum(np.log(np.maximum(self.normalizers_, 1e-300))), 700))

    def decision_function(self, X: Any) -> Array:
        """Sum the votes.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            The second class's lead; for more than two classes, each one's centred votes.
        """
        return self._respond(X, "decision")

    def predict_proba(self, X: Any) -> Array:
        """Give class probabilities.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self._respond(X, "proba")

    def predict_log_proba(self, X: Any) -> Array:
        """Give the logarithms of the class probabilities.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Finite even where the probabilities underflow, except for a class without weight.
        """
        return self._respond(X, "log_proba")

    def staged_decision_function(self, X: Any) -> Iterator[Array]:
        """Give `decision_function` after each round.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Yields
        ------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            What the model would answer if it ended with that round.
        """
        return self._respond_in_stages(X, "decision")

    def staged_predict_proba(self, X: Any) -> Iterator[Array]:
        """Give `predict_proba` after each round.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Yields
        ------
        ndarray of shape (n_samples, n_classes)
            What the model would answer if it ended with that round.
        """
        return self._respond_in_stages(X, "proba")

    def staged_predict_log_proba(self, X: Any) -> Iterator[Array]:
        """Give `predict_log_proba` after each round.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Yields
        ------
        ndarray of shape (n_samples, n_classes)
            What the model would answer if it ended with that round.
        """
        return self._respond_in_stages(X, "log_proba")

    def margins(self, X: Any, y: Any) -> Array:
        """Give the lead of each row's class over the best other class.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.
        y : array-like of shape (n_samples,)
            The true labels.

        Returns
        -------
        ndarray of shape (n_samples,)
            As a share of the greatest possible: from -1 to 1, and negative for mistakes.
        """
        if is_lazy(X):
            return self._lazily("margins", np.zeros(0), X, y)
        fitted, values = self._model, self._read(X)
        y = read_targets(y, count_rows(values), True)
        is_weightless = np.isin(y, np.setdiff1d(fitted.all_classes, fitted.classes))
        with naming_columns(fitted):
            margins = fitted.margins(values, encode_known(fitted.classes, y, ~is_weightless))
        return np.where(is_weightless, -1.0, margins)

    def contributions(self, X: Any) -> Array:
        """For stumps, give each feature's part of `decision_function`.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_classes)
            They sum over features to the score. Any constant part is shared evenly.
        """
        if is_lazy(X):
            example = stumps.contributions(
                self._model, np.zeros((1, self._model.schema.n_features))
            )
            return self._lazily("contributions", example, X)
        with naming_columns(self._model):
            return stumps.contributions(self._model, self._read(X))

    def step_function(self, feature: int | str) -> stumps.StepFunction:
        """For stumps, give one feature's contribution as a function of its value.

        Parameters
        ----------
        feature : int or str
            Its index or name.

        Returns
        -------
        StepFunction
            With `thresholds` or `categories`, `values` and `missing`.
        """
        return stumps.step_function(self._model, find_feature(self, feature))

    def _recipe(self, seed: int) -> Recipe:
        as_real(self.min_weight_fraction_leaf, "min_weight_fraction_leaf", at_least=0.0)
        return self._make_recipe(
            seed,
            self.algorithm,
            max_error=self.max_error,
            max_redraws=self.max_redraws,
            target_error=self.target_error,
            calibrate=self.calibrate,
        )

    def _weak_estimator(self) -> Any:
        estimator = DecisionStump() if self.estimator is None else self.estimator
        if self.min_weight_fraction_leaf and hasattr(estimator, "min_weight_fraction_leaf"):
            return clone(estimator).set_params(
                min_weight_fraction_leaf=self.min_weight_fraction_leaf
            )
        return estimator

    def _variant(self, algorithm: Any) -> Variant:
        return find_algorithm(algorithm)
