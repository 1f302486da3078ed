"""The weight of each class in each bin of each node, from as few rows as possible.

Two identities spare most rows. A node's histogram is its parent's less its sibling's. And a
boosting round scales all rows of one class in one leaf by one factor, so the next root is the
last root times the commonest factor, corrected by the other rows. Both cancel digits, so each
histogram carries a bound on its rounding, and is summed afresh before that could decide a tie.
"""

import math

import numpy as np

from ..._runtime import (
    Array,
    Bundle,
    add_pair,
    copy_eight,
    greater,
    inline,
    kernel,
    lesser,
    prefetch,
    wide_vectors,
)
from ..nodes import TIE
from .growth import Growth
from .panels import Panel
from .problem import Problem, weight_of

_ROUNDING = 2.0**-52
_LOOKAHEAD = 16

_FLAG_BLOCK = 4096
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SET_BITS = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.uint32).ravel()  # those first
_BIT_COUNTS = _BITS.sum(axis=1, dtype=np.int64)


class Histograms(Bundle):
    """The histograms of a tree's first nodes, and the *plan* for filling the newest ones."""

    sums: Array  # [node, bin, channel]
    cells: Array  # the same memory, flat
    picked: Array  # the rows to read
    flags: Array  # scratch: whether to read each row of a block
    flag_words: Array  # the same memory, eight rows to an entry
    amounts: Array  # [node, class]: what multiple of such a row's weight to add
    kept: Array  # [channel]: what multiple of the last root to start from; repeated, to vectorise
    rounding: Array  # [class]: bounds the error of the root


def new_histograms(growth: Growth, problem: Problem, n_nodes: int, n_bins: int) -> Histograms:
    sums, flags = np.zeros((n_nodes, n_bins, problem.n_channels)), np.zeros(_FLAG_BLOCK, np.uint8)
    return Histograms(
        sums,
        sums.ravel(),
        picked=np.empty(len(growth.node_of_row) + 8, np.uint32),
        flags=flags,
        flag_words=flags.view(np.uint64),
        amounts=np.zeros((len(growth.nodes), problem.n_classes)),
        kept=np.zeros(problem.n_channels * 64),
        rounding=np.zeros(problem.n_channels),
    )


@inline()
def _sample_sizes(growth: Growth) -> None:
    """Sizes only steer which rows are read, so a sample of the rows is enough."""
    n_nodes, n_rows = growth.level[0].stop, len(growth.node_of_row)
    for node in range(n_nodes):
        growth.states[node].row_share = 0
    stride = 1 + n_rows // (32 * n_nodes) | 1
    for row in range(0, n_rows, stride):
        growth.states[growth.node_of_row[row]].row_share += stride / n_rows


@kernel()
def plan_carried_root(growth: Growth, histograms: Histograms, problem: Problem) -> None:
    """Plan the root from the last tree, given the factors by [leaf, class] in `amounts`."""
    nodes, totals, amounts = growth.nodes, growth.totals, histograms.amounts
    n_nodes, rounding = growth.level[0].stop, 0.0
    _sample_sizes(growth)
    for label in range(problem.n_classes):
        commonest = lead = total = 0.0
        for node in range(n_nodes):
            if nodes[node].child == 0:
                factor, size = amounts[node, label], growth.states[node].row_share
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


@kernel()
def plan_children(growth: Growth, histograms: Histograms, problem: Problem) -> None:
    """Read the smaller of each pair of siblings, and subtract for the other where that is safe."""
    states, first = growth.states, growth.level[0].first
    _sample_sizes(growth)
    for left in range(first, growth.level[0].stop, 2):
        small = left + (states[left + 1].row_share < states[left].row_share)
        large, parent = states[2 * left + 1 - small], states[states[left].parent]
        large.rounding = parent.rounding + 2 * _ROUNDING * parent.weight
        if problem.is_regression:  # a narrower range of targets magnifies the error
            wide, narrow = parent.high - parent.low, large.high - large.low
            large.rounding = large.rounding * 2 * wide / narrow if narrow > 1e-290 else math.inf
        large.subtracted = large.open and large.rounding < TIE / 4 * large.weight
        states[small].subtracted = False
        for node in range(left, left + 2):
            state = states[node]
            is_read = (state.open or large.subtracted) and not state.subtracted
            if is_read:
                state.rounding = _ROUNDING * state.weight
            for label in range(problem.n_classes):
                histograms.amounts[node, label] = is_read
    growth.level[0].n_planned = growth.level[0].stop
    for node in range(first):
        for label in range(problem.n_classes):
            histograms.amounts[node, label] = 0.0


