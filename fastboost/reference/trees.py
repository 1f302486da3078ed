"""Stumps and trees by trying every split."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

TIE = 1e-12  # gains, and weights, closer than this share of a node's weight count as equal
MOST_UNCHARGED = 32  # a column of more categories is charged for the gain that chance gives it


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
    categories: tuple[int, ...] | None = None  # if categorical, the codes that go left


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
    max_depth, criterion, min_samples_leaf, min_weight_fraction_leaf
        As for `fastboost.DecisionTree`.
    n_categories : array of int, optional
        Where it is positive, the feature holds category codes.
    order : ndarray of shape (n_features, n_rows), optional
        Each feature's rows by ascending value; passing it saves sorting again.

    Returns
    -------
    Node
        The root, with `value`, `split`, `left` and `right`.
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
    counts = np.zeros(X.shape[1], int) if n_categories is None else np.asarray(n_categories)
    rules = _Rules(criterion, min_samples_leaf, max(TIE, min_weight_fraction_leaf - TIE))
    split = _best_split(X, sums, order, counts, rules) if max_depth else None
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
            min_weight_fraction_leaf=min_weight_fraction_leaf
            * (weights.sum() / weights[side].sum()),
            n_categories=counts,
            order=order if max_depth > 1 else order[:1],
        )
        for side in (goes_left, ~goes_left)
    )
    return Node(value, split, left, right)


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


class _Rules(NamedTuple):
    criterion: str
    min_leaf: int
    least_share: float  # of the node's weight, that each side must exceed


# The gain of each split along one ordering, or -1 where it is not allowed, and the split by index.
type _Sweep = tuple[NDArray[Any], Callable[[int], Split]]


def _best_split(
    X: NDArray[Any], sums: NDArray[Any], order: NDArray[Any], counts: NDArray[Any], rules: _Rules
) -> Split | None:
    """The first split whose gain ties with the highest. `sums[class, row]` are the weights."""
    totals = sums[:, order[0]].sum(axis=1, keepdims=True)
    sums, totals = sums / totals.sum(), totals / totals.sum()
    if 1 - totals.max() <= TIE:
        return None
    sweeps: list[_Sweep] = []
    for feature, rows in enumerate(order):
        column, n_codes = X[:, feature], counts[feature]
        if n_codes:
            is_charged = n_codes > MOST_UNCHARGED and X.shape[1] > 1
            sweeps += _category_sweeps(
                feature, column[rows], sums[:, rows], n_codes, is_charged, rules
            )
            continue
        missing = rows[np.isnan(column[rows])] if np.isnan(column[rows[-1]]) else rows[:0]
        # Missing values are tried on both sides, if they have weight or their rows are counted.
        sides: list[bool | None] = [None]
        if sums[:, missing].sum() > TIE or (len(missing) and rules.min_leaf > 1):
            sides = [False, True]
        for side in sides:
            ranked = np.roll(rows, len(missing)) if side else rows
            left = np.cumsum(sums[:, ranked[:-1]], axis=1)
            sweeps.append(_threshold_sweep(feature, column[ranked], left, totals, side, rules))
    highest = max((gains.max(initial=-1.0) for gains, _ in sweeps), default=-1.0)
    if highest == -1:
        return None
    gains, split_at = next(sweep for sweep in sweeps if (sweep[0] >= highest - TIE).any())
    return split_at(int(np.argmax(gains >= highest - TIE)))


def _gains(left: NDArray[Any], totals: NDArray[Any], rules: _Rules) -> NDArray[Any]:
    """Of the splits with the weights `left[class, split]`; -1 where a side is too light."""
    share = left.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        if rules.criterion == "error":
            gains = left.max(axis=0) + (totals - left).max(axis=0) - totals.max()
        else:
            gains = ((left - share * totals) ** 2).sum(axis=0) / (share * (1 - share))
    return np.where((share > rules.least_share) & (1 - share > rules.least_share), gains, -1.0)


def _threshold_sweep(
    feature: int,
    values: NDArray[Any],
    left: NDArray[Any],
    totals: NDArray[Any],
    missing_left: bool | None,
    rules: _Rules,
) -> _Sweep:
    """A split after each of the sorted values. With none missing, those take the heavier side."""
    allowed = (values[:-1] < values[1:]) | (np.isnan(values[1:]) > np.isnan(values[:-1]))
    allowed[: rules.min_leaf - 1] = allowed[max(0, len(values) - rules.min_leaf) :] = False
    shares = left.sum(axis=0)

    def split_at(last: int) -> Split:
        low, high = values[last : last + 2]
        threshold = np.inf if np.isnan(high) else low / 2 + high / 2
        side = shares[last] > 0.5 + TIE if missing_left is None else missing_left
        return Split(feature, float(low if threshold == high else threshold), bool(side))

    return np.where(allowed, _gains(left, totals, rules), -1.0), split_at


def _category_sweeps(
    feature: int,
    values: NDArray[Any],
    sums: NDArray[Any],
    n_codes: int,
    is_charged: bool,
    rules: _Rules,
) -> Iterator[_Sweep]:
    """For each class, the splits of the categories in the order of their share of that class."""
    codes = np.nan_to_num(values, nan=n_codes).astype(int)  # missing values are the last category
    cells = np.array([np.bincount(codes, weights, n_codes + 1) for weights in sums])
    weights, totals = cells.sum(axis=0), cells.sum(axis=1, keepdims=True)
    held = np.flatnonzero(weights > TIE)
    for label in range(len(sums) == 2, len(sums)):  # two classes have one order between them
        rates = np.floor(cells[label, held] / weights[held] * 2**30 + 0.5)
        ranked = held[np.argsort(rates, kind="stable")]
        credit = _credit(sums, cells[:, held], label) if is_charged else 1.0
        if credit > 1e-9:
            left = cells[:, ranked[:-1]].cumsum(axis=1)
            gains = _gains(left, totals, rules)
            gains = np.where(gains > -1, gains * credit, -1.0)
            sizes = np.bincount(codes, minlength=n_codes + 1)
            yield _set_sweep(feature, ranked, gains, left.sum(axis=0), sizes, rules.min_leaf)


def _credit(sums: NDArray[Any], cells: NDArray[Any], label: int) -> float:
    """The part of a class's variation between the categories that chance does not explain."""
    mean, weights = sums[label].sum(), cells.sum(axis=0)
    variation = ((cells[label] - weights * mean) ** 2 / weights).sum()
    noise = ((sums[label] - sums.sum(axis=0) * mean) ** 2).sum()
    freedom = max(len(weights) - 2, 0)
    plain_mean = (cells[label] / weights).mean()
    skew = max(plain_mean / max(mean, TIE), (1 - plain_mean) / max(1 - mean, TIE))
    return float(1 - (freedom + 4 * np.sqrt(2 * freedom)) * noise * skew / max(variation, TIE))


