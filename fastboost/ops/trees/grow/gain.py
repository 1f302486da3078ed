"""What a split is worth, and how the first of the best ones is recognised.

With class weights L on the left of a node whose class weights are T, the gain is the fall in
weighted Gini impurity, W / (W_L W_R) * sum over classes of (L - W_L T / W)**2, or in the weight
of the mistakes, max L + max (T - L) - max T.

The winner is the first candidate whose gain is within `TIE` of the highest. A search records the
highest gain so far, and the last candidate that raised it by more than `TIE`: nothing before that
one can win. Nearly always it is the winner. If smaller rises leave it behind, the node is searched
again with its floor at the known winning gain, and the first candidate to reach that is recorded.
"""

from typing import Any

import numpy as np

from ..._runtime import Array, Bundle, greater, inline, record_type
from ..nodes import TIE
from .growth import Growth

CANDIDATE = record_type(
    [
        ("highest", np.float64),
        ("gain", np.float64),
        ("before", np.int64),  # the threshold follows the node's last row up to this position
        ("after", np.int64),  # and precedes its first row from this one
        ("feature", np.int32),
        ("category_set", np.int32),
        ("missing_left", np.bool_),
        ("holds_common", np.bool_),  # whether the node has rows with the feature's common value
    ],
    align=True,
)

_SWEEP = record_type(
    [
        ("feature", np.int32),
        ("missing_left", np.bool_),
        ("holds_missing", np.bool_),
        ("holds_common", np.bool_),
    ],
    align=True,
)

NO_GAIN = -2.0  # below every floor


class Search(Bundle):
    """One task's results and its state, by node, as it sweeps along a feature."""

    first_feature: int
    stop_feature: int
    found: Array  # of CANDIDATE
    sweeps: Array  # of _SWEEP
    left: Array  # [node, channel]


def new_search(growth: Growth, found: Array, first_feature: int, stop_feature: int) -> Search:
    sweeps, left = np.zeros(len(growth.nodes), _SWEEP), np.zeros(growth.totals.shape)
    return Search(first_feature, stop_feature, found, sweeps, left)


@inline()
def gini_gain(spread: float, left_share: float) -> float:
    """The gain, given the sum of squares above, with all weights as shares of the node's."""
    return spread / (left_share * (1 - left_share))


@inline()
def has_two_sides(left_share: float, least_share: float) -> bool:
    return (left_share > least_share) & (1 - left_share > least_share)


@inline()
def has_enough_rows(growth: Growth, left_count: float, count: float) -> bool:
    return (left_count >= growth.min_leaf) & (count - left_count >= growth.min_leaf)


@inline()
def offer_split(growth: Growth, search: Search, node: int, before: int, after: int) -> bool:
    """Offer the split whose left-hand sums are in `search.left`. True if it is recorded."""
    left, totals, n_classes = search.left, growth.totals, growth.n_classes
    scale = 1 / growth.work[node].weight
    left_share = spread = 0.0
    if n_classes == 2 and not growth.by_error:  # the usual case, without loops
        left_share = (left[node, 0] + left[node, 1]) * scale
        spread = 2 * ((left[node, 1] - left_share * totals[node, 1]) * scale) ** 2
        gain = gini_gain(spread, left_share)
    else:
        for label in range(n_classes):
            left_share += left[node, label] * scale
        if growth.by_error:
            most_left = most_right = most = 0.0
            for label in range(n_classes):
                most_left = greater(most_left, left[node, label])
                most_right = greater(most_right, totals[node, label] - left[node, label])
                most = greater(most, totals[node, label])
            gain = (most_left + most_right - most) * scale
        else:
            for label in range(n_classes):
                spread += ((left[node, label] - left_share * totals[node, label]) * scale) ** 2
            gain = gini_gain(spread, left_share)
    if gain <= search.found[node].highest or not has_two_sides(
        left_share, growth.work[node].least_share
    ):
        return False
    if growth.min_leaf > 1 and not has_enough_rows(
        growth, left[node, n_classes], totals[node, n_classes]
    ):
        return False
    return offer_gain(growth, search, node, gain, left_share, before, after)


@inline()
def offer_gain(
    growth: Growth,
    search: Search,
    node: int,
    gain: float,
    left_share: float,
    before: int,
    after: int,
) -> bool:
    found, sweep = search.found[node], search.sweeps[node]
    if gain < growth.work[node].floor or gain <= found.highest:
        return False
    leaps = gain > found.highest + TIE
    found.highest = gain
    if leaps:
        found.gain, found.before, found.after = gain, before, after
        found.feature, found.holds_common = sweep.feature, sweep.holds_common
        # Where nothing is missing now, what is missing later follows the greater weight.
        found.missing_left = sweep.missing_left if sweep.holds_missing else left_share > 0.5 + TIE
    return leaps


@inline()
def begin_sweep(
    sweep: Any, feature: int, missing_left: bool, missing: float, common: float
) -> None:
    """Start a node's sweep, given the shares of its weight at missing and common values."""
    sweep.feature, sweep.missing_left = feature, missing_left
    sweep.holds_missing, sweep.holds_common = missing > TIE, common > TIE
