"""Decision stumps, decision trees and regression trees."""

from dataclasses import fields
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from ..data import is_lazy
from ..learners.tree import TreeLearner
from ..model.explanations import Explanation, explain
from ..model.lone import LoneTree
from ..model.rules import rules
from ..model.structure import TreeStructure, structure_of
from ..ops._checks import check_choice
from ..ops._runtime import Array
from ..ops.trees.grow.criteria import CLASS_CRITERIA
from ..ops.trees.grow.settings import TreeSettings
from .base import WeakEstimator, naming_columns

_SHAPE = [field.name for field in fields(TreeSettings) if field.name != "criterion"]


class BaseTree(WeakEstimator):
    _fitted_class = LoneTree

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share of the fall in the criterion; all zero if there is no split."""
        return self._model.members.importances(self._model.schema.n_features, np.ones(1))

    @property
    def tree_(self) -> TreeStructure:
        """The nodes, as read-only arrays with scikit-learn's names."""
        return structure_of(self._model, self._criterion())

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
        if is_lazy(X):
            return self._lazily("apply", np.zeros(0, np.intp), X)
        with naming_columns(self._model):
            return self._model.members.forest.find_leaves(self._read(X))

    def explain(self, X: Any, background: Any) -> Explanation:
        """Give each feature's exact SHAP value.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.
        background : array-like, data frame or sparse matrix
            The rows to compare with, such as the training rows or a sample of them.

        Returns
        -------
        Explanation
            Its `values` and `base_values` add up to `predict_proba`, or else to `predict`.
        """
        return explain(self._model, X, background, type(self).__name__)

    def rules(self) -> str:
        """Write out the tests and the leaves' answers.

        Returns
        -------
        str
            Nested if and else.
        """
        return rules(self._model)

    def get_depth(self) -> int:
        """Measure the longest path.

        Returns
        -------
        int
            Its number of splits.
        """
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """Count the leaves.

        Returns
        -------
        int
            One more than there are splits.
        """
        return self.tree_.n_leaves

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _learner(self, seed: int) -> TreeLearner:
        settings = TreeSettings(
            criterion=self._criterion(), **{n: getattr(self, n) for n in _SHAPE}
        )
        return TreeLearner(settings, getattr(self, "class_weight", None), seed)

    def _starting_class_weight(self) -> None:
        """The learner applies it, as it must in each round of boosting."""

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
        return self._respond(X, "proba")

    def _criterion(self) -> str:
        check_choice(self.criterion, "criterion", CLASS_CRITERIA)
        return self.criterion


class DecisionStump(ClassificationTree):
    """One exact split: rows with `x[feature_] <= threshold_` go left.

    Parameters
    ----------
    criterion : "gini", "entropy" or "error"
        Minimise weighted Gini impurity, as scikit-learn does; entropy; or error, as the textbook.
    min_samples_leaf, min_weight_fraction_leaf, min_samples_split, min_impurity_decrease
        Limits on the split, as for `DecisionTree`.
    max_features, class_weight, monotonic_cst, random_state
        As for `DecisionTree`.

    Examples
    --------
    >>> from fastboost import DecisionStump
    >>> stump = DecisionStump().fit([[1], [2], [5]], ["low", "low", "high"])
    >>> print(stump.feature_, stump.threshold_)
    0 3.5
    """

    max_depth = 1
    max_leaf_nodes = None

    def __init__(
        self,
        criterion: str = "gini",
        *,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_samples_split: float = 2,
        min_impurity_decrease: float = 0.0,
        max_features: float | str | None = None,
        class_weight: Any = None,
        monotonic_cst: Any = None,
        random_state: Any = None,
    ) -> None:
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.min_samples_split = min_samples_split
        self.min_impurity_decrease = min_impurity_decrease
        self.max_features = max_features
        self.class_weight = class_weight
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state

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
    criterion : "gini", "entropy" or "error"
        What each split minimises. "log_loss" is another name for entropy.
    min_samples_leaf : int or float
        The fewest rows of positive weight in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float
        The least share of the total weight in a leaf.
    min_samples_split : int or float
        The fewest such rows in a node that is split.
    max_leaf_nodes : int or None
        Up to so many leaves, the split that gains most is made first. `max_depth` still holds.
    min_impurity_decrease : float
        The least fall in the criterion, times the node's share of the weight, worth a split.
    max_features : int, float, "sqrt", "log2" or None
        How many features each node searches, chosen at random; more if those allow no split.
    class_weight : dict, "balanced" or None
        Multiplies the weights that the tree is fitted to.
    monotonic_cst : array-like of shape (n_features,) or None
        1 if the second class's share may only rise with a feature, -1 if it may only fall, or 0.
    random_state : int, RandomState, Generator or None
        Seeds `max_features`. In an ensemble, None takes the ensemble's seed.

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
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_samples_split: float = 2,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        max_features: float | str | None = None,
        class_weight: Any = None,
        monotonic_cst: Any = None,
        random_state: Any = None,
    ) -> None:
        self.max_depth = max_depth
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.min_samples_split = min_samples_split
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.max_features = max_features
        self.class_weight = class_weight
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state


class RegressionTree(BaseTree, RegressorMixin, BaseEstimator):
    """A least-squares tree with exact splits, which predicts its leaves' weighted means.

    Parameters
    ----------
    max_depth : int or None
        None grows until every leaf is pure.
    min_samples_leaf, min_weight_fraction_leaf, min_samples_split, max_leaf_nodes
        Limits on the leaves, as for `DecisionTree`.
    min_impurity_decrease, max_features, random_state
        As for `DecisionTree`.
    monotonic_cst : array-like of shape (n_features,) or None
        1 if the prediction may only rise with a feature, -1 if it may only fall, or 0.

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
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_samples_split: float = 2,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        max_features: float | str | None = None,
        monotonic_cst: Any = None,
        random_state: Any = None,
    ) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.min_samples_split = min_samples_split
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.max_features = max_features
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state
