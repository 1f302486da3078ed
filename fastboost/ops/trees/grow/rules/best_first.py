"""`max_leaf_nodes`: of all leaves, the one whose split gains most is split first.

The search works a level at a time. So after each level, that order is played through on the splits
known so far. Later splits can only push earlier ones out, so what is out already needs no children.
What is pushed out later is cut off at the end.
"""

import numpy as np

from ...._runtime import Array, bind, greater, inline, kernel, lesser
from ..growth import Growth, make_leaf
from .base import Rule

_STEPS = 2.0**36  # gains are rounded to these parts of the root's, so that equal ones tie


class BestFirst(Rule):
    def __init__(self, growth: Growth, max_leaves: int) -> None:
        super().__init__(growth)
        self._max_splits = min(max_leaves, len(self.nodes)) - 1
        priorities, heap = np.zeros(len(self.nodes)), np.zeros(len(self.nodes), np.int64)
        self._drop_late_splits = bind(_drop_late_splits, growth, self._max_splits, priorities, heap)
        self._close_gaps = bind(_close_gaps, growth, heap)

    def veto(self, level: slice) -> None:
        if level.stop > self._max_splits:
            self._drop_late_splits()

    def finish(self) -> None:
        self._close_gaps()


@kernel()
def _drop_late_splits(growth: Growth, max_splits: int, priorities: Array, heap: Array) -> None:
    """Leave `split` set only on the nodes whose turn comes. Their children stay for now."""
    nodes, states, root = growth.nodes, growth.states, growth.states[0]
    span = lesser(root.high - root.low, 1e100) if growth.is_regression else 1.0
    unit = greater(root.weight * span * span, 1e-290)
    for node in range(growth.level[0].stop):
        priorities[node] = np.rint(nodes[node].gain / unit * _STEPS) if states[node].split else -1
        states[node].split = False
    heap[0], size = 0, 1 if priorities[0] >= 0 else 0
    for _ in range(max_splits):
        if size == 0:
            break
        node, size = _pop(heap, size, priorities), size - 1
        states[node].split, left = True, nodes[node].child
        for child in range(left, left + 2 * (left > 0)):
            if priorities[child] >= 0:
                _push(heap, size, child, priorities)
                size += 1


@inline()
def _comes_before(one: int, other: int, priorities: Array) -> bool:
    """A tie goes to the earlier node."""
    first, second = priorities[one], priorities[other]
    return (first > second) | ((first == second) & (one < other))


@inline()
def _push(heap: Array, size: int, node: int, priorities: Array) -> None:
    place = size
    while place and _comes_before(node, heap[(place - 1) // 2], priorities):
        heap[place], place = heap[(place - 1) // 2], (place - 1) // 2
    heap[place] = node


@inline()
def _pop(heap: Array, size: int, priorities: Array) -> int:
    """The gap sinks to the bottom, where the last node is pushed into it."""
    top, place = heap[0], 0
    while 2 * place + 1 < size - 1:
        below = 2 * place + 1
        if below + 1 < size - 1:
            below += _comes_before(heap[below + 1], heap[below], priorities)
        heap[place], place = heap[below], below
    _push(heap, place, heap[size - 1], priorities)
    return top


@kernel()
def _close_gaps(growth: Growth, places: Array) -> None:
    """Cut off the nodes below splits that were dropped, and renumber the rest."""
    nodes, states, n_nodes, n_kept = growth.nodes, growth.states, growth.level[0].stop, 1
    places[0] = 0  # each node's new number, or its new leaf's
    for node in range(1, n_nodes):
        is_kept = states[states[node].parent].split
        places[node] = n_kept if is_kept else places[states[node].parent]
        n_kept += is_kept
    next_place = 0
    for node in range(n_nodes):
        if places[node] == next_place:
            nodes[next_place], states[next_place] = nodes[node], states[node]
            growth.means[next_place] = growth.means[node]
            for channel in range(growth.totals.shape[1]):
                growth.totals[next_place, channel] = growth.totals[node, channel]
            nodes[next_place].child = places[nodes[next_place].child]
            if not states[next_place].split:
                make_leaf(growth, next_place, places[states[next_place].parent])
            next_place += 1
    for row in range(len(growth.node_of_row) if n_kept < n_nodes else 0):
        growth.node_of_row[row] = places[growth.node_of_row[row]]
    growth.level[0].stop = n_kept
