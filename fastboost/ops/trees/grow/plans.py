"""Deciding which rows the histograms of a level must read, and where they are kept.

Two identities spare most rows. A node's histogram is its parent's less its sibling's. And a
boosting round scales all rows of one class in one leaf by one factor, so the next root is the
last root times the commonest factor, corrected by the other rows. Both cancel digits, so each
histogram carries a bound on its rounding, and is summed afresh before that could decide a tie.
"""

import math

import numpy as np

from ..._runtime import Array, copy_eight, inline, kernel, lesser, wide_vectors
from ..nodes import TIE
from .growth import Growth
from .histograms import Histograms
from .problem import Problem, weight_of
from .resolutions import Resolutions
from .segments import Segments

_ROUNDING = 2.0**-52
_FLAG_BLOCK = 4096
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SET_BITS = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.uint32).ravel()  # those first
_BIT_COUNTS = _BITS.sum(axis=1, dtype=np.int64)


@kernel()
def plan_carried_root(growth: Growth, histograms: Histograms, problem: Problem) -> None:
    """Plan the root from the last tree, given the factors by [leaf, class] in `amounts`."""
    nodes, totals, amounts = growth.nodes, growth.totals, histograms.amounts
    n_nodes, rounding = growth.level[0].stop, 0.0
    for label in range(problem.n_classes):
        commonest = lead = total = 0.0
        for node in range(n_nodes):
            if nodes[node].child == 0:
                factor, size = amounts[node, label], growth.states[node].n_rows
                total += totals[node, label] * factor
                lead += size if factor == commonest else -size  # Boyer and Moore's majority vote
                if lead < 0:
                    commonest, lead = factor, -lead
                if not 1e-100 < factor < 1e100:
                    rounding = math.inf
        histograms.kept[label] = commonest
        histograms.rounding[label] *= commonest
        histograms.rounding[label] += _ROUNDING * (commonest * totals[0, label] + total)
        rounding += histograms.rounding[label]
        totals[0, label] = total
    carried = rounding < TIE / 16 * weight_of(problem, totals, 0)
    for node in range(n_nodes):
        for label in range(problem.n_classes):
            amounts[node, label] = (
                1 - histograms.kept[label] / amounts[node, label] if carried else 1
            )
    if problem.min_leaf > 1:
        histograms.kept[problem.n_classes] = 1.0
    for i in range(problem.n_channels, len(histograms.kept)):
        histograms.kept[i] = histograms.kept[i - problem.n_channels]
    growth.states[0].rounding, growth.level[0].n_planned = rounding, n_nodes
    if not carried:
        _forget_root(growth, problem, histograms)


@kernel()
def plan_fresh_root(growth: Growth, histograms: Histograms, problem: Problem) -> None:
    """Plan to read every row."""
    for label in range(problem.n_classes):
        histograms.amounts[0, label] = 1.0
    growth.level[0].n_planned = 1
    _forget_root(growth, problem, histograms)


@inline()
def _forget_root(growth: Growth, problem: Problem, histograms: Histograms) -> None:
    for i in range(len(histograms.kept)):
        histograms.kept[i] = 0.0
    for channel in range(problem.n_channels):
        histograms.rounding[channel] = _ROUNDING * growth.totals[0, channel]
    growth.states[0].rounding = _ROUNDING * weight_of(problem, growth.totals, 0)


def new_flags() -> tuple[Array, Array]:
    """Scratch for `pick_rows`: a byte for each row of a block, and the same memory as words."""
    flags = np.zeros(_FLAG_BLOCK, np.uint8)
    return flags, flags.view(np.uint64)


