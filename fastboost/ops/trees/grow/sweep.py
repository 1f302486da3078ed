"""The exact search for thresholds at deep levels, which have no histograms.

A sweep visits a feature's rows in order, for all nodes at once, and tries a split at each change of
value. It has no branch that is hard to predict: one *tag* says all about a row, rows that are out
of play go to node 0, and a `screen` rules out nearly every threshold.

A feature with missing values is swept twice, with them on the right and then on the left. The
first sweep ends at the split of missing from present.
"""

import numpy as np

from ..._runtime import Array, Bundle, greater, inline, kernel, lesser, prefetch, record_type
from ..nodes import TIE
from .candidates import NO_GAIN, Search
from .columns import NEW_VALUE, ROW, Columns
from .criteria import most_gain, open_screen, surplus, with_row
from .criteria.screen import two_class_screen
from .growth import Growth, add_row, is_sampled
from .offers import offer_threshold
from .problem import Problem, is_present, weight_of

_LOOKAHEAD = 32
_OUT_OF_REACH = 1e30  # of any gain

TAG = record_type(
    [
        ("weight", np.float64),  # 0 if the row is out of play
        ("node", np.uint32),  # likewise
        ("label", np.uint32),  # 0 for regression
    ]
)

# Where one node stands in a sweep. The first four fields are its screen.
_CURSOR = record_type(
    [
        ("share", np.float64),  # of the node's weight, on the left
        ("squares", np.float64),  # the screen's second number
        ("overlap", np.float64),  # its third
        ("constant", np.float64),  # its last
        ("scale", np.float64),  # 1 / the node's weight
        ("bar", np.float64),  # what a split must gain
        ("last", np.int64),  # the position of the node's latest row, or -1
        ("active", np.int64),  # whether the node is listed in `RowScan.nodes`
    ]
)


class RowScan(Bundle):
    """One task's scratch, for one feature's sums in every node."""

    tags: Array  # [row] of TAG, shared by all tasks
    cursors: Array  # [node] of _CURSOR
    nodes: Array  # those that the feature might split
    missing: Array  # [node, channel]: the sums over its missing values
    common: Array  # [node, channel]: the sums over its common value


def new_row_scan(growth: Growth, tags: Array) -> RowScan:
    shape = growth.totals.shape
    cursors, nodes = np.zeros(shape[0], _CURSOR), np.zeros(shape[0], np.uint32)
    return RowScan(tags, cursors, nodes, np.zeros(shape), np.zeros(shape))


@kernel()
def tag_rows(growth: Growth, tags: Array, problem: Problem) -> None:
    """Gather all that a sweep needs of each row, so that it costs one cache miss."""
    for row in range(len(tags)):
        tag, node, weight = tags[row], growth.node_of_row[row], problem.weights[row]
        in_play = growth.states[node].open & (weight > 0)
        tag.node, tag.weight = node * in_play, weight * in_play
        tag.label = 0 if problem.is_regression else problem.labels[row]


@kernel()
def search_rows(
    columns: Columns, growth: Growth, search: Search, scan: RowScan, problem: Problem
) -> None:
    """Search one task's numeric features in the newest nodes."""
    for node in range(growth.level[0].first, growth.level[0].stop):
        search.found[node].highest = NO_GAIN
    for column in range(search.first_feature, search.stop_feature):
        feature = columns.features[column]
        if feature.categorical or feature.n_bins < 2:
            continue
        nodes = scan.nodes[: _activate_nodes(columns, growth, problem, scan, column)]
        is_searched = feature.common < 0 or _may_gain(growth, problem, search, scan, nodes)
        for missing_left in range(is_searched * (1 + (feature.missing < feature.stop))):
            for node in nodes:
                _begin_node(columns, growth, problem, search, scan, node, column, missing_left)
            start = feature.start
            for stop in (feature.common, feature.missing):
                if stop < 0:
                    continue
                _sweep_nodes(columns, growth, problem, search, scan, start, stop)
                start = stop + 1
                for node in nodes:
                    sweep, cursor = search.sweeps[node], scan.cursors[node]
                    crosses = stop == feature.common and sweep.holds_common
                    ends = stop == feature.missing and sweep.holds_missing and not missing_left
                    if cursor.last >= 0 and (crosses or ends):
                        offer_threshold(growth, problem, search, np.int64(node), cursor.last, stop)
                    if crosses:
                        cursor.last = stop
                        for channel in range(problem.n_channels):
                            search.left[node, channel] += scan.common[node, channel]
                        _refresh(growth, problem, search, scan, node)
        for node in nodes:
            scan.cursors[node].active = False


