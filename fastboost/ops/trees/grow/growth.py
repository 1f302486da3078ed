"""The tree being grown: its nodes, and what the search knows about each.

Nodes are numbered level by level, and siblings are adjacent. Every sum over rows has one
*channel* per class, and a last one that counts rows if `min_leaf` needs it.

Regression is two classes in disguise. A row whose target lies a share s of the way through its
node's range gives s of its weight to class 1 and the rest to class 0. The Gini gain is then the
fall in squared error, up to a constant, so one search serves both.
"""

import math

import numpy as np

from ..._runtime import Array, Bundle, greater, inline, kernel, record_type
from ..nodes import TIE

WORK = record_type(
    [
        ("weight", np.float64),
        ("floor", np.float64),  # no split with a lower gain can win
        ("least_share", np.float64),  # of its weight, that each side of a split must exceed
        ("rounding", np.float64),  # bounds the error in the node's histogram
        ("low", np.float64),  # the range of the regression targets
        ("high", np.float64),
        ("row_share", np.float64),  # in a sample of the rows
        ("cut", np.int64),  # the first position that goes right
        ("parent", np.int32),
        ("moved_by", np.int32),  # the feature whose walk may move the node's rows, or -1
        ("default", np.int32),  # where rows go unless a walk moves them
        ("missing_right", np.bool_),
        ("open", np.bool_),  # still to be searched
        ("split", np.bool_),
        ("subtracted", np.bool_),  # the histogram is the parent's less the sibling's
    ],
    align=True,
)

LEVEL = record_type(
    [
        ("first_parent", np.int64),
        ("first", np.int64),
        ("stop", np.int64),
        ("n_planned", np.int64),  # the nodes, and then the rows, in the plan for its histograms
        ("n_picked", np.int64),
    ]
)


class Growth(Bundle):
    nodes: Array  # of NODE
    work: Array  # of WORK
    totals: Array  # [node, channel]
    level: Array  # one LEVEL: the newest nodes
    node_of_row: Array
    weights: Array
    labels: Array  # empty for regression
    shares: Array  # empty for classification
    n_classes: int
    n_channels: int
    is_regression: bool
    by_error: int
    min_leaf: int
    min_fraction: float  # of the root's weight, in each leaf


@inline()
def add_row(growth: Growth, row: int, sums: Array, node: int) -> None:
    label = 0 if growth.is_regression else growth.labels[row]
    add_weight(growth, row, growth.weights[row], label, sums, node)


@inline()
def add_weight(growth: Growth, row: int, weight: float, label: int, sums: Array, node: int) -> None:
    """`add_row`, when the row's weight and label are at hand."""
    if growth.is_regression:
        part = weight * growth.shares[row]
        sums[node, 0] += weight - part
        sums[node, 1] += part
    else:
        sums[node, label] += weight
    if growth.min_leaf > 1:
        sums[node, growth.n_classes] += 1.0


@inline()
def holds_row(growth: Growth, node: int, row: int) -> bool:
    """Whether a row has weight and is in a node. At the root, `node_of_row` may be out of date."""
    return growth.weights[row] > 0 and (node == 0 or growth.node_of_row[row] == node)


@inline()
def weight_of(growth: Growth, sums: Array, index: int) -> float:
    weight = 0.0
    for label in range(growth.n_classes):
        weight += sums[index, label]
    return weight


@kernel()
def open_level(growth: Growth) -> int:
    """Make the newest nodes leaves, and open those that a split could improve. Counts them."""
    n_open = 0
    for node in range(growth.level[0].first, growth.level[0].stop):
        state = growth.work[node]
        state.weight, largest = weight_of(growth, growth.totals, node), 0.0
        for label in range(growth.n_classes):
            largest = greater(largest, growth.totals[node, label])
        state.open = state.weight - largest > TIE * state.weight > 0
        if growth.min_leaf > 1:
            state.open &= growth.totals[node, growth.n_classes] >= 2 * growth.min_leaf
        state.least_share = greater(
            TIE, growth.min_fraction * growth.work[0].weight / state.weight - TIE
        )
        state.open &= state.least_share < 0.5
        state.floor, state.split = -1.0, False
        n_open += state.open
    return n_open


@inline()
def make_leaf(growth: Growth, node: int, parent: int) -> None:
    leaf, state = growth.nodes[node], growth.work[node]
    leaf.threshold, leaf.gain, leaf.feature, leaf.child = math.inf, 0.0, 0, 0
    leaf.category_set, leaf.missing_left = -1, 1
    state.parent, state.default, state.moved_by = parent, node, -1
    state.open = state.split = False


@kernel()
def plant_root(growth: Growth) -> None:
    growth.level[0].first, growth.level[0].stop = 0, 1
    make_leaf(growth, 0, 0)


@kernel()
def fill_leaf_values(growth: Growth, sums: Array, values: Array) -> None:
    """Copy out each leaf's class weights or mean. Inner nodes get zeros."""
    for node in range(growth.level[0].stop):
        for column in range(values.shape[1]):
            values[node, column] = 0.0 if growth.nodes[node].child else sums[node, column]
