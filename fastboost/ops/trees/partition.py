"""From the best candidates to thresholds, and from thresholds to the rows of the next level.

Rows are routed by position, so the table itself is read only around each threshold. All rows of
a node first go to one *default* child, and only the other side's range of positions is visited.
At deep levels those ranges add up to several times the rows, and a set of categories is no range
at all. Then every row looks up its own value.
"""

import math

import numpy as np

from .._runtime import Array, inline, kernel, prefetch, wide_vectors
from .columns import ROW, Columns, value_at
from .gain import NO_GAIN
from .growth import FEW_NODES, TIE, Growth, goes_right, holds_row, make_leaf

_LOOKAHEAD = 32
_ENDLESS = 2**33  # the length of a walk that is not possible: more than any table repays


@kernel()
def settle_splits(columns: Columns, values: Array, growth: Growth, found: Array) -> int:
    """Split each open node by the winner in `found[task, node]`.

    Returns how many nodes stay open, with their floor raised, to be searched again.
    """
    n_undecided = 0
    for node in range(growth.level[0].first, growth.level[0].stop):
        state, highest, winner = growth.work[node], NO_GAIN, -1
        if not state.open:
            continue
        for task in range(len(found)):
            highest = max(highest, found[task, node].highest)
        for task in range(len(found)):
            candidate = found[task, node]
            if candidate.highest >= highest - TIE and (
                winner < 0 or candidate.feature < found[winner, node].feature
            ):
                winner = task
        best = found[winner, node]
        state.floor = highest - TIE
        state.open = highest > NO_GAIN and best.gain < state.floor
        state.split = highest > NO_GAIN and not state.open
        n_undecided += state.open
        if state.split:
            split = growth.nodes[node]
            split.feature, split.missing_left = best.feature, best.missing_left
            unit = min(state.high - state.low, 1e100) ** 2 if growth.is_regression else 1.0
            split.gain = best.gain * state.weight * unit if best.gain > TIE else 0.0
            if columns.features[best.feature].categorical:
                split.category_set = best.category_set
            else:
                _place_threshold(columns, values, growth, node, found[winner])
    return n_undecided


@inline()
def _place_threshold(
    columns: Columns, values: Array, growth: Growth, node: int, found: Array
) -> None:
    best = found[node]
    feature, before, after = columns.features[best.feature], best.before, best.after
    while before >= feature.start and not _holds(columns, growth, node, found, before):
        before -= 1
    while after < feature.missing and not _holds(columns, growth, node, found, after):
        after += 1
    if after == feature.missing:
        threshold, before = math.inf, after - 1
    elif before < feature.start:
        threshold, after = -math.inf, feature.start
    else:
        low = value_at(values, columns, best.feature, before)
        high = value_at(values, columns, best.feature, after)
        threshold = low / 2 + high / 2
        threshold = threshold if low <= threshold < high else low
    while after - before > 1:  # rows without weight may lie between the two neighbours
        middle = (before + after) // 2
        if value_at(values, columns, best.feature, middle) <= threshold:
            before = middle
        else:
            after = middle
    growth.nodes[node].threshold, growth.work[node].cut = threshold, after


@inline()
def _holds(columns: Columns, growth: Growth, node: int, found: Array, position: int) -> bool:
    """Whether the row at this position is in the node and has weight."""
    if position == columns.features[found[node].feature].common:
        return found[node].holds_common
    return holds_row(growth, node, columns.order[position] & ROW)


@kernel()
def make_children(columns: Columns, growth: Growth, spans: Array) -> tuple[int, int]:
    """Add the next level. Returns its number of nodes, and the positions that `walk_spans` visits.

    `spans[feature]` is room for a range of positions.
    """
    nodes, work, level = growth.nodes, growth.work, growth.level[0]
    first, stop, n_nodes, n_walked = level.first, level.stop, level.stop, 0
    for node in range(first, stop):
        spans[nodes[node].feature, 0] = spans[nodes[node].feature, 1] = 0
    for node in range(first, stop):
        work[node].moved_by = -1
        if work[node].split:
            nodes[node].child, span = n_nodes, spans[nodes[node].feature]
            make_leaf(growth, n_nodes, node)
            make_leaf(growth, n_nodes + 1, node)
            n_walked -= span[1] - span[0]
            work[node].default = n_nodes + _choose_default(columns, growth, node, span)
            n_walked += span[1] - span[0] + _ENDLESS * (nodes[node].category_set >= 0)
            default = work[work[node].default]
            default.moved_by, default.cut = nodes[node].feature, work[node].cut
            default.missing_right = not nodes[node].missing_left
            n_nodes += 2
    level.first_parent, level.first, level.stop = first, stop, n_nodes
    return n_nodes - stop, n_walked


