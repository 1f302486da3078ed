"""Stumps and trees by trying every split."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

TIE = 1e-12  # gains, and weights, closer than this share of a node's weight count as equal


class Stump(NamedTuple):
    feature: int
    threshold: float
    left: Any
    right: Any
    error: float


class Split(NamedTuple):
    feature: int
    threshold: float
    missing_left: bool


class Node(NamedTuple):
    """A leaf has no split. Its value is its class weights, or its mean target."""

    value: Any
    split: Split | None = None
    left: Any = None
    right: Any = None


def best_stump(
    X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, criterion: str = "error"
) -> Stump:
    X = np.asarray(X, dtype=float)
    classes, labels = np.unique(y, return_inverse=True)
    weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    root = grow_tree(X, labels, weights, n_classes=len(classes), max_depth=1, criterion=criterion)
    sides = (root.left, root.right) if root.split else (root, root)
    left, right = (majority(side.value) for side in sides)
    feature, threshold, _ = root.split or (0, np.inf, True)
    error = weights[majority(predict_tree(root, X)) != labels].sum() / weights.sum()
    return Stump(feature, threshold, classes[left], classes[right], float(error))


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
    order: NDArray[Any] | None = None,
) -> Node:
    """Grow a tree on class indices, or on real targets if `n_classes` is None.

    `order[feature]` lists the rows to use by ascending value; passing it saves sorting again.
    """
    order = np.argsort(X.T, axis=1) if order is None else order
    order = order[weights[order] > 0].reshape(len(order), -1)
    rows = order[0]
    if n_classes is None:
        # The Gini gain of these two columns is proportional to the fall in squared error.
        shares = (targets - targets[rows].min()) / (np.ptp(targets[rows]) or 1.0)
        sums = np.stack((weights * (1 - shares), weights * shares))
        value = np.average(targets[rows], weights=weights[rows])
    else:
        sums = weights * (targets == np.arange(n_classes)[:, None])
        value = sums[:, rows].sum(axis=1)
    split = _best_split(X, sums, order, criterion, min_samples_leaf) if max_depth else None
    if split is None:
        return Node(value)
    goes_left = _goes_left(split, X)
    left, right = (
        grow_tree(
            X,
            targets,
            weights * side,
            n_classes=n_classes,
            max_depth=max_depth - 1,
            criterion=criterion,
            min_samples_leaf=min_samples_leaf,
            order=order if max_depth > 1 else order[:1],
        )
        for side in (goes_left, ~goes_left)
    )
    return Node(value, split, left, right)


def predict_tree(node: Node, X: NDArray[Any]) -> NDArray[Any]:
    """The value of each row's leaf."""
    if node.split is None:
        return np.broadcast_to(node.value, (len(X), *np.shape(node.value)))
    goes_left = _goes_left(node.split, X).reshape(-1, *[1] * np.ndim(node.value))
    return np.where(goes_left, predict_tree(node.left, X), predict_tree(node.right, X))


def _goes_left(split: Split, X: NDArray[Any]) -> NDArray[Any]:
    column = X[:, split.feature]
    return (column <= split.threshold) | (np.isnan(column) & split.missing_left)


def _best_split(
    X: NDArray[Any], sums: NDArray[Any], order: NDArray[Any], criterion: str, min_leaf: int
) -> Split | None:
    totals = sums[:, order[0]].sum(axis=1, keepdims=True)
    sums, totals = sums / totals.sum(), totals / totals.sum()
    if 1 - totals.max() <= TIE:
        return None
    sweeps = []
    for feature, rows, missing_left in _orderings(X, sums, order):
        values, left = X[rows, feature], np.cumsum(sums[:, rows[:-1]], axis=1)
        right, left_share = totals - left, left.sum(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            if criterion == "error":
                gains = left.max(axis=0) + right.max(axis=0) - totals.max()
            else:
                gains = ((left - left_share * totals) ** 2).sum(axis=0)
                gains /= left_share * (1 - left_share)
        allowed = (values[:-1] < values[1:]) | (np.isnan(values[1:]) > np.isnan(values[:-1]))
        allowed &= (left_share > TIE) & (1 - left_share > TIE)
        allowed[: min_leaf - 1] = allowed[max(0, len(rows) - min_leaf) :] = False
        sweeps.append((np.where(allowed, gains, -1.0), feature, rows, missing_left))
    highest = max(gains.max(initial=-1.0) for gains, *_ in sweeps)
    if highest == -1:
        return None
    gains, feature, rows, missing_left = next(s for s in sweeps if (s[0] >= highest - TIE).any())
    last = np.argmax(gains >= highest - TIE)
    low, high = X[rows[last : last + 2], feature]
    threshold = np.inf if np.isnan(high) else low / 2 + high / 2
    if missing_left is None:
        missing_left = sums[:, rows[: last + 1]].sum() > 0.5 + TIE
    return Split(feature, float(low if threshold == high else threshold), bool(missing_left))


def _orderings(
    X: NDArray[Any], sums: NDArray[Any], order: NDArray[Any]
) -> Iterator[tuple[int, NDArray[Any], bool | None]]:
    """Each feature's rows with the missing ones last and then, if there are any, first."""
    for feature, rows in enumerate(order):
        missing = rows[np.isnan(X[rows, feature])] if np.isnan(X[rows[-1], feature]) else rows[:0]
        if sums[:, missing].sum() > TIE:
            yield feature, rows, False
            yield feature, np.roll(rows, len(missing)), True
        else:
            yield feature, rows, None
