"""Sending the rows to the newest nodes along the sorted columns, for tables without ranks.

A threshold cuts a column's positions in two. All rows of a node go to one *default* child, except
those in the other side's positions, which are the fewer and never hold the common value. A level of
few nodes *marks* those rows, node by node. In any other, the nodes that split on one feature share
a *walk* along it.
"""

import numpy as np

from ..._runtime import Array, greater, inline, kernel, lesser, wide_vectors
from .columns import ROW, Columns
from .growth import Growth


@inline()
def _plan(columns: Columns, growth: Growth, node: int) -> tuple[int, int, int, int]:
    """The default child, the other side's positions, and where its missing values start."""
    split, cut = growth.nodes[node], growth.states[node].cut
    feature = columns.features[split.feature]
    right = feature.common >= cut if feature.common >= 0 else 2 * cut < feature.start + feature.stop
    start, stop = (feature.start, cut) if right else (cut, feature.missing)
    missing = feature.missing if split.missing_left == right else feature.stop
    return split.child + right, start, stop, missing


@kernel()
def move_marked_rows(columns: Columns, growth: Growth, marks: Array) -> None:
    """Route a level of few nodes. `marks[row]` is all False, before and after."""
    wide_vectors()
    node_of_row, as_index = growth.node_of_row, growth.node_of_row.dtype.type
    for node in range(growth.level[0].first_parent, growth.level[0].first):
        split, default = growth.nodes[node], node
        if split.child:
            default, start, stop, missing = _plan(columns, growth, node)
            _mark(marks, columns.order[start:stop])
            _mark(marks, columns.order[missing : columns.features[split.feature].stop])
        elif node > 0:
            continue
        this, usual = as_index(node), as_index(default)
        other = as_index(2 * split.child + 1 - default)
        for row in range(len(marks)):  # the root takes every row, from any leaf of the last tree
            current, child = node_of_row[row], other if marks[row] else usual
            node_of_row[row] = child if (current == this) | (node == 0) else current
            marks[row] = False


@inline()
def _mark(marks: Array, entries: Array) -> None:
    for i in range(len(entries)):
        marks[entries[i] & ROW] = True


@kernel()
def walk_columns(columns: Columns, growth: Growth, spans: Array) -> None:
    """Route a wide level. `spans[feature]` is scratch for two positions, and starts all zero."""
    nodes, states, node_of_row = growth.nodes, growth.states, growth.node_of_row
    parents = range(growth.level[0].first_parent, growth.level[0].first)
    for node in parents:
        if nodes[node].child:
            column = nodes[node].feature
            default, start, stop, missing = _plan(columns, growth, node)
            states[node].default, states[default].moved_by = default, column
            states[default].cut = states[node].cut
            states[default].missing_right = not nodes[node].missing_left
            end, span = columns.features[column].stop, spans[column]
            span[0] = lesser(span[0], start) if span[1] else start
            span[1] = greater(span[1], end if missing < end else stop)
    for row in range(len(node_of_row)):
        node_of_row[row] = states[node_of_row[row]].default
    for node in parents:
        span = spans[nodes[node].feature]
        _walk(columns, growth, nodes[node].feature, span[0], span[1])
        span[0] = span[1] = 0


@inline()
def _walk(columns: Columns, growth: Growth, column: int, start: int, stop: int) -> None:
    node_of_row, states, feature = growth.node_of_row, growth.states, columns.features[column]
    entries, common, missing = columns.order[start:stop], feature.common, feature.missing
    for i in range(len(entries)):
        row, position = entries[i] & ROW, start + i
        node = np.int64(node_of_row[row])
        state = states[node_of_row[row]]
        right = position >= state.cut if position < missing else state.missing_right
        moves = (state.moved_by == column) & (position != common)
        # Left children have odd numbers. Arithmetic avoids a branch that cannot be predicted.
        node_of_row[row] = node + moves * (right - 1 + (node & 1))
