"""Stumps and trees by trying every split."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .splits import TIE, Rules, Split, best_split, entropy

_MODULUS = 2**31 - 1


class Stump(NamedTuple):
    feature: int
    threshold: float
    left: Any
    right: Any
    error: float


class Node(NamedTuple):
    """A leaf has no split. Its value is its class weights, or its mean target."""

    value: Any
    split: Split | None = None
    left: Any = None
    right: Any = None


def best_stump(
    X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, criterion: str = "error"
) -> Stump:
    """Try every feature and threshold.

    Parameters
    ----------
    X, y, sample_weight, criterion
        As for `fastboost.ops.best_stump`, unchecked.

    Returns
    -------
    Stump
        With `feature`, `threshold`, `left`, `right` and `error`.
    """
    X = np.asarray(X, dtype=float)
    classes, labels = np.unique(y, return_inverse=True)
    weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    root = grow_tree(X, labels, weights, n_classes=len(classes), max_depth=1, criterion=criterion)
    sides = (root.left, root.right) if root.split else (root, root)
    left, right = (majority(side.value) for side in sides)
    feature, threshold = root.split[:2] if root.split else (0, np.inf)
    error = weights[majority(predict_tree(root, X)) != labels].sum() / weights.sum()
    return Stump(feature, np.float64(threshold), classes[left], classes[right], float(error))


def majority(class_weights: NDArray[Any]) -> Any:
    """The heaviest class along the last axis; a tie goes to the first."""
    margin = TIE * class_weights.sum(axis=-1, keepdims=True)
    return np.argmax(class_weights >= class_weights.max(axis=-1, keepdims=True) - margin, axis=-1)


def grow_tree(
    X: NDArray[Any],
    targets: NDArray[Any],
    weights: NDArray[Any],
    *,
    n_classes: int | None,
    max_depth: int,
    criterion: str = "gini",
    min_samples_leaf: int = 1,
    min_weight_fraction_leaf: float = 0.0,
    min_samples_split: int = 2,
    max_leaf_nodes: int | None = None,
    min_impurity_decrease: float = 0.0,
    max_features: int | None = None,
    monotonic_cst: ArrayLike | None = None,
    random_state: int = 0,
    n_categories: ArrayLike | None = None,
    order: NDArray[Any] | None = None,
) -> Node:
    """Grow a tree by trying every split of every node.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_features)
        Floats, with NaN for missing values.
    targets, weights : ndarray of shape (n_rows,)
        Class indices or real targets, and weights that are not negative.
    n_classes : int or None
        None for regression.
    max_depth, criterion, min_samples_leaf, min_weight_fraction_leaf, min_samples_split
        As for `fastboost.DecisionTree`.
    max_leaf_nodes, min_impurity_decrease, max_features, monotonic_cst, random_state
        Likewise.
    n_categories : array of int, optional
        Where it is positive, the feature holds category codes.
    order : ndarray of shape (n_features, n_rows), optional
        Each feature's rows by ascending value; passing it saves sorting again.

    Returns
    -------
    Node
        The root, with `value`, `split`, `left` and `right`.
    """
    n_features, rng = X.shape[1], np.random.default_rng(random_state)
    ranks, zeros = rng.permutation(n_features), np.zeros(n_features, int)
    counts, directions = (
        zeros if a is None else np.asarray(a) for a in (n_categories, monotonic_cst)
    )
    by_value = np.argsort(X.T, axis=1) if order is None else order
    outcomes = (
        targets[None] if n_classes is None else targets == np.arange(max(n_classes, 2))[:, None]
    )
    total, unit = weights.sum(), np.ptp(targets[weights > 0]) ** 2 if n_classes is None else 1.0

    def search(leaf: _Leaf) -> _Leaf:
        own = weights * leaf.rows
        if len(leaf.path) >= max_depth or np.count_nonzero(own) < min_samples_split:
            return leaf
        sums, bounds = own * outcomes, leaf.bounds
        if n_classes is None:
            # The Gini gain of these two columns is proportional to the fall in squared error.
            low, span = targets[own > 0].min(), np.ptp(targets[own > 0]) or 1.0
            shares, bounds = (
                (targets - low) / span,
                ((bounds[0] - low) / span, (bounds[1] - low) / span),
            )
            sums = np.stack((own * (1 - shares), own * shares))
        least_share = max(TIE, min_weight_fraction_leaf * total / own.sum() - TIE)
        ranked, size = (
            by_value[own[by_value] > 0].reshape(n_features, -1),
            max_features or n_features,
        )
        while leaf.split is None and size < 2 * n_features:
            window = (ranks - leaf.draw) % n_features < size
            rules = Rules(criterion, min_samples_leaf, least_share, window, directions, bounds)
            leaf.split, size = best_split(X, sums, ranked, counts, rules), 2 * size
        if leaf.split and (max_leaf_nodes or min_impurity_decrease):
            left = _goes_left(leaf.split, X)
            whole, *sides = (
                _impurity(outcomes, own * rows, criterion) for rows in (1, left, ~left)
            )
            leaf.decrease = max(whole - sum(sides), 0.0) / total
            leaf.split = leaf.split if leaf.decrease >= min_impurity_decrease * (1 - TIE) else None
        return leaf

    def mean(rows: NDArray[Any]) -> float:
        return float(np.average(outcomes[-1], weights=weights * rows))

    def finish(leaf: _Leaf) -> Node:
        own, share = weights * leaf.rows, np.clip(mean(leaf.rows), *leaf.bounds)
        value = share if n_classes is None else outcomes[:n_classes] @ own
        if n_classes and directions.any():
            value = np.array([1 - share, share]) * own.sum()
        return (
            Node(value, leaf.split, *map(finish, leaf.children)) if leaf.children else Node(value)
        )

    root = search(
        _Leaf(np.ones(len(X), bool), (), (-math.inf, math.inf), int(rng.integers(_MODULUS)))
    )
    leaves, steps = [root], 2**36 * (1 + (n_classes is None)) / (unit or 1.0)
    while len(leaves) != max_leaf_nodes and (able := [leaf for leaf in leaves if leaf.split]):
        best = min(
            able, key=lambda leaf: (-round(leaf.decrease * steps), len(leaf.path), leaf.path)
        )
        assert best.split
        left = _goes_left(best.split, X)
        sides = best.rows & left, best.rows & ~left
        middle, (lowest, highest) = mean(sides[0]) / 2 + mean(sides[1]) / 2, best.bounds
        direction = directions[best.split.feature]
        ranges = (
            [(lowest, middle), (middle, highest)][::direction] if direction else [best.bounds] * 2
        )
        draws = [(best.draw + step) * 48271 % _MODULUS for step in (1, 2)]
        best.children = tuple(
            search(_Leaf(sides[i], (*best.path, i), ranges[i], draws[i])) for i in range(2)
        )
        leaves = [leaf for leaf in leaves if leaf is not best] + list(best.children)
    return finish(root)


@dataclass
class _Leaf:
    """A node while the tree grows."""

    rows: NDArray[Any]  # a mask
    path: tuple[int, ...]  # 0 for each step to the left, and 1 to the right
    bounds: tuple[float, float]  # on its mean target, or its share of class 1
    draw: int  # a random number, which places its window in the shuffled features
    split: Split | None = None
    decrease: float = 0.0
    children: tuple[_Leaf, ...] = ()


def _impurity(outcomes: NDArray[Any], weights: NDArray[Any], criterion: str) -> Any:
    """Times the weight. Gini impurity is the variance of the class indicators."""
    sums = outcomes @ weights
    if criterion == "entropy":
        return entropy(sums)
    if criterion == "error":
        return sums.sum() - sums.max()
    return ((outcomes - sums[:, None] / weights.sum()) ** 2 @ weights).sum()


def predict_tree(node: Node, X: NDArray[Any]) -> NDArray[Any]:
    """Send rows down a tree.

    Parameters
    ----------
    node : Node
        What `grow_tree` returned.
    X : ndarray of shape (n_rows, n_features)
        Floats, with NaN for missing values.

    Returns
    -------
    ndarray of shape (n_rows,) or (n_rows, n_classes)
        The value of each row's leaf.
    """
    if node.split is None:
        return np.broadcast_to(node.value, (len(X), *np.shape(node.value)))
    goes_left = _goes_left(node.split, X).reshape(-1, *[1] * np.ndim(node.value))
    return np.where(goes_left, predict_tree(node.left, X), predict_tree(node.right, X))


def _goes_left(split: Split, X: NDArray[Any]) -> NDArray[Any]:
    column = X[:, split.feature]
    if split.categories is None:
        goes_left = column <= split.threshold
    else:
        goes_left = np.isin(column, split.categories)
    return goes_left | (np.isnan(column) & split.missing_left)
