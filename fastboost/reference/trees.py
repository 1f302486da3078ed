"""Stumps and trees by trying every split."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .splits import TIE, Rules, Split, best_split, entropy

_MODULUS = 2**31 - 1

type _Bounds = tuple[float, float]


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
    rng, zeros = np.random.default_rng(random_state), np.zeros(X.shape[1], int)
    grower = _Grower(
        X,
        targets,
        weights,
        n_classes,
        max_depth,
        criterion,
        min_samples_leaf,
        min_weight_fraction_leaf,
        min_samples_split,
        min_impurity_decrease,
        max_features=max_features or X.shape[1],
        needs_decreases=bool(max_leaf_nodes or min_impurity_decrease),
        directions=zeros if monotonic_cst is None else np.asarray(monotonic_cst),
        n_categories=zeros if n_categories is None else np.asarray(n_categories),
        order=np.argsort(X.T, axis=1) if order is None else order,
        feature_ranks=rng.permutation(X.shape[1]),
    )
    root = _Leaf(np.ones(len(X), bool), (), (-math.inf, math.inf), int(rng.integers(_MODULUS)))
    leaves = [grower.search(root)]
    while len(leaves) != max_leaf_nodes and (able := [leaf for leaf in leaves if leaf.split]):
        best = min(able, key=grower.priority)
        best.children = tuple(map(grower.search, grower.part(best)))
        leaves = [leaf for leaf in leaves if leaf is not best] + list(best.children)
    return grower.finish(root)


@dataclass
class _Leaf:
    """A node while the tree grows."""

    rows: NDArray[Any]  # a mask
    path: tuple[int, ...]  # 0 for each step to the left, and 1 to the right
    bounds: _Bounds  # on its mean target, or its share of class 1
    draw: int  # a random number, which places its window in the shuffled features
    split: Split | None = None
    decrease: float = 0.0
    children: tuple[_Leaf, ...] = ()


@dataclass
class _Grower:
    """The steps of `grow_tree`, which describes most of the fields."""

    X: NDArray[Any]
    targets: NDArray[Any]
    weights: NDArray[Any]
    n_classes: int | None
    max_depth: int
    criterion: str
    min_leaf: int
    min_fraction: float
    min_split: int
    min_decrease: float
    max_features: int
    needs_decreases: bool
    directions: NDArray[Any]
    n_categories: NDArray[Any]
    order: NDArray[Any]
    feature_ranks: NDArray[Any]  # each one's place in this tree's shuffle

    def __post_init__(self) -> None:
        # Decreases are compared in whole steps, so that rounding breaks no tie.
        if self.n_classes is None:
            self.outcomes = self.targets[None]
            self.steps_per_unit = 2**37 / (np.ptp(self.targets[self.weights > 0]) ** 2 or 1.0)
        else:
            self.outcomes = self.targets == np.arange(max(self.n_classes, 2))[:, None]
            self.steps_per_unit = 2**36

    def search(self, leaf: _Leaf) -> _Leaf:
        """Give a leaf its best split, if it may have one."""
        own, total = self.weights * leaf.rows, self.weights.sum()
        if len(leaf.path) >= self.max_depth or np.count_nonzero(own) < self.min_split:
            return leaf
        sums, bounds = self._class_weights(own, leaf.bounds)
        least_share = max(TIE, self.min_fraction * total / own.sum() - TIE)
        n_features, size = self.X.shape[1], self.max_features
        ranked = self.order[own[self.order] > 0].reshape(n_features, -1)
        while leaf.split is None and size < 2 * n_features:
            window = (self.feature_ranks - leaf.draw) % n_features < size
            rules = Rules(
                self.criterion, self.min_leaf, least_share, window, self.directions, bounds
            )
            leaf.split, size = best_split(self.X, sums, ranked, self.n_categories, rules), 2 * size
        if leaf.split and self.needs_decreases:
            left = _goes_left(leaf.split, self.X)
            parts = own, own * left, own * ~left
            whole, *sides = (_impurity(self.outcomes, part, self.criterion) for part in parts)
            leaf.decrease = max(whole - sum(sides), 0.0) / total
            if leaf.decrease < self.min_decrease * (1 - TIE):
                leaf.split = None
        return leaf

    def priority(self, leaf: _Leaf) -> tuple[Any, ...]:
        """The least is split first."""
        return -round(leaf.decrease * self.steps_per_unit), len(leaf.path), leaf.path

    def part(self, leaf: _Leaf) -> list[_Leaf]:
        assert leaf.split
        left = _goes_left(leaf.split, self.X)
        sides, ranges = (leaf.rows & left, leaf.rows & ~left), [leaf.bounds] * 2
        if direction := self.directions[leaf.split.feature]:
            middle = self._mean(sides[0]) / 2 + self._mean(sides[1]) / 2
            ranges = [(leaf.bounds[0], middle), (middle, leaf.bounds[1])][::direction]
        draws = [(leaf.draw + step) * 48271 % _MODULUS for step in (1, 2)]
        return [_Leaf(sides[i], (*leaf.path, i), ranges[i], draws[i]) for i in range(2)]

    def finish(self, leaf: _Leaf) -> Node:
        own, mean = self.weights * leaf.rows, np.clip(self._mean(leaf.rows), *leaf.bounds)
        if self.n_classes is None:
            value = mean
        elif self.directions.any():
            value = np.array([1 - mean, mean]) * own.sum()
        else:
            value = self.outcomes[: self.n_classes] @ own
        if not leaf.children:
            return Node(value)
        return Node(value, leaf.split, *map(self.finish, leaf.children))

    def _class_weights(self, own: NDArray[Any], bounds: _Bounds) -> tuple[NDArray[Any], _Bounds]:
        """Regression has two classes, whose Gini gain is in step with the fall in squared error."""
        if self.n_classes is not None:
            return own * self.outcomes, bounds
        low, span = self.targets[own > 0].min(), np.ptp(self.targets[own > 0]) or 1.0
        shares = (self.targets - low) / span
        sums = np.stack((own * (1 - shares), own * shares))
        return sums, ((bounds[0] - low) / span, (bounds[1] - low) / span)

    def _mean(self, rows: NDArray[Any]) -> float:
        """Of the targets, or of membership in the last class."""
        return float(np.average(self.outcomes[-1], weights=self.weights * rows))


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
