"""Decision stumps, decision trees and regression trees."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from ..learners.tree import TreeLearner
from ..model.lone import LoneTree
from ..ops._checks import check_choice
from ..ops._runtime import Array
from ..ops.trees.grow.grower import TreeSettings
from .base import WeakEstimator


class BaseTree(WeakEstimator):
    _fitted_class = LoneTree
    max_depth: int | None
    min_samples_leaf: int
    min_weight_fraction_leaf: float

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share of the fall in the criterion; all zero if there is no split."""
        return self._model.members.importances(self._model.schema.n_features, np.ones(1))

    def apply(self, X: Any) -> Array:
        """Find each row's leaf.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples,)
            The leaf's index among the nodes, which are numbered level by level from 0.
        """
        return self._model.leaves(self._read(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _learner(self, seed: int) -> TreeLearner:
        limits = self.min_samples_leaf, self.min_weight_fraction_leaf
        return TreeLearner(TreeSettings(self.max_depth, self._criterion(), *limits))

    def _criterion(self) -> str:
        return "squared_error"


class ClassificationTree(BaseTree, ClassifierMixin, BaseEstimator):
    criterion: str

    def predict_proba(self, X: Any) -> Array:
        """Give the class shares of the training weight in each row's leaf.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self._model.respond(self._scores(X), "proba")

    def _criterion(self) -> str:
        check_choice(self.criterion, "criterion", ("gini", "error"))
        return self.criterion


class DecisionStump(ClassificationTree):
    """One exact split: rows with `x[feature_] <= threshold_` go left.

    Parameters
    ----------
    criterion : "gini" or "error"
        Minimise weighted Gini impurity, as scikit-learn does, or weighted error, as the textbook.
    min_weight_fraction_leaf : float
        The least share of the total weight in a leaf.

    Examples
    --------
    >>> from fastboost import DecisionStump
    >>> stump = DecisionStump().fit([[1], [2], [5]], ["low", "low", "high"])
    >>> print(stump.feature_, stump.threshold_)
    0 3.5
    """

    max_depth = 1
    min_samples_leaf = 1

    def __init__(self, criterion: str = "gini", *, min_weight_fraction_leaf: float = 0.0) -> None:
        self.criterion = criterion
        self.min_weight_fraction_leaf = min_weight_fraction_leaf

    @property
    def feature_(self) -> int:
        """The column that is split."""
        return int(self._model.members.forest.nodes["feature"][0])

    @property
    def threshold_(self) -> np.float64:
        """Infinite if there is no split, or it is by category, or by missing and present."""
        return self._model.members.forest.nodes["threshold"][0]  # float32 would round a float

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # two leaves cannot name three classes
        return tags


class DecisionTree(ClassificationTree):
    """A classification tree with exact splits.

    Parameters
    ----------
    max_depth : int or None
        None grows until every leaf is pure.
    criterion : "gini" or "error"
        Minimise weighted Gini impurity, or weighted error.
    min_samples_leaf : int
        The fewest rows of positive weight in a leaf.
    min_weight_fraction_leaf : float
        The least share of the total weight in a leaf.

    Examples
    --------
    >>> from fastboost import DecisionTree
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> DecisionTree(max_depth=2).fit(X, y).apply(X)
    array([3, 4, 5, 6])
    """

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
        criterion: str = "gini",
        min_samples_leaf: int = 1,
        min_weight_fraction_leaf: float = 0.0,
    ) -> None:
        self.max_depth = max_depth
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf


class RegressionTree(BaseTree, RegressorMixin, BaseEstimator):
    """A least-squares tree with exact splits, which predicts its leaves' weighted means.

    Parameters
    ----------
    max_depth : int or None
        None grows until every leaf is pure.
    min_samples_leaf : int
        The fewest rows of positive weight in a leaf.
    min_weight_fraction_leaf : float
        The least share of the total weight in a leaf.

    Examples
    --------
    >>> from fastboost import RegressionTree
    >>> RegressionTree(max_depth=1).fit([[0], [1], [2]], [1, 2, 9]).predict([[0], [2]])
    array([1.5, 9. ])
    """

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
        min_samples_leaf: int = 1,
        min_weight_fraction_leaf: float = 0.0,
    ) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
