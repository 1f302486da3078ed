"""From the best candidates to thresholds, and to the nodes of the next level."""

import math

from ..._runtime import Array, greater, inline, kernel, lesser
from ..nodes import TIE
from .candidates import NO_GAIN
from .columns import ROW, Columns, value_at
from .growth import Growth, holds_row, make_leaf
from .problem import Problem


@kernel()
def settle_splits(
    columns: Columns, values: Array, growth: Growth, found: Array, problem: Problem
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
                _place_threshold(columns, values, growth, problem, node, found[winner])
            span = lesser(state.high - state.low, 1e100) if problem.is_regression else 1.0
            split.gain = gain * state.weight * (span * span) if gain > TIE else 0.0
    return n_undecided


@inline()
def _place_threshold(
    columns: Columns, values: Array, growth: Growth, problem: Problem, node: int, found: Array
) -> None:
    """Put a threshold halfway between the node's two rows around the candidate in `found`."""
    best = found[node]
    feature, before, after = columns.features[best.feature], best.before, best.after
    while (
        before >= feature.start
        and not best.is_tight
        and not (
            best.holds_common
            if before == feature.common
            else holds_row(growth, problem, node, columns.order[before] & ROW)
        )
    ):
        before -= 1
    while (
        after < feature.missing
        and not best.is_tight
        and not (
            best.holds_common
            if after == feature.common
            else holds_row(growth, problem, node, columns.order[after] & ROW)
        )
    ):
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
    growth.nodes[node].threshold, growth.states[node].cut = threshold, after


@kernel()
def make_children(growth: Growth) -> tuple[int, bool]:
    """Add the next level. Returns its number of nodes, and whether a split is categorical."""
    level, has_sets = growth.level[0], False
    first, stop, n_nodes = level.first, level.stop, level.stop
    for node in range(first, stop):
        if growth.states[node].split:
            growth.nodes[node].child = n_nodes
            has_sets |= growth.nodes[node].category_set >= 0
            make_leaf(growth, n_nodes, node)
            make_leaf(growth, n_nodes + 1, node)
            n_nodes += 2
    level.first_parent, level.first, level.stop = first, stop, n_nodes
    return n_nodes - stop, has_sets
