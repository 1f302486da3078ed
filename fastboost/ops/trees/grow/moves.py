"""Handing each split node's rows to its children, one segment at a time."""

import numpy as np

from ..._runtime import Array, Bundle, inline, kernel, wide_vectors
from ..._runtime.compress import part_in_order
from ..._runtime.masks import MASK_WIDTH, lowest_bit, mask_within
from .columns import Columns
from .growth import Growth
from .ranks import MISSING_GRADE, Ranks
from .segments import Segments


class Move(Bundle):
    """One task's chunks, what it looks their rows up in, and its scratch."""

    first_chunk: int
    stop_chunk: int
    ranks: Ranks  # if there are none, `node_of_row` must be set beforehand
    codes: Array  # [bin]: a categorical bin's code, or -1 for missing values
    sets: Array  # [set, byte]: a bit for each code, set if it goes left
    sides: Array  # 1 for each row of a segment that goes right
    grades: Array  # of those rows
    spare: Array  # for the rows that go right; empty for stumps, whose leaves need no segments


@kernel()
def move_rows(columns: Columns, growth: Growth, segments: Segments, move: Move) -> None:
    """Bring `node_of_row` and the segments down to the newest level, in one task's chunks."""
    wide_vectors()
    for chunk in range(move.first_chunk, move.stop_chunk):
        for left in range(growth.level[0].first, growth.level[0].stop, 2):
            parent = growth.states[left].parent
            if len(move.ranks.shifts):
                _look_up_sides(columns, growth, segments, move, chunk, parent)
            else:
                _read_sides(growth, segments, move, chunk, parent)
            _part_segment(growth, segments, move, chunk, parent)


@inline()
def _look_up_sides(
    columns: Columns, growth: Growth, segments: Segments, move: Move, chunk: int, node: int
) -> None:
    """Fill `move.sides` for a segment of a node that is split."""
    wide_vectors()
    split, state, sides = growth.nodes[node], growth.states[node], move.sides
    feature, shift = columns.features[split.feature], move.ranks.shifts[split.feature]
    column, ranks = move.ranks.grades[split.feature], move.ranks.exact[split.feature]
    first, stop = segments.chunk_starts[chunk], segments.chunk_starts[chunk + 1]
    rows = segments.rows[segments.of[chunk, node].start : segments.of[chunk, node].stop]
    count, missing_right = len(rows) if node else stop - first, split.missing_left == 0
    if split.category_set >= 0:
        codes, bits = move.codes[feature.first_bin :], move.sets[split.category_set]
        for i in range(count):
            row = np.uint64(rows[i] if node else first + i)
            code = codes[ranks[row] if shift else column[row]]
            byte = np.uint32((code >> 3) + (code < 0))  # `greater` would become a branch here
            sides[i] = missing_right if code < 0 else ~bits[byte] >> (code & 7) & 1
        return
    grades, cut_grade = move.grades, np.uint8(state.cut_bin >> shift)
    if node:
        for i in range(count):
            grades[i] = column[rows[i]]
    else:
        own = column[first:stop]
        for i in range(len(own)):
            grades[i] = own[i]
    for i in range(count):
        sides[i] = (grades[i] >= cut_grade) & ((grades[i] != MISSING_GRADE) | missing_right)
    # Unless the cut is where its grade starts, the rows of that grade need their ranks.
    grade_bin, cut = state.cut_bin >> shift << shift, state.cut - feature.start
    if grade_bin < feature.n_bins and columns.bin_start[feature.first_bin + grade_bin] < state.cut:
        for block in range(0, count, MASK_WIDTH):
            mask = mask_within(grades, block, cut_grade, cut_grade, count - block)
            while mask:
                i, mask = block + lowest_bit(mask), mask & mask - 1
                sides[i] = ranks[np.uint64(rows[i] if node else first + i)] >= cut


@inline()
def _read_sides(growth: Growth, segments: Segments, move: Move, chunk: int, node: int) -> None:
    """The same, from a `node_of_row` that already names the children."""
    wide_vectors()
    left, sides = growth.node_of_row.dtype.type(growth.nodes[node].child), move.sides
    if node == 0:
        places = growth.node_of_row[segments.chunk_starts[chunk] : segments.chunk_starts[chunk + 1]]
        for i in range(len(places)):
            sides[i] = places[i] != left
        return
    rows = segments.rows[segments.of[chunk, node].start : segments.of[chunk, node].stop]
    for i in range(len(rows)):
        sides[i] = growth.node_of_row[rows[i]] != left


@inline()
def _part_segment(growth: Growth, segments: Segments, move: Move, chunk: int, node: int) -> None:
    """Hand a segment's rows to the node's children, by `move.sides`."""
    wide_vectors()
    left, sides, spare = growth.nodes[node].child, move.sides, move.spare
    start, stop = np.int64(segments.of[chunk, node].start), np.int64(segments.of[chunk, node].stop)
    if node == 0:
        start, stop = segments.chunk_starts[chunk], segments.chunk_starts[chunk + 1]
    rows = segments.rows[start:stop]
    if node == 0:
        places = growth.node_of_row[start:stop]
        for i in range(len(places)):
            places[i] = 1 + sides[i]
        if not len(spare):
            return
        for i in range(len(rows)):
            rows[i] = start + i
    else:
        for i in range(len(rows)):
            growth.node_of_row[rows[i]] = left + sides[i]
    middle = stop - part_in_order(rows, sides, 1, 1, spare)
    segments.of[chunk, left].start, segments.of[chunk, left].stop = start, middle
    segments.of[chunk, left + 1].start, segments.of[chunk, left + 1].stop = middle, stop
