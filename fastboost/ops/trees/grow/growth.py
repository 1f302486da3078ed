"""The tree being grown: its nodes, what the search knows about each, and where the rows are.

Nodes are numbered level by level, and siblings are adjacent. A *share* is a weight divided by the
node's, and gains are in those units until a split is settled.
"""

import math
from typing import Any

import numpy as np

from ..._runtime import Array, Bundle, greater, inline, kernel, lesser, record_type
from ..nodes import NODE, TIE
from .problem import Problem, weight_of

_SPARE_NODES = 2

NODE_STATE = record_type(
    [
        ("weight", np.float64),  # of the node's rows
        ("floor", np.float64),  # no split with a lower gain can win
        ("least_share", np.float64),  # that each side of a split must exceed
        ("rounding", np.float64),  # bounds the error in the node's histogram
        ("low", np.float64),  # the least of its regression targets
        ("high", np.float64),  # the greatest
        ("lowest", np.float64),  # the least value that monotone constraints allow it
        ("highest", np.float64),  # the greatest
        ("work", np.float64),  # the cost of its search, by which nodes are shared out to threads
        ("n_rows", np.int64),  # that have weight
        ("place", np.int64),  # where its histogram starts
        ("stripe_place", np.int64),  # where its stripes after the first start
        ("n_read", np.int32),  # the rows that are added up for its histogram
        ("n_stripes", np.int32),  # that those are cut into; 0 if the node is not read
        ("resolution", np.int32),  # of its histogram
        ("cut", np.int64),  # the first position that goes right
        ("cut_bin", np.int32),  # the bin of that position, counted from the feature's first
        ("window_start", np.int32),  # the first of the `feature_ranks` that it searches
        ("window_size", np.int32),  # their number
        ("parent", np.int32),  # 0 for the root
        ("moved_by", np.int32),  # the feature whose walk may move the node's rows, or -1
        ("default", np.int32),  # where rows go unless a walk moves them
        ("missing_right", np.bool_),  # where that walk sends missing values
        ("open", np.bool_),  # still to be searched
        ("split", np.bool_),  # searched, and to be given children
        ("subtracted", np.bool_),  # the histogram is the parent's less the sibling's
    ],
    align=True,
)

LEVEL = record_type(
    [
        ("first_parent", np.int64),  # the first node of the level before
        ("first", np.int64),  # its own first node
        ("stop", np.int64),  # one past its last, which is the size of the tree so far
        ("n_planned", np.int64),  # the nodes of the last tree that the root's plan is about
        ("place", np.int64),  # where its histograms start
        ("ahead_from", np.int64),  # a node of this many stripes is read before the search starts
        ("is_filled", np.int64),  # 1 once its histograms are complete
    ]
)


class Growth(Bundle):
    """What kernels write while a tree grows. The next tree reuses it."""

    nodes: Array  # [node] of NODE: the tree itself
    states: Array  # [node] of NODE_STATE
    totals: Array  # [node, channel]: the sums over its rows
    chunk_totals: Array  # [chunk, node, channel]: those of its segments; the first becomes `totals`
    means: Array  # [node]: of its targets; regression only
    level: Array  # one LEVEL: the newest nodes
    node_of_row: Array  # [row]: its deepest node so far
    is_regression: int  # for the rules; as a boolean it would double the compiling
    feature_ranks: Array  # [feature]: its place in this tree's shuffle; empty if all are searched
    directions: Array  # [feature]: 1 or -1 if values must rise or fall along it; empty if none must


def new_growth(
    n_rows: int, n_nodes: int, n_chunks: int, problem: Problem, n_shuffled: int, directions: Array
) -> Growth:
    """Allocate for up to `n_nodes`."""
    n_nodes += _SPARE_NODES
    # Bytes would do for shallow trees, but each dtype has the whole search compiled again.
    node_type = np.uint16 if n_nodes <= 2**16 else np.uint32
    chunk_totals = np.zeros((n_chunks, n_nodes, problem.n_channels))
    return Growth(
        nodes=np.zeros(n_nodes, NODE),
        states=np.zeros(n_nodes, NODE_STATE),
        totals=chunk_totals[0],
        chunk_totals=chunk_totals,
        means=np.zeros(n_nodes),
        level=np.zeros(1, LEVEL),
        node_of_row=np.zeros(n_rows, node_type),
        is_regression=int(problem.is_regression),
        feature_ranks=np.zeros(n_shuffled, np.int64),
        directions=directions,
    )


def is_for_stumps(growth: Growth) -> bool:
    """Whether there is room for no level below the root's children."""
    return len(growth.nodes) <= 3 + _SPARE_NODES


@inline()
def is_sampled(growth: Growth, node: int, column: Any) -> bool:
    """Whether a node searches a feature; see `rules/sampling.py`."""
    n_features, state = len(growth.feature_ranks), growth.states[node]
    if n_features == 0:
        return True
    place = growth.feature_ranks[column] - state.window_start
    return place + n_features * (place < 0) < state.window_size


@inline()
def target_scale(extent: Any) -> float:
    """1 over the width of the range from `extent.low` to `extent.high`."""
    return 1 / greater(extent.high - extent.low, 1e-300)


@inline()
def target_share(target: float, low: float, scale: float) -> float:
    """How far a target lies through a range. Rows of other nodes, or of no weight, lie outside."""
    return lesser(greater((target - low) * scale, 0.0), 1.0)


@kernel()
def open_level(growth: Growth, problem: Problem) -> int:
    """Open those of the newest nodes that a split could improve, and count them."""
    n_open = 0
    for node in range(growth.level[0].first, growth.level[0].stop):
        state = growth.states[node]
        state.weight, largest = weight_of(problem, growth.totals, node), 0.0
        for label in range(problem.n_classes):
            largest = greater(largest, growth.totals[node, label])
        state.open = state.weight - largest > TIE * state.weight > 0
        if problem.min_leaf > 1:
            state.open &= growth.totals[node, problem.n_classes] >= 2 * problem.min_leaf
        state.least_share = greater(
            TIE, problem.min_fraction * growth.states[0].weight / state.weight - TIE
        )
        state.open &= state.least_share < 0.5
        state.floor, state.split, state.work = -1.0, False, state.n_rows * state.open
        n_open += state.open
    return n_open


@inline()
def make_leaf(growth: Growth, node: int, parent: int) -> None:
    leaf, state = growth.nodes[node], growth.states[node]
    leaf.threshold, leaf.gain, leaf.feature, leaf.child = math.inf, 0.0, 0, 0
    leaf.category_set, leaf.missing_left = -1, 1
    state.parent, state.default, state.moved_by = parent, node, -1
    state.open = state.split = False


@kernel()
def plant_root(growth: Growth) -> None:
    """Cut the tree back to one leaf."""
    growth.level[0].first, growth.level[0].stop = 0, 1
    make_leaf(growth, 0, 0)


@kernel()
def fill_leaf_values(nodes: Array, sums: Array, values: Array) -> None:
    """Copy out each leaf's class weights or mean."""
    for node in range(len(values)):
        for column in range(0 if nodes[node].child else values.shape[1]):
            values[node, column] = sums[node, column]
