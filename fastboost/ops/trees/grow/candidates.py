"""Which splits are allowed, and how the first of the best ones is recognised.

The winner is the first candidate whose gain is within `TIE` of the highest. A search records the
highest gain so far, and the last candidate that raised it by more than `TIE`: nothing before that
one can win. Nearly always it is the winner. If smaller rises leave it behind, the node is searched
again with its floor at the known winning gain, and the first candidate to reach that is recorded.
"""

import numpy as np

from ..._runtime import Array, Bundle, greater, inline, lesser, record_type
from ..nodes import TIE
from .growth import Growth
from .problem import Problem

CANDIDATE = record_type(
    [
        ("highest", np.float64),  # the highest gain that was offered, or NO_GAIN
        ("gain", np.float64),  # the recorded candidate's own
        ("credit", np.float64),  # of a categorical split: the part of its gain that competed
        ("before", np.int64),  # the threshold follows the node's last row up to this position
        ("after", np.int64),  # and precedes its first row from this one
        ("feature", np.int32),  # the column
        ("category_set", np.int32),  # of a categorical split: its row of bits
        ("missing_left", np.bool_),  # where missing values go
        ("holds_common", np.bool_),  # whether the node has rows with the feature's common value
        ("is_tight", np.bool_),  # whether the node is known to have the values at both positions
    ],
    align=True,
)

SWEEP = record_type(
    [
        ("feature", np.int32),  # the column whose splits are being offered
        ("missing_left", np.bool_),  # whether the left-hand sums include its missing values
        ("holds_missing", np.bool_),  # whether the node has any
        ("holds_common", np.bool_),  # whether the node has rows with its common value
        ("is_tight", np.bool_),  # as for the candidates
    ],
    align=True,
)

NO_GAIN = -2.0  # below every floor


class Search(Bundle):
    """One task's results and its state as it sweeps along a feature in one node."""

    criterion: int  # its place in `criteria`; kernels are compiled for each
    first_feature: int  # the task searches the features from here
    stop_feature: int  # up to here
    nodes: Array  # of the newest nodes, those from the first number up to the second
    found: Array  # [node] of CANDIDATE
    sweep: Array  # one SWEEP
    left: Array  # [channel]: the sums to the left of the split being tried


@inline()
def own_nodes(growth: Growth, nodes: Array) -> tuple[int, int]:
    """The first and the stop of a task's share of the newest nodes."""
    return greater(nodes[0], growth.level[0].first), lesser(nodes[1], growth.level[0].stop)


@inline()
def offer_split(
    growth: Growth,
    problem: Problem,
    search: Search,
    node: int,
    gain: float,
    left_share: float,
    left_count: float,
    before: int,
    after: int,
) -> bool:
    """Offer a split of the node's current sweep, and return whether it was recorded.

    `left_count` is the last channel's sum, and matters only if that channel counts rows.
    """
    found, state = search.found[node], growth.states[node]
    has_two_sides = (left_share > state.least_share) & (1 - left_share > state.least_share)
    if gain <= found.highest or not has_two_sides or gain < state.floor:
        return False
    right_count = growth.totals[node, problem.n_channels - 1] - left_count
    is_small = (left_count < problem.min_leaf) | (right_count < problem.min_leaf)
    if is_small & (problem.min_leaf > 1):
        return False
    is_recorded = gain > found.highest + TIE
    found.highest = gain
    if is_recorded:
        sweep = search.sweep[0]
        found.gain, found.before, found.after = gain, before, after
        found.feature, found.holds_common = sweep.feature, sweep.holds_common
        found.is_tight = sweep.is_tight
        # Where nothing is missing now, what is missing later follows the greater weight.
        found.missing_left = sweep.missing_left if sweep.holds_missing else left_share > 0.5 + TIE
    return is_recorded
