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
from .columns import NEW_VALUE, ROW, Columns
from .gain import NO_GAIN, Search, begin_sweep, offer_split
from .growth import Growth, add_weight, weight_of
from .screen import open_screen, surplus, with_row

_LOOKAHEAD = 32

TAG = record_type([("weight", np.float64), ("node", np.uint32), ("label", np.uint32)])

_STATE = record_type(
    [(name, np.float64) for name in ("share", "own", "overlap", "constant", "scale", "bar")]
    + [("last", np.int64), ("active", np.int64)]  # the position of the node's latest row, or -1
)


class RowScan(Bundle):
    """Room for one feature's sums in every node."""

    tags: Array  # [row] of TAG, shared by all tasks
    states: Array  # [node] of _STATE: its screen, and what a split must gain
    nodes: Array  # those with rows listed in the feature
    missing: Array  # [node, channel]
    common: Array  # [node, channel]


def new_row_scan(growth: Growth, tags: Array) -> RowScan:
    shape = growth.totals.shape
    states, nodes = np.zeros(shape[0], _STATE), np.zeros(shape[0], np.uint32)
    return RowScan(tags, states, nodes, np.zeros(shape), np.zeros(shape))


@kernel()
def tag_rows(growth: Growth, tags: Array) -> None:
    for row in range(len(tags)):
        tag, node, weight = tags[row], growth.node_of_row[row], growth.weights[row]
        in_play = growth.work[node].open & (weight > 0)
        tag.node, tag.weight = node * in_play, weight * in_play
        tag.label = 0 if growth.is_regression else growth.labels[row]


@kernel()
def search_rows(columns: Columns, growth: Growth, search: Search, scan: RowScan) -> None:
    for node in range(growth.level[0].first, growth.level[0].stop):
        search.found[node].highest = NO_GAIN
    for column in range(search.first_feature, search.stop_feature):
        feature = columns.features[column]
        if feature.categorical or feature.n_bins < 2:
            continue
        nodes = scan.nodes[: _activate_nodes(columns, growth, scan, column)]
        is_searched = feature.common < 0 or _may_gain(growth, search, scan, nodes)
        for missing_left in range(is_searched * (1 + (feature.missing < feature.stop))):
            for node in nodes:
                _begin_node(columns, growth, search, scan, node, column, missing_left)
            start = feature.start
            for stop in (feature.common, feature.missing):
                if stop < 0:
                    continue
                _sweep_nodes(columns, growth, search, scan, start, stop)
                start = stop + 1
                for node in nodes:
                    sweep, state = search.sweeps[node], scan.states[node]
                    crosses = stop == feature.common and sweep.holds_common
                    ends = stop == feature.missing and sweep.holds_missing and not missing_left
                    if state.last >= 0 and (crosses or ends):
                        offer_split(growth, search, int(node), state.last, stop)
                    if crosses:
                        state.last = stop
                        for channel in range(growth.n_channels):
                            search.left[node, channel] += scan.common[node, channel]
                        _refresh(growth, search, scan, node)
        for node in nodes:
            scan.states[node].active = False


@inline()
def _may_gain(growth: Growth, search: Search, scan: RowScan, nodes: Array) -> bool:
    """No split gains more than twice the weight of its side without the common value."""
    for node in nodes:
        state = growth.work[node]
        rest = 1 - weight_of(growth, scan.common, node) / state.weight
        if 2 * rest + TIE >= greater(state.floor, search.found[node].highest):
            return True
    return False


@inline()
def _begin_node(
    columns: Columns,
    growth: Growth,
    search: Search,
    scan: RowScan,
    node: int,
    column: int,
    side: int,
) -> None:
    state, scale = scan.states[node], 1 / growth.work[node].weight
    missing = weight_of(growth, scan.missing, node) * scale
    has_common = columns.features[column].common >= 0
    common = weight_of(growth, scan.common, node) * scale if has_common else 0.0
    begin_sweep(search.sweeps[node], column, side > 0, missing, common)
    for channel in range(growth.n_channels):
        search.left[node, channel] = scan.missing[node, channel] * side
    state.last, state.scale = -1, scale
    _refresh(growth, search, scan, node)


@inline()
def _refresh(growth: Growth, search: Search, scan: RowScan, node: int) -> None:
    state = scan.states[node]
    state.share, state.own, state.overlap, state.constant = open_screen(
        growth, node, search.left[node]
    )
    state.bar = greater(growth.work[node].floor, search.found[node].highest)


@inline()
def _sweep_nodes(
    columns: Columns, growth: Growth, search: Search, scan: RowScan, start: int, stop: int
) -> None:
    """Cross a range of positions, trying every threshold inside it."""
    entries, value_start, left = columns.order[start:], start, search.left
    for i in range(stop - start):
        later = entries[np.uint64(lesser(i + _LOOKAHEAD, stop - start - 1))] & ROW
        prefetch(scan.tags, later)
        row = entries[i] & ROW
        value_start = start + i if entries[i] >= NEW_VALUE else value_start
        node, weight, label = scan.tags[row].node, scan.tags[row].weight, scan.tags[row].label
        state = scan.states[node]
        if growth.n_classes == 2:
            second = left[node, 1] * state.scale
            screen = left[node, 0] * state.scale + second, second, 0.0, state.constant
        else:
            screen = state.share, state.own, state.overlap, state.constant
        is_threshold = (np.uint64(state.last) < np.uint64(value_start)) & (node != 0)
        if is_threshold & (surplus(growth, screen, state.bar) >= 0):
            offer_split(growth, search, int(node), state.last, start + i)
            state.bar = greater(state.bar, search.found[node].highest)
        state.last = start + i
        if growth.n_classes > 2:
            screen = with_row(
                screen, weight, left[node, label], growth.totals[node, label], state.scale
            )
            state.share, state.own, state.overlap, _ = screen
        if growth.is_regression:
            prefetch(growth.shares, later)
        add_weight(growth, row, weight, label, left, node)


@inline()
def _activate_nodes(columns: Columns, growth: Growth, scan: RowScan, column: int) -> int:
    """List the open nodes that the feature might split, with their missing and common sums."""
    feature, count = columns.features[column], 0
    if feature.common < 0:
        for node in range(growth.level[0].first, growth.level[0].stop):
            if growth.work[node].open:
                count = _activate(growth, scan, node, count)
    scan.states[0].active = True
    for position in range(feature.missing if feature.common < 0 else feature.start, feature.stop):
        row = columns.order[position] & ROW
        tag = scan.tags[row]
        node = tag.node * (position != feature.common)
        if not scan.states[node].active:
            count = _activate(growth, scan, node, count)
        sums = scan.common if position < feature.missing else scan.missing
        add_weight(growth, row, tag.weight, tag.label, sums, node)
    for node in scan.nodes[: count if feature.common >= 0 else 0]:
        for channel in range(growth.n_channels):
            listed = scan.common[node, channel] + scan.missing[node, channel]
            scan.common[node, channel] = growth.totals[node, channel] - listed
    return count


@inline()
def _activate(growth: Growth, scan: RowScan, node: int, count: int) -> int:
    scan.states[node].active, scan.nodes[count] = True, node
    for channel in range(growth.n_channels):
        scan.common[node, channel] = scan.missing[node, channel] = 0.0
    return count + 1