@kernel()
def pick_rows(
    growth: Growth,
    histograms: Histograms,
    segments: Segments,
    first_chunk: int,
    stop_chunk: int,
    flags: Array,
    flag_words: Array,
    problem: Problem,
) -> None:
    """List the rows that the root's plan reads. Flags become rows eight at a time."""
    wide_vectors()
    for chunk in range(first_chunk, stop_chunk):
        first, stop = segments.chunk_starts[chunk], segments.chunk_starts[chunk + 1]
        end = first
        for start in range(first, stop, _FLAG_BLOCK):
            length = lesser(_FLAG_BLOCK, stop - start)
            _flag_rows(growth, problem, histograms, start, flags[:length])
            for row in range(length, (length + 7) // 8 * 8):
                flags[row] = 0
            for word in range((length + 7) // 8):
                byte = flag_words[word] * np.uint64(0x0102040810204080) >> np.uint64(56)
                copy_eight(segments.rows, end, _SET_BITS, 8 * byte, start + 8 * word)
                end += _BIT_COUNTS[byte]
        segments.of[chunk, 0].start, segments.of[chunk, 0].stop = first, end


@inline()
def _flag_rows(
    growth: Growth, problem: Problem, histograms: Histograms, start: int, flags: Array
) -> None:
    wide_vectors()
    weights, labels = problem.weights[start:], problem.labels[start:]
    amounts, leaves = histograms.amounts, growth.node_of_row[start:]
    n_cells, cell_bits = growth.level[0].n_planned * problem.n_classes, 0
    if problem.is_regression:
        for row in range(len(flags)):
            flags[row] = weights[row] > 0
    elif n_cells <= 32:  # a lookup in the bits of one number vectorises
        for cell in range(n_cells):
            cell_bits |= (amounts[cell // problem.n_classes, cell % problem.n_classes] != 0) << cell
        for row in range(len(flags)):
            bit = np.uint32(leaves[row] * problem.n_classes + labels[row]) & 31
            flags[row] = np.uint32(cell_bits) >> bit & (weights[row] > 0)
    else:
        for row in range(len(flags)):
            flags[row] = (amounts[leaves[row], labels[row]] != 0) & (weights[row] > 0)


@kernel()
def place_root(growth: Growth, histograms: Histograms, segments: Segments) -> tuple[int, int]:
    """Returns the rows to read and the bins to scan, once the rows are picked."""
    root, n_read = growth.states[0], 0
    for chunk in range(len(segments.of)):
        n_read += segments.of[chunk, 0].stop - segments.of[chunk, 0].start
    growth.level[0].place = root.place = root.resolution = 0
    root.subtracted, root.stripe_place = False, histograms.stripes_start
    _cut_stripes(growth, histograms, 0, n_read)
    return n_read, histograms.root_bins


@kernel()
def plan_children(
    growth: Growth, histograms: Histograms, resolutions: Resolutions, problem: Problem
) -> tuple[int, int]:
    """Read the smaller of each pair of siblings, and subtract for the other where that is safe.

    Returns the rows to read and the bins to scan. The plan holds only if those bins have room.
    """
    states, level = growth.states, growth.level[0]
    # Levels take turns in two rooms, since each needs only the one before.
    level.place = histograms.root_bins + histograms.room * (level.place == histograms.root_bins)
    place, stripe_place, n_read = level.place, histograms.stripes_start, 0
    for left in range(level.first, level.stop, 2):
        smaller = left + (states[left + 1].n_rows < states[left].n_rows)
        large, parent = states[2 * left + 1 - smaller], states[states[left].parent]
        large.rounding = parent.rounding + 2 * _ROUNDING * parent.weight
        if problem.is_regression:  # a narrower range of targets magnifies the error
            wide, narrow = parent.high - parent.low, large.high - large.low
            large.rounding = large.rounding * 2 * wide / narrow if narrow > 1e-290 else math.inf
        large.subtracted = large.open and large.rounding < TIE / 4 * large.weight
        states[smaller].subtracted = False
        resolution, most_rows = np.int64(parent.resolution), resolutions.most_rows
        while resolution + 1 < len(most_rows) and large.n_rows <= most_rows[resolution + 1]:
            resolution += 1
        n_bins = resolutions.first_bins[resolution, -1]
        for node in range(left, left + 2):
            state = states[node]
            state.resolution, state.place, state.stripe_place = resolution, place, stripe_place
            state.n_read = state.n_stripes = 0
            if (state.open or large.subtracted) and not state.subtracted:
                state.rounding = _ROUNDING * state.weight
                _cut_stripes(growth, histograms, node, state.n_rows)
                stripe_place += (state.n_stripes - 1) * n_bins
            place, n_read = place + n_bins * (state.open or large.subtracted), n_read + state.n_read
    for node in range(level.first, level.stop if place - level.place <= histograms.room else 0):
        state = states[node]
        state.work = state.n_read * (state.n_stripes == 1) * histograms.row_cost
        scan = resolutions.first_bins[state.resolution, -1] * histograms.bin_cost
        state.work += (scan + histograms.node_cost) * state.open
    return n_read, place - level.place


@inline()
def _cut_stripes(growth: Growth, histograms: Histograms, node: int, n_read: int) -> None:
    state, n_chunks = growth.states[node], len(growth.chunk_totals)
    state.n_read, state.n_stripes = n_read, 1
    # A power of two, as the number of chunks is, so that the stripes are equal.
    while 2 * state.n_stripes <= lesser(n_read // histograms.stripe_rows, n_chunks):
        state.n_stripes *= 2
