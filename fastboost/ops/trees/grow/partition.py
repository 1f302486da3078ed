"""From the best candidates to thresholds, and to the nodes of the next level."""

import math
from typing import Any

import numpy as np

from ..._runtime import Array, greater, inline, kernel, lesser
from ..nodes import TIE
from .candidates import NO_GAIN
from .columns import ROW, Columns, value_at
from .growth import Growth, make_leaf
from .problem import Problem
from .ranks import Ranks
from .segments import Segments


@kernel()
def settle_splits(
    columns: Columns,
    values: Array,
    ranks: Ranks,
    growth: Growth,
    segments: Segments,
    found: Array,
    problem: Problem,
) -> int:
    """Split each open node by the winner in `found[task, node]`.

    Returns how many nodes stay open, with their floor raised, to be searched again.
    """
    n_undecided = 0
    for node in range(growth.level[0].first, growth.level[0].stop):
        state, highest, winner = growth.states[node], NO_GAIN, -1
        if not state.open:
            continue
        for task in range(len(found)):
            highest = greater(highest, found[task, node].highest)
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
            gain = best.gain
            if columns.features[best.feature].categorical:
                split.category_set, gain = best.category_set, gain / best.credit
            else:
                around = best.before, best.after
                if not best.is_tight:
                    around = _neighbours(columns, ranks, growth, segments, problem, node, best)
                _place_threshold(columns, values, growth, node, *around)
            span = lesser(state.high - state.low, 1e100) if problem.is_regression else 1.0
            split.gain = gain * state.weight * (span * span) if gain > TIE else 0.0
    return n_undecided


@inline()
def _neighbours(
    columns: Columns,
    ranks: Ranks,
    growth: Growth,
    segments: Segments,
    problem: Problem,
    node: int,
    best: Any,
) -> tuple[int, int]:
    """The positions of the node's two rows around a candidate.

    They are sought along the column, until it is plain that going through the node is shorter.
    """
    feature, before, after = columns.features[best.feature], best.before, best.after
    n_rows = growth.states[node].n_rows
    patience = len(columns.order)
    if node and len(ranks.shifts):
        patience = n_rows * (n_rows * n_rows > len(growth.node_of_row))
    while patience and before >= feature.start:
        if _holds(columns, growth, problem, node, best, before):
            break
        before, patience = before - 1, patience - 1
    while patience and after < feature.missing:
        if _holds(columns, growth, problem, node, best, after):
            break
        after, patience = after + 1, patience - 1
    if patience or node == 0 or not len(ranks.shifts):
        return before, after
    before, after, column = feature.start - 1, feature.missing, ranks.exact[best.feature]
    for chunk in range(len(segments.of)):
        for slot in range(segments.of[chunk, node].start, segments.of[chunk, node].stop):
            row = segments.rows[np.uint64(slot)]
            position, has_weight = feature.start + column[row], problem.weights[row] > 0
            before = greater(before, position if has_weight & (position <= best.before) else -1)
            after = lesser(after, position if has_weight & (position >= best.after) else 2**62)
    return before, after


@inline()
def _holds(
    columns: Columns, growth: Growth, problem: Problem, node: int, best: Any, position: int
) -> bool:
    """Whether a node has weight at a position. At the root, `node_of_row` may be out of date."""
    if position == columns.features[best.feature].common:
        return best.holds_common or _has_light_common(columns, growth, problem, node, best.feature)
    row = columns.order[position] & ROW
    return (node == 0 or growth.node_of_row[row] == node) and problem.weights[row] > 0


@inline()
def _has_light_common(
    columns: Columns, growth: Growth, problem: Problem, node: int, column: int
) -> bool:
    """Histograms miss a common value of next to no weight. This counts the rows that lack it."""
    feature, n_rows = columns.features[column], growth.states[node].n_rows * (node > 0)
    for row in range(0 if node else len(problem.weights)):  # a carried root's count may be old
        n_rows += problem.weights[row] > 0
    for position in range(feature.start, feature.stop):
        row = columns.order[position] & ROW
        is_inside = (node == 0) | (growth.node_of_row[row] == node)
        n_rows -= is_inside & (problem.weights[row] > 0) & (position != feature.common)
    return n_rows > 0


@inline()
def _place_threshold(
    columns: Columns, values: Array, growth: Growth, node: int, before: int, after: int
) -> None:
    """Put a node's threshold halfway between the values at two positions."""
    column = growth.nodes[node].feature
    feature = columns.features[column]
    if after == feature.missing:
        threshold, before = math.inf, after - 1
    elif before < feature.start:
        threshold, after = -math.inf, feature.start
    else:
        low = value_at(values, columns, column, before)
        high = value_at(values, columns, column, after)
        threshold = low / 2 + high / 2
        threshold = threshold if low <= threshold < high else low
    while after - before > 1:  # rows without weight may lie between the two neighbours
        middle = (before + after) // 2
        if value_at(values, columns, column, middle) <= threshold:
            before = middle
        else:
            after = middle
    growth.nodes[node].threshold, growth.states[node].cut = threshold, after
    low_bin, high_bin = 0, feature.n_bins
    while low_bin < high_bin:
        middle = (low_bin + high_bin) // 2
        is_early = columns.bin_stop[feature.first_bin + middle] <= after
        low_bin, high_bin = (middle + 1, high_bin) if is_early else (low_bin, middle)
    growth.states[node].cut_bin = low_bin


@kernel()
def make_children(growth: Growth) -> int:
    """Add the next level. Returns its number of nodes."""
    level = growth.level[0]
    first, stop, n_nodes = level.first, level.stop, level.stop
    for node in range(first, stop):
        if growth.states[node].split:
            growth.nodes[node].child = n_nodes
            make_leaf(growth, n_nodes, node)
            make_leaf(growth, n_nodes + 1, node)
            n_nodes += 2
        else:  # a rule may have taken its split back
            make_leaf(growth, node, growth.states[node].parent)
    level.first_parent, level.first, level.stop = first, stop, n_nodes
    return n_nodes - stop
