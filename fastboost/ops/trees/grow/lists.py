"""Each deep node's own copy of the sorted columns, so that its search reads only its own rows.

The rows in play get slots, with each node's side by side. A node's *block* has an entry, as in
`thresholds.py`, for each of its cells that does not hold the column's common value, in the order of
their positions. A category's position is taken to be its column's first plus its rank.

Blocks are dealt out once, when the histograms end. After that each parent's is parted in place.
Features are cut into *groups* with blocks of their own, so that threads can share one large node.
"""

from typing import Any

import numpy as np

from ..._runtime import Array, Bundle, inline, kernel, prefetch, record_type
from ..._runtime.compress import part_in_order
from .candidates import own_nodes
from .columns import ROW, Columns
from .growth import Growth
from .problem import Problem
from .ranks import next_rank
from .thresholds import RANK_SHIFT, SLOT, load_of, load_scales

_COARSE_SHIFT = 4
_BATCH = 512

_SEAT = record_type([("node", np.uint32), ("slot", np.uint32)])


class NodeLists(Bundle):
    spans: Array  # [node, 2]: its first slot, and one past its last
    rows: Array  # [slot]
    loads: Array  # [slot, 2], as `Loads.pairs`
    next_slots: Array  # [slot of the level before]: its slot now
    spare_rows: Array  # [slot]: scratch
    seats: Array  # [row] of _SEAT, while the blocks are dealt out; node 0 if it is out of play
    blocks: Array  # [group, node, 2]: its first entry, and one past its last
    entries: Array
    coarse_features: Array  # the feature at every 16th position


def new_node_lists(columns: Columns, growth: Growth, n_groups: int) -> NodeLists:
    n_rows, n_nodes, n_positions = len(growth.node_of_row), len(growth.nodes), len(columns.order)
    coarse = np.arange(0, n_positions, 2**_COARSE_SHIFT)
    return NodeLists(
        spans=np.zeros((n_nodes, 2), np.int64),
        rows=np.empty(n_rows, np.uint32),
        loads=np.empty((n_rows, 2)),
        next_slots=np.empty(n_rows, np.uint32),
        spare_rows=np.empty(n_rows, np.uint32),
        seats=np.empty(n_rows, _SEAT),
        blocks=np.zeros((n_groups, n_nodes, 2), np.int64),
        entries=np.empty(n_positions + n_groups, np.int64),  # each group ends with a spare one
        coarse_features=(columns.features["start"].searchsorted(coarse, "right") - 1).astype("i4"),
    )


@inline()
def feature_at(columns: Columns, lists: NodeLists, rank: int) -> Any:
    column = np.int64(lists.coarse_features[rank >> _COARSE_SHIFT])
    while column + 1 < len(columns.features) and columns.features[column + 1].start <= rank:
        column += 1
    return column


@kernel()
def seat_rows(growth: Growth, lists: NodeLists, problem: Problem) -> None:
    """Give a slot to each row that has weight and is in one of the newest open nodes."""
    spans, first, stop = lists.spans, growth.level[0].first, growth.level[0].stop
    for node in range(first, stop):
        spans[node, 1] = 0
    for row in range(len(lists.seats)):
        node = growth.node_of_row[row]
        node *= growth.states[node].open & (problem.weights[row] > 0)
        lists.seats[row].node, lists.seats[row].slot = node, spans[node, 1]
        spans[node, 1] += 1
    n_slots = 0
    for node in range(first, stop):
        spans[node, 0], n_slots = n_slots, n_slots + spans[node, 1]
        spans[node, 1] = n_slots
    for row in range(len(lists.seats)):
        seat = lists.seats[row]
        if seat.node:
            seat.slot += spans[seat.node, 0]
            lists.rows[seat.slot] = row
    for node in range(first, stop):
        _load(growth, problem, lists, node)


@kernel()
def reseat_rows(growth: Growth, lists: NodeLists, nodes: Array, problem: Problem) -> None:
    """Part each parent's slots between its two children, in order."""
    spans, (first_node, stop_node) = lists.spans, own_nodes(growth, nodes)
    for left in range(first_node, stop_node, 2):
        parent = growth.states[left].parent
        start, stop = spans[parent, 0], spans[parent, 1]
        if not (growth.states[left].open or growth.states[left + 1].open):
            stop = start
        rows, places = lists.rows[start:stop], lists.next_slots[start:]
        spare = lists.spare_rows[start:]
        n_left = n_right = np.uint64(0)
        for i in range(len(rows)):
            row = rows[i]
            is_right = np.uint64(growth.node_of_row[row] != left)
            rows[n_left] = spare[n_right] = row
            places[i] = n_right | np.uint64(2**31) if is_right else n_left
            n_left, n_right = n_left + np.uint64(1) - is_right, n_right + is_right
        middle = start + np.int64(n_left)
        for i in range(stop - middle):
            lists.rows[middle + i] = spare[i]
        for i in range(len(rows)):
            places[i] = (places[i] & SLOT) + (middle if places[i] >> 31 else start)
        spans[left, 0], spans[left, 1] = start, middle
        spans[left + 1, 0], spans[left + 1, 1] = middle, stop
        for node in range(left, left + 2):
            _load(growth, problem, lists, node)


