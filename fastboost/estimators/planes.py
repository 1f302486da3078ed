"""The perceptron, and what it shares with the smooth SVM: both end in planes."""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin

from ..learners.perceptron import PerceptronLearner
from ..model.lone import LonePlanes
from ..ops import _checks as checks
from ..ops._runtime import Array, read_only
from .base import WeakEstimator


class PlaneClassifier(WeakEstimator, ClassifierMixin, BaseEstimator):
    _fitted_class = LonePlanes

    @property
    def coef_(self) -> Array:
        """[plane, feature], in the units of the input. Only linear models have it."""
        if self._model.members.centers:
            raise AttributeError("coef_ exists only for the linear kernel")
        return read_only(self._model.members.coef[0])

    @property
    def intercept_(self) -> Array:
        """One for each plane."""
        return read_only(self._model.members.intercept[0])

    @property
    def n_iter_(self) -> int:
        """The most sweeps or solver steps that any plane took."""
        return int(self._model.members.n_iter[0])

    def decision_function(self, X: Any) -> Array:
        """Give the planes' decision values.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            Positive for the second of two classes, and otherwise one column per class.
        """
        return self._respond(X, "decision")


class Perceptron(PlaneClassifier):
    """A weighted perceptron that keeps its best sweep.

    Rows are shuffled once and columns standardised inside. More than two classes are fitted one
    against the rest.

    Parameters
    ----------
    max_iter : int
        The most sweeps over the rows. A sweep without a mistake ends training.
    random_state : int, RandomState, Generator or None
        Seeds the shuffle.

    Examples
    --------
    >>> from fastboost import Perceptron
    >>> Perceptron().fit([[0, 0], [1, 1], [3, 3]], [0, 0, 1]).predict([[-1, 0], [4, 4]])
    array([0, 1])
    """

    def __init__(self, *, max_iter: int = 100, random_state: Any = None) -> None:
        self.max_iter = max_iter
        self.random_state = random_state

    def _learner(self, seed: int) -> PerceptronLearner:
        return PerceptronLearner(checks.as_count(self.max_iter, "max_iter", 1), seed)