def _set_sweep(
    feature: int,
    ranked: NDArray[Any],
    gains: NDArray[Any],
    shares: NDArray[Any],
    sizes: NDArray[Any],
    min_leaf: int,
) -> _Sweep:
    """A split after each ranked category. The others, which have no weight, go as missing ones."""
    missing, left_sizes = len(sizes) - 1, sizes[ranked[:-1]].cumsum()
    right_sizes, n_others = sizes[ranked].sum() - left_sizes, sizes.sum() - sizes[ranked].sum()
    if missing in ranked:
        missing_left = np.cumsum(ranked[:-1] == missing) > 0
    else:  # the heavier side, unless the other needs their rows
        is_heavier = shares > 0.5 + TIE
        missing_left = is_heavier ^ (np.where(is_heavier, right_sizes, left_sizes) < min_leaf)
    smaller = np.minimum(
        left_sizes + n_others * missing_left, right_sizes + n_others * ~missing_left
    )

    def split_at(last: int) -> Split:
        goes_left = np.full(len(sizes), missing_left[last])
        goes_left[ranked] = np.arange(len(ranked)) <= last
        categories = tuple(np.flatnonzero(goes_left[:missing]).tolist())
        return Split(feature, np.inf, bool(missing_left[last]), categories)

    return np.where(smaller >= min_leaf, gains, -1.0), split_at