@inline()
def _load(growth: Growth, problem: Problem, lists: NodeLists, node: int) -> None:
    start, stop = lists.spans[node, 0], lists.spans[node, 1]
    rows, loads, scales = lists.rows[start:stop], lists.loads[start:], load_scales(growth, node)
    for i in range(len(rows) if growth.states[node].open else 0):
        loads[i, 0], loads[i, 1] = load_of(problem, rows[i], scales)


def new_dealing_scratch(growth: Growth) -> Array:
    return np.empty(2 * _BATCH + len(growth.nodes), np.int64)


@kernel()
def deal_entries(
    columns: Columns,
    growth: Growth,
    lists: NodeLists,
    group: int,
    first: int,
    stop: int,
    scratch: Array,
) -> None:
    """Fill one group's blocks, for the features from `first` to `stop`."""
    blocks, seats, entries = lists.blocks[group], lists.seats, lists.entries
    nodes, n_whole = range(growth.level[0].first, growth.level[0].stop), 0
    for node in nodes:
        blocks[node, 1] = 0
    for column in range(first, stop):
        feature = columns.features[column]
        n_whole += feature.common < 0
        for position in range(feature.start, feature.start if feature.common < 0 else feature.stop):
            blocks[seats[columns.order[position] & ROW].node, 1] += position != feature.common
    end = columns.features[first].start + group
    for node in nodes:
        size = blocks[node, 1] + n_whole * (lists.spans[node, 1] - lists.spans[node, 0])
        blocks[node, 0], blocks[node, 1], end = end, end, end + size
    nodes_of, dealt, ends = scratch[:_BATCH], scratch[_BATCH:], scratch[2 * _BATCH :]
    for node in nodes:
        ends[node] = blocks[node, 0]
    ends[0] = end  # where the rows that are out of play overwrite one another
    for column in range(first, stop):
        feature = columns.features[column]
        order, rank = columns.order[feature.start : feature.stop], feature.start - 1
        common, is_categorical = feature.common - feature.start, feature.categorical
        for start in range(0, len(order), _BATCH):
            # Two loops, so that the look-ups need not wait for the scattered stores.
            batch = order[start : start + _BATCH]
            for i in range(len(batch)):
                seat = seats[batch[i] & ROW]
                rank = next_rank(rank, batch[i], feature.start + start + i, is_categorical)
                nodes_of[i] = seat.node * np.uint32(start + i != common)
                dealt[i] = rank << RANK_SHIFT | seat.slot & SLOT
            for i in range(len(batch)):
                owner = np.uint64(nodes_of[i])
                place = ends[owner]
                prefetch(entries, place + 24)  # there are too many streams for the processor's own
                entries[np.uint64(place)], ends[owner] = dealt[i], place + (owner != 0)
    for node in nodes:
        blocks[node, 1] = ends[node]


@inline()
def part_block(growth: Growth, lists: NodeLists, group: int, left: int, spare: Array) -> None:
    """Part a parent's block between two siblings, in order, giving the entries their new slots."""
    blocks, parent = lists.blocks[group], growth.states[left].parent
    start, stop, middle = blocks[parent, 0], blocks[parent, 1], lists.spans[left, 1]
    entries, places = lists.entries[start:stop], lists.next_slots
    for i in range(len(entries)):
        entries[i] = entries[i] & ~SLOT | np.int64(places[np.uint64(entries[i] & SLOT)])
    cut = stop - part_in_order(entries, entries, SLOT, middle, spare)
    blocks[left, 0], blocks[left, 1] = start, cut
    blocks[left + 1, 0], blocks[left + 1, 1] = cut, stop


@inline()
def find_run(lists: NodeLists, group: int, node: int, rank: int) -> int:
    """The first of a node's entries that has at least this rank."""
    low, high = lists.blocks[group, node, 0], lists.blocks[group, node, 1]
    while low < high:
        middle = (low + high) // 2
        is_early = lists.entries[middle] >> RANK_SHIFT < rank
        low, high = (middle + 1, high) if is_early else (low, middle)
    return low