@kernel()
def pick_rows(growth: Growth, histograms: Histograms, problem: Problem) -> int:
    """List the rows that the plan reads, and count them. Flags become rows eight at a time."""
    wide_vectors()
    amounts, picked, flags = histograms.amounts, histograms.picked, histograms.flags
    n_labels, count = 1 if problem.is_regression else problem.n_classes, 0
    n_cells, cell_bits = growth.level[0].n_planned * n_labels, 0
    for cell in range(lesser(n_cells, 32)):
        cell_bits |= (amounts[cell // n_labels, cell % n_labels] != 0) << cell
    for start in range(0, len(problem.weights), _FLAG_BLOCK):
        weights, nodes = problem.weights[start : start + _FLAG_BLOCK], growth.node_of_row[start:]
        labels = problem.labels[start:]
        if n_cells <= 32:  # a lookup in the bits of one number vectorises
            for row in range(len(weights)):
                bit = (
                    np.uint32(nodes[row] * n_labels + (0 if problem.is_regression else labels[row]))
                    & 31
                )
                flags[row] = np.uint32(cell_bits) >> bit & (weights[row] > 0)
        else:
            for row in range(len(weights)):
                amount = amounts[nodes[row], 0 if problem.is_regression else labels[row]]
                flags[row] = (amount != 0) & (weights[row] > 0)
        for row in range(len(weights), (len(weights) + 7) // 8 * 8):
            flags[row] = 0
        for word in range((len(weights) + 7) // 8):
            byte = histograms.flag_words[word] * np.uint64(0x0102040810204080) >> np.uint64(56)
            copy_eight(picked, count, _SET_BITS, 8 * byte, start + 8 * word)
            count += _BIT_COUNTS[byte]
    growth.level[0].n_picked = count
    return count


@kernel()
def fill_histograms(growth: Growth, histograms: Histograms, panel: Panel, problem: Problem) -> None:
    """Read the picked rows into one panel of the newest nodes."""
    wide_vectors()
    first, stop = growth.level[0].first, growth.level[0].stop
    cells, kept = histograms.cells, histograms.kept
    if first == 0:
        root = cells[_panel_cells(histograms, panel, 0)]
        for start in range(0, len(root), len(kept)):
            line = root[start : start + len(kept)]
            for i in range(len(line)):
                line[i] *= kept[i]
    for node in range(greater(first, 1), stop):
        line = cells[_panel_cells(histograms, panel, node)]
        for i in range(0 if growth.states[node].subtracted else len(line)):
            line[i] = 0.0
    _add_picked_rows(growth, problem, histograms, panel)


@kernel()
def subtract_siblings(
    growth: Growth, histograms: Histograms, panel: Panel, problem: Problem
) -> None:
    """Complete one panel of a level below the root, with the nodes whose rows were not read."""
    wide_vectors()
    first = growth.level[0].first
    for node in range(first, growth.level[0].stop):
        if growth.states[node].subtracted:
            _subtract(growth, problem, histograms, panel, node, first + ((node - first) ^ 1))


@inline()
def _subtract(
    growth: Growth, problem: Problem, histograms: Histograms, panel: Panel, node: int, other: int
) -> None:
    wide_vectors()
    own, cells = growth.states[node], histograms.cells
    line = cells[_panel_cells(histograms, panel, node)]
    parent = cells[_panel_cells(histograms, panel, int(own.parent))]
    sibling = cells[_panel_cells(histograms, panel, other)]
    if not problem.is_regression:
        for i in range(len(line)):
            line[i] = parent[i] - sibling[i]
        return
    # A node's two classes stand for the ends of its range of targets, which are shares of this one.
    whole, rest, scale = growth.states[own.parent], growth.states[other], 1 / (own.high - own.low)
    a, b = (whole.low - own.low) * scale, (whole.high - own.low) * scale
    c, d = (rest.low - own.low) * scale, (rest.high - own.low) * scale
    for index in range(len(line) // problem.n_channels):
        i = index * problem.n_channels
        part = a * parent[i] + b * parent[i + 1] - (c * sibling[i] + d * sibling[i + 1])
        line[i] = parent[i] + parent[i + 1] - (sibling[i] + sibling[i + 1]) - part
        line[i + 1] = part
        if problem.min_leaf > 1:
            line[i + 2] = parent[i + 2] - sibling[i + 2]


@inline()
def _panel_cells(histograms: Histograms, panel: Panel, node: int) -> slice:
    _, n_bins, channels = histograms.sums.shape
    before = node * n_bins
    return slice((before + panel.first_bin) * channels, (before + panel.stop_bin) * channels)


@inline()
def _add_picked_rows(
    growth: Growth, problem: Problem, histograms: Histograms, panel: Panel
) -> None:
    sums, n_bins, channels = histograms.cells, histograms.sums.shape[1], problem.n_channels
    picked, n_picked = histograms.picked, growth.level[0].n_picked
    at_root, width = growth.level[0].first == 0, panel.stop_feature - panel.first_feature
    stride = np.uint64(channels)
    for i in range(n_picked):
        row, later = picked[i], picked[np.uint64(lesser(i + _LOOKAHEAD, n_picked - 1))]
        if panel.is_ragged:
            start, later_start = panel.row_start[row], panel.row_start[later]
            bins = panel.bins[start : panel.row_start[row + 1]]
        else:
            bins, later_start = panel.bins[row * width : (row + 1) * width], later * width
        prefetch(panel.bins, later_start)
        prefetch(panel.bins, later_start + lesser(width, 32))
        prefetch(problem.weights, later)
        node, weight = growth.node_of_row[row], problem.weights[row]
        base = np.uint64(((0 if at_root else np.int64(node)) * n_bins + panel.first_bin) * channels)
        if problem.is_regression:
            part = weight * growth.shares[row]
            for j in range(len(bins)):
                add_pair(sums, base + stride * bins[j], weight - part, part)
        else:
            label = problem.labels[row]
            amount = weight * histograms.amounts[node, label]
            for j in range(len(bins)):
                sums[base + label + stride * bins[j]] += amount
        if problem.min_leaf > 1 and not (at_root and histograms.kept[-1]):
            for j in range(len(bins)):
                sums[base + np.uint64(problem.n_classes) + stride * bins[j]] += 1.0
