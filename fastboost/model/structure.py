"""A lone tree as arrays with scikit-learn's names."""

from dataclasses import dataclass
from itertools import compress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import entr

from ..data import Schema
from ..ops._runtime import Array, read_only
from ..ops.trees.explain.covers import Level, find_levels, sum_subtrees
from .lone import LoneTree

_NO_CHILD, _UNDEFINED = -1, -2  # scikit-learn's marks in a leaf
_IMPURITIES = {
    "gini": lambda shares: 1 - (shares**2).sum(axis=1),
    "entropy": lambda shares: entr(shares).sum(axis=1) / np.log(2),
    "error": lambda shares: 1 - shares.max(axis=1),
}
_IMPURITIES["log_loss"] = _IMPURITIES["entropy"]


@dataclass(frozen=True, eq=False)
class TreeStructure:
    """A tree's nodes, numbered level by level from 0. The arrays are read-only.

    A regression tree keeps only its leaves' means, so it has NaN for the `value` of a split, and
    for every `weighted_n_node_samples` and `impurity`. No tree keeps `n_node_samples`.

    Attributes
    ----------
    children_left, children_right : ndarray of shape (node_count,)
        -1 in a leaf.
    feature : ndarray of shape (node_count,)
        -2 in a leaf.
    threshold : ndarray of shape (node_count,)
        A value up to this goes left. It is -2 in a leaf, and NaN in a split by category.
    missing_go_to_left : ndarray of shape (node_count,)
        1 if missing values and unknown categories go left.
    left_categories, right_categories : dict of int to list
        For each node that splits by category, those that go to that side.
    value : ndarray of shape (node_count, 1, n_classes) or (node_count, 1, 1)
        The class shares, or the mean.
    weighted_n_node_samples : ndarray of shape (node_count,)
        The node's share of the training weight, so 1 at the root.
    impurity : ndarray of shape (node_count,)
        By the tree's criterion.
    node_count, n_leaves, max_depth, n_features, n_outputs : int
    n_classes : ndarray of shape (1,)
        1 for regression.
    """

    children_left: Array
    children_right: Array
    feature: Array
    threshold: Array
    missing_go_to_left: Array
    left_categories: dict[int, list[Any]]
    right_categories: dict[int, list[Any]]
    value: Array
    weighted_n_node_samples: Array
    impurity: Array
    node_count: int
    n_leaves: int
    max_depth: int
    n_features: int
    n_outputs: int
    n_classes: Array


# Remembered, because people write `tree.tree_.feature[node]` in loops.
_structures: WeakKeyDictionary[LoneTree, TreeStructure] = WeakKeyDictionary()


def structure_of(fitted: LoneTree, criterion: str) -> TreeStructure:
    if fitted not in _structures:
        _structures[fitted] = _build_structure(fitted, criterion)
    return _structures[fitted]


def categories_on_side(schema: Schema, split: Any, sets: Array, left: bool) -> list[Any]:
    known = schema.categories.get(int(split["feature"]), [])
    bits = np.unpackbits(sets[split["category_set"]], count=len(known), bitorder="little")
    return list(compress(known, bits == left))


def _build_structure(fitted: LoneTree, criterion: str) -> TreeStructure:
    forest = fitted.members.forest
    nodes, levels = forest.nodes, find_levels(forest)
    lefts, is_split = nodes["child"].astype(np.intp), nodes["child"] > 0
    is_by_category = nodes["category_set"] >= 0
    if fitted.classes is None:
        values = np.where(is_split[:, None], np.nan, fitted.leaf_scores)
        weights = impurities = np.full(len(nodes), np.nan)
    else:
        values, weights = _class_shares(fitted, levels)
        impurities = _IMPURITIES[criterion](values)
    thresholds = np.where(is_by_category, np.nan, nodes["threshold"])
    left_categories, right_categories = (
        {
            node: categories_on_side(fitted.schema, nodes[node], forest.category_sets, left)
            for node in np.flatnonzero(is_by_category).tolist()
        }
        for left in (True, False)
    )
    return TreeStructure(
        children_left=read_only(np.where(is_split, lefts, _NO_CHILD)),
        children_right=read_only(np.where(is_split, lefts + 1, _NO_CHILD)),
        feature=read_only(np.where(is_split, nodes["feature"].astype(np.intp), _UNDEFINED)),
        threshold=read_only(np.where(is_split, thresholds, _UNDEFINED)),
        missing_go_to_left=read_only((nodes["missing_left"] * is_split).astype(np.uint8)),
        left_categories=left_categories,
        right_categories=right_categories,
        value=read_only(values[:, None, :]),
        weighted_n_node_samples=read_only(weights),
        impurity=read_only(impurities),
        node_count=len(nodes),
        n_leaves=int(np.count_nonzero(~is_split)),
        max_depth=len(levels),
        n_features=fitted.schema.n_features,
        n_outputs=1,
        n_classes=read_only(np.array([values.shape[1]])),
    )


def _class_shares(fitted: LoneTree, levels: list[Level]) -> tuple[Array, Array]:
    """Each node's shares [node, class], and its share of all weight."""
    class_weights = sum_subtrees(levels, fitted.members.values)
    weights = class_weights.sum(axis=1, keepdims=True)
    shares = np.divide(class_weights, weights, out=fitted.leaf_scores.copy(), where=weights > 0)
    return fitted.respond(shares, "proba"), weights[:, 0] / (weights[0] or 1.0)
