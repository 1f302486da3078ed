"""Decision stumps, decision trees and regression trees."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin, is_classifier
from sklearn.utils import Tags

from .._state import State, require
from ..data.tables import Table
from ..ops import _checks as checks
from ..ops._runtime import Array
from ..ops.trees.grow.grower import CRITERIA, TreeGrower
from ..ops.trees.grow.search import SortedTable
from ..ops.trees.nodes import majorities
from .model import Classifier, Learner
from .protocol import Member, Task, Trainer, Weak
from .tree_committee import TreeCommittee


class TreeTrainer(Trainer):
    is_tree = True

    def __init__(self, table: SortedTable, task: Task, settings: tuple[Any, ...]) -> None:
        super().__init__(task)
        self._table, self._settings = table, settings
        self._grower: TreeGrower | None = None
        # Up to these depths, to predict at the end is quicker than to add up each round's votes.
        quick_depth = 0 if table.n_categories.max() > 64 else 2 if table.has_categories else 5
        self.predicts_slowly = (settings[0] or math.inf) > quick_depth

    def fit(self, weights: Array, round_index: int, factors: Array | None = None) -> Weak:
        grower = self._grower
        if grower is None or grower.weights is not weights:
            grower = self._grower = self._new_grower(weights)
        tree = grower.grow(factors)
        return Weak(tree, grower.node_of_row, tree.values, tree.values)

    def _new_grower(self, weights: Array) -> TreeGrower:
        task, (depth, criterion, min_leaf, fraction) = self.task, self._settings
        if min_leaf > 1 and weights is self._draw:  # a row drawn twice counts twice
            min_leaf, fraction = 1, max(fraction, min_leaf / len(weights))
        settings = (task.n_classes or None, depth, criterion, min_leaf, fraction)
        return TreeGrower(self._table, task.targets, weights, *settings)

    def with_task(self, task: Task) -> Self:
        return type(self)(self._table, task, self._settings)

    def assemble(self, members: Sequence[Member]) -> TreeCommittee:
        return TreeCommittee.of(members)


class BaseTree(Learner):
    _committee: TreeCommittee
    _committee_kind = TreeCommittee.kind
    max_depth: int | None
    min_samples_leaf: int
    min_weight_fraction_leaf: float
    criterion: str

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share of the fall in the criterion; all zero if there is no split."""
        self._check_fitted()
        return self._committee.importances(self.n_features_in_, np.ones(1))

    def _takes_any_table(self) -> bool:
        return True

    def _prepare(self, table: Table, task: Task) -> TreeTrainer:
        checks.check_choice(self.criterion, "criterion", CRITERIA)
        depth = None if self.max_depth is None else checks.as_count(self.max_depth, "max_depth", 1)
        min_leaf = checks.as_count(self.min_samples_leaf, "min_samples_leaf", 1)
        fraction = checks.as_real(
            self.min_weight_fraction_leaf, "min_weight_fraction_leaf", at_least=0.0
        )
        if fraction > 0.5:
            raise ValueError(f"min_weight_fraction_leaf must be at most 0.5, got {fraction}")
        sorted_table = SortedTable(table.values, table.n_categories, table.names)
        return TreeTrainer(sorted_table, task, (depth, self.criterion, min_leaf, fraction))

    def _adopt(self, committee: Any) -> None:
        """On its own, a tree's votes are its leaves' class shares, or their means."""
        votes = committee.values
        if is_classifier(self):
            votes = np.where(votes.any(axis=1, keepdims=True), votes, 1.0)
            votes /= votes.sum(axis=1, keepdims=True)
        self._committee = replace(committee, votes=votes, columns=np.zeros(1, np.int64))

    def _scores(self, X: Any) -> Array:
        scores = np.zeros((X.shape[0], self._committee.votes.shape[1]))
        self._committee.add_votes(X, scores)
        return scores

    def _restore(self, state: State) -> None:
        super()._restore(state)
        n_columns = max(2, len(self.classes_)) if is_classifier(self) else 1
        self._committee = TreeCommittee.from_state(
            state["committee"], self.n_features_in_, n_columns
        )
        require(len(self._committee) == 1 and self._committee.votes.shape[1] == n_columns, "votes")


class ClassificationTree(Classifier, BaseTree):
    def predict_proba(self, X: Any) -> Array:
        """The class shares of the training weight in each row's leaf."""
        return self._respond(self._scores(self._read(X)), "proba")

    def _respond(self, scores: Array, response: str) -> Array:
        return majorities(scores) if response == "class" else scores[:, : len(self.classes_)]


class DecisionStump(ClassificationTree):
    """One exact split: rows with `x[feature_] <= threshold_` go left.

    Parameters
    ----------
    criterion : "gini" or "error"
        Minimise weighted Gini impurity, as scikit-learn does, or weighted error, as the textbook.
    min_weight_fraction_leaf : float
        The least share of the total weight in a leaf.

    Attributes
    ----------
    feature_, threshold_
        The split. The threshold is infinite if there is none, if it parts missing from present
        values, or if the feature is categorical.
    """

    max_depth = 1
    min_samples_leaf = 1

    def __init__(self, criterion: str = "gini", *, min_weight_fraction_leaf: float = 0.0) -> None:
        self.criterion = criterion
        self.min_weight_fraction_leaf = min_weight_fraction_leaf

    @property
    def feature_(self) -> int:
        self._check_fitted()
        return int(self._committee.forest.nodes["feature"][0])

    @property
    def threshold_(self) -> float:
        self._check_fitted()
        return float(self._committee.forest.nodes["threshold"][0])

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
    min_samples_leaf : int
        The fewest rows of positive weight in a leaf.
    min_weight_fraction_leaf : float
        The least share of the total weight in a leaf.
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


class RegressionTree(RegressorMixin, BaseTree):
    """A least-squares tree with exact splits. Its parameters are those of `DecisionTree`."""

    criterion = "gini"  # on a regression task, the search's Gini gain is the fall in squared error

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

    def predict(self, X: Any) -> Array:
        """The weighted mean target of each row's leaf."""
        return self._respond(self._scores(self._read(X)), "value")
