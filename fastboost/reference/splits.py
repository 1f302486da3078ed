"""One node's best split, by trying every one."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

TIE = 1e-12  # gains, and weights, closer than this share of a node's weight count as equal
MOST_UNCHARGED = 32  # a column of more categories is charged for the gain that chance gives it


class Split(NamedTuple):
    feature: int
    threshold: float
    missing_left: bool
    categories: tuple[int, ...] | None = None  # if categorical, the codes that go left


class Rules(NamedTuple):
    criterion: str
    min_leaf: int
    least_share: float  # of the node's weight, that each side must exceed
    is_searched: NDArray[Any]  # [feature]
    directions: NDArray[Any]  # [feature]: its monotone constraint
    bounds: tuple[float, float]  # on each side's share of class 1, along such a feature


# The gain of each split along one ordering, or -1 where it is not allowed, and the split by index.
type _Sweep = tuple[NDArray[Any], Callable[[int], Split]]


def best_split(
    X: NDArray[Any], sums: NDArray[Any], order: NDArray[Any], counts: NDArray[Any], rules: Rules
) -> Split | None:
    """The first split whose gain ties with the highest. `sums[class, row]` are the weights."""
    totals = sums[:, order[0]].sum(axis=1, keepdims=True)
    sums, totals = sums / totals.sum(), totals / totals.sum()
    if 1 - totals.max() <= TIE:
        return None
    sweeps: list[_Sweep] = []
    for feature, rows in enumerate(order):
        column, n_codes = X[:, feature], counts[feature]
        if not rules.is_searched[feature]:
            continue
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


def entropy(sums: NDArray[Any]) -> Any:
    """Of the class weights along the first axis, in bits, times their sum."""
    sums = np.maximum(sums, 1e-300)
    return (sums * np.log2(sums.sum(axis=0) / sums)).sum(axis=0)


def _gains(left: NDArray[Any], totals: NDArray[Any], rules: Rules) -> NDArray[Any]:
    """Of the splits with the weights `left[class, split]`; -1 where a side is too light."""
    share = left.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        if rules.criterion == "error":
            gains = left.max(axis=0) + (totals - left).max(axis=0) - totals.max()
        elif rules.criterion == "entropy":
            gains = entropy(totals) - entropy(left) - entropy(totals - left)
        else:
            gains = ((left - share * totals) ** 2).sum(axis=0) / (share * (1 - share))
    return np.where((share > rules.least_share) & (1 - share > rules.least_share), gains, -1.0)


def _threshold_sweep(
    feature: int,
    values: NDArray[Any],
    left: NDArray[Any],
    totals: NDArray[Any],
    missing_left: bool | None,
    rules: Rules,
) -> _Sweep:
    """A split after each of the sorted values. With none missing, those take the heavier side."""
    allowed = (values[:-1] < values[1:]) | (np.isnan(values[1:]) > np.isnan(values[:-1]))
    allowed[: rules.min_leaf - 1] = allowed[max(0, len(values) - rules.min_leaf) :] = False
    shares = left.sum(axis=0)
    if direction := rules.directions[feature]:
        allowed &= (left[1] - shares * totals[1]) * direction <= TIE
        for side in (left, totals - left):
            size, (lowest, highest) = np.maximum(side.sum(axis=0), 1e-300), rules.bounds
            allowed &= (side[1] >= lowest * size - TIE) & (side[1] <= highest * size + TIE)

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
    rules: Rules,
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