@inline()
def _may_gain(
    growth: Growth, problem: Problem, search: Search, scan: RowScan, nodes: Array
) -> bool:
    """One side of every split lacks the common value, and that may leave it too light."""
    for node in nodes:
        state = growth.states[node]
        rest = 1 - weight_of(problem, scan.common, node) / state.weight
        if most_gain(search, rest) + TIE >= greater(state.floor, search.found[node].highest):
            return True
    return False


@inline()
def _begin_node(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    search: Search,
    scan: RowScan,
    node: int,
    column: int,
    side: int,
) -> None:
    """Start a node's sweep, with its missing values on the left if `side` is 1."""
    cursor, sweep, scale = scan.cursors[node], search.sweeps[node], 1 / growth.states[node].weight
    has_common = columns.features[column].common >= 0
    sweep.feature, sweep.missing_left = column, side > 0
    sweep.holds_missing = is_present(problem, scan.missing, node, scale)
    sweep.holds_common = has_common and is_present(problem, scan.common, node, scale)
    for channel in range(problem.n_channels):
        search.left[node, channel] = scan.missing[node, channel] * side
    cursor.last, cursor.scale = -1, scale
    _refresh(growth, problem, search, scan, node)


@inline()
def _refresh(growth: Growth, problem: Problem, search: Search, scan: RowScan, node: int) -> None:
    """Bring a node's screen and bar up to date with its left-hand sums."""
    cursor, screen = scan.cursors[node], two_class_screen(growth, node, search.left[node])
    if problem.n_classes > 2:
        screen = open_screen(search, growth, problem, node, search.left[node])
    cursor.share, cursor.squares, cursor.overlap, cursor.constant = screen
    cursor.bar = greater(growth.states[node].floor, search.found[node].highest)
    if not is_sampled(growth, node, search.sweeps[node].feature):
        cursor.bar = _OUT_OF_REACH


@inline()
def _sweep_nodes(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    search: Search,
    scan: RowScan,
    start: int,
    stop: int,
) -> None:
    """Cross a range of positions, trying every threshold inside it."""
    entries, value_start, left = columns.order[start:], start, search.left
    for i in range(stop - start):
        later = entries[np.uint64(lesser(i + _LOOKAHEAD, stop - start - 1))] & ROW
        prefetch(scan.tags, later)
        row = entries[i] & ROW
        value_start = start + i if entries[i] >= NEW_VALUE else value_start
        node, weight, label = scan.tags[row].node, scan.tags[row].weight, scan.tags[row].label
        cursor = scan.cursors[node]
        if problem.n_classes == 2:
            second = left[node, 1] * cursor.scale
            screen = left[node, 0] * cursor.scale + second, second, 0.0, cursor.constant
        else:
            screen = cursor.share, cursor.squares, cursor.overlap, cursor.constant
        is_threshold = (np.uint64(cursor.last) < np.uint64(value_start)) & (node != 0)
        if is_threshold & (surplus(search, problem, screen, cursor.bar) >= 0):
            offer_threshold(growth, problem, search, np.int64(node), cursor.last, start + i)
            cursor.bar = greater(cursor.bar, search.found[node].highest)
        cursor.last = start + i
        if problem.n_classes > 2:
            part, prior = left[node, label], growth.totals[node, label]
            scale = cursor.scale
            screen = with_row(search, screen, weight * scale, part * scale, prior * scale)
            cursor.share, cursor.squares, cursor.overlap, _ = screen
        if problem.is_regression:
            prefetch(growth.shares, later)
        add_row(growth, problem, row, weight, label, left, node)


@inline()
def _activate_nodes(
    columns: Columns, growth: Growth, problem: Problem, scan: RowScan, column: int
) -> int:
    """List the open nodes that the feature might split, with their missing and common sums."""
    feature, count = columns.features[column], 0
    if feature.common < 0:
        for node in range(growth.level[0].first, growth.level[0].stop):
            if growth.states[node].open:
                count = _activate(problem, scan, node, count)
    scan.cursors[0].active = True
    for position in range(feature.missing if feature.common < 0 else feature.start, feature.stop):
        row = columns.order[position] & ROW
        tag = scan.tags[row]
        node = tag.node * (position != feature.common)
        if not scan.cursors[node].active:
            count = _activate(problem, scan, node, count)
        sums = scan.common if position < feature.missing else scan.missing
        add_row(growth, problem, row, tag.weight, tag.label, sums, node)
    for node in scan.nodes[: count if feature.common >= 0 else 0]:
        for channel in range(problem.n_channels):
            listed = scan.common[node, channel] + scan.missing[node, channel]
            scan.common[node, channel] = growth.totals[node, channel] - listed
    return count


@inline()
def _activate(problem: Problem, scan: RowScan, node: int, count: int) -> int:
    scan.cursors[node].active, scan.nodes[count] = True, node
    for channel in range(problem.n_channels):
        scan.common[node, channel] = scan.missing[node, channel] = 0.0
    return count + 1