@kernel()
def walk_spans(columns: Columns, growth: Growth, spans: Array) -> None:
    """Send the rows to the newest nodes, by position."""
    wide_vectors()
    _send_to_defaults(growth)
    for node in range(growth.level[0].first_parent, growth.level[0].first):
        column = growth.nodes[node].feature
        if spans[column, 0] < spans[column, 1]:
            _move_rows(columns, growth, column, spans[column, 0], spans[column, 1])
        spans[column, 0] = spans[column, 1] = 0


@kernel()
def look_up_rows(first: int, stop: int, X: Array, growth: Growth, sets: Array) -> None:
    """`walk_spans` by value, for some rows of a dense table."""
    step = X.strides[1] // X.itemsize
    for row in range(np.uint64(first), np.uint64(stop)):
        node, later = growth.node_of_row[row], min(int(row) + _LOOKAHEAD, stop - 1)
        prefetch(X[later], growth.nodes[growth.node_of_row[later]].feature * step)
        split = growth.nodes[node]
        right = goes_right(split, np.float64(X[row, np.uint32(split.feature)]), sets)
        growth.node_of_row[row] = max(np.int64(node), split.child + right)  # a leaf keeps its rows


@inline()
def _choose_default(columns: Columns, growth: Growth, node: int, span: Array) -> int:
    """Choose the side with the common value, or more positions, and note the other side's span."""
    split, cut = growth.nodes[node], growth.work[node].cut
    feature = columns.features[split.feature]
    if feature.categorical:
        return 0
    right = feature.common >= cut if feature.common >= 0 else 2 * cut < feature.start + feature.stop
    start, stop = (feature.start, cut) if right else (cut, feature.missing)
    if feature.missing < feature.stop and split.missing_left == right:
        stop = feature.stop
    span[0], span[1] = min(span[0], start) if span[1] else start, max(span[1], stop)
    return int(right)


@inline()
def _send_to_defaults(growth: Growth) -> None:
    node_of_row, work = growth.node_of_row, growth.work
    first, stop = growth.level[0].first_parent, growth.level[0].first
    if stop - first > FEW_NODES:
        for row in range(len(node_of_row)):
            node_of_row[row] = work[node_of_row[row]].default
        return
    for node in range(first, stop):  # a vector pass per node; the root takes every row
        this, default = node_of_row.dtype.type(node), node_of_row.dtype.type(work[node].default)
        for row in range(len(node_of_row)):
            current = node_of_row[row]
            node_of_row[row] = default if (current == this) | (node == 0) else current


@inline()
def _move_rows(columns: Columns, growth: Growth, column: int, start: int, stop: int) -> None:
    node_of_row, work, feature = growth.node_of_row, growth.work, columns.features[column]
    entries, common, missing = columns.order[start:stop], feature.common, feature.missing
    if growth.level[0].first == 1 and stop <= missing:  # a root's whole span moves
        sibling = 3 - work[0].default
        for i in range(len(entries)):
            node_of_row[entries[i] & ROW] = sibling
        return
    for i in range(len(entries)):
        row, position = entries[i] & ROW, start + i
        node = np.int64(node_of_row[row])
        state = work[node_of_row[row]]
        right = position >= state.cut if position < missing else state.missing_right
        moves = (state.moved_by == column) & (position != common)
        # Left children have odd numbers. Arithmetic avoids a branch that cannot be predicted.
        node_of_row[row] = node + moves * (right - 1 + (node & 1))
