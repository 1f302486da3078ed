"""Finding a node's rows in one bin, in the order of their values, and sweeping them.

A large node picks its rows from the bin's positions, which are sorted already. For a small node
those are mostly other nodes' rows, so it reads its own rows' grades and sorts the few in the bin.
"""

from typing import Any

import numpy as np

from ... import tuning
from ..._runtime import Array, Bundle, Constant, inline, lesser, spliced, wide_vectors
from ..._runtime.masks import MASK_WIDTH, lowest_bit, mask_within
from ..._runtime.switch import switch
from .candidates import Search
from .columns import ROW, Columns
from .growth import Growth, is_for_stumps
from .histograms import Reading
from .problem import Problem
from .ranks import Ranks, next_rank
from .segments import gather_rows
from .sorting import sort_few
from .thresholds import RANK_SHIFT, SLOT, Loads, load_of, load_scales, new_loads, sweep_entries


class BinRows(Bundle):
    """One task's scratch."""

    is_for_stumps: int  # if so, what only the root's children need is not compiled
    reading: Reading
    ranks: Ranks  # the table's, or none
    grades: Array  # of the node's rows, which are then in `reading.rows`
    held: Array  # the feature of those, or -1 before a node's first; and their number
    unsorted: Array  # entries, with rows in place of slots
    entries: Array
    loads: Loads
    most_rows_per_position: float  # `tuning.ROWS_PER_POSITION`
    most_sorted: int  # `tuning.MOST_SORTED`


def new_bin_rows(growth: Growth, reading: Reading, ranks: Ranks) -> BinRows:
    size = tuning.GATHERED_ROWS
    return BinRows(
        Constant(is_for_stumps(growth)),
        reading,
        ranks,
        grades=np.empty(size + MASK_WIDTH, np.uint8),
        held=np.zeros(18, np.int64)[8:10],
        unsorted=np.empty(size, np.int64),
        entries=np.empty(size, np.int64),
        loads=new_loads(np.empty((size, 2))),
        most_rows_per_position=tuning.ROWS_PER_POSITION,
        most_sorted=tuning.MOST_SORTED,
    )


@spliced
def offer_inside(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    search: Search,
    inside: BinRows,
    node: int,
    first_bin: int,
    last_bin: int,
) -> None:
    """Offer every threshold in a run of the finest bins, after the sums in `search.left`."""
    start, stop = columns.bin_start[first_bin], columns.bin_stop[last_bin]
    n_rows, count = growth.states[node].n_rows, -1
    is_small = n_rows <= lesser(inside.most_rows_per_position * (stop - start), len(inside.entries))
    if is_small and node > 0 and len(inside.ranks.shifts):
        column = search.sweep[0].feature
        count = _sort_rows(inside, columns, problem, node, column, first_bin, last_bin)
    rank = last = -1
    while start < stop:
        if count < 0:
            end = lesser(start + len(inside.entries), stop)
            count, rank = _pick_positions(columns, growth, inside, node, start, end, rank)
        else:
            end = stop
        entries = inside.entries[: _give_slots(growth, problem, inside, node, count)]
        last = sweep_entries(growth, problem, search, inside.loads, node, entries, last)
        start, count = end, -1


@inline()
def _pick_positions(
    columns: Columns, growth: Growth, inside: BinRows, node: int, start: int, stop: int, rank: int
) -> tuple[Any, int]:
    """Fill `entries` from the sorted column. Returns their number, and the last position's rank."""
    order, entries, count = columns.order[start:stop], inside.entries, np.uint64(0)
    for i in range(len(order)):
        rank, row = next_rank(rank, order[i], start + i, False), order[i] & ROW
        entries[count] = rank << RANK_SHIFT | np.int64(row)
        count += np.uint64(node == 0 or growth.node_of_row[row] == node)
    return np.int64(count), rank


@inline()
def _give_slots(growth: Growth, problem: Problem, inside: BinRows, node: int, count: int) -> int:
    """Keep the entries whose rows have weight, with slots in place of rows, and count them."""
    entries, loads, scales, slot = inside.entries, inside.loads.pairs, load_scales(growth, node), 0
    for i in range(count):
        entry, place = entries[i], np.uint64(slot)
        row = np.uint64(entry & SLOT)
        has_weight, load = problem.weights[row] > 0, load_of(problem, row, scales)
        entries[place], loads[place, 0], loads[place, 1] = entry & ~SLOT | slot, load[0], load[1]
        slot += has_weight
    return slot


@inline()
def _hold_grades(problem: Problem, inside: BinRows, node: int, column: int) -> None:
    segments, rows = inside.reading.segments, inside.reading.rows
    if inside.held[0] < 0:
        inside.held[1] = gather_rows(segments, problem, node, 0, len(segments.of), 0, rows)[0]
    if inside.held[0] != column:
        grades = inside.ranks.grades[column]
        for i in range(inside.held[1]):
            inside.grades[i] = grades[rows[i]]
        inside.held[0] = column


def _sort_own_rows(
    inside: BinRows,
    columns: Columns,
    problem: Problem,
    node: int,
    column: int,
    first_bin: int,
    last_bin: int,
) -> int:
    """Fill `entries` from the node's grades, and count them; -1 if they are too many to sort."""
    wide_vectors()
    _hold_grades(problem, inside, node, column)
    feature, shift = columns.features[column], inside.ranks.shifts[column]
    low, high = first_bin - feature.first_bin >> shift, last_bin - feature.first_bin >> shift
    start, stop = columns.bin_start[first_bin], columns.bin_stop[last_bin]
    unsorted, ranks, count = inside.unsorted, inside.ranks.exact[column], 0
    for block in range(0, inside.held[1], MASK_WIDTH):
        mask = mask_within(inside.grades, block, low, high, inside.held[1] - block)
        while mask:
            row, mask = inside.reading.rows[np.uint64(block + lowest_bit(mask))], mask & mask - 1
            position = feature.start + ranks[row]
            unsorted[np.uint64(count)] = position << RANK_SHIFT | row
            count += (start <= position) & (position < stop)
        if count > inside.most_sorted:
            return -1
    sort_few(unsorted[:count], inside.entries)
    return count


_sort_rows = switch("is_for_stumps", [_sort_own_rows, lambda *_: -1])
