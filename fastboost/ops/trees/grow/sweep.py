"""The exact search for thresholds in deep nodes, which have `lists` in place of histograms.

A sweep visits a *run*, which is one node's entries of one feature, and tries a split at each change
of value.

A feature with missing values is swept twice, with them on the right and then on the left. The
first sweep ends at the split of missing from present.
"""

import numpy as np

from ..._runtime import Array, Bundle, greater, inline, kernel, spliced, wide_vectors
from ..nodes import TIE
from .candidates import NO_GAIN, Search, own_nodes
from .columns import Columns
from .criteria import most_gain
from .growth import Growth, is_sampled
from .lists import NodeLists, feature_at, part_block
from .problem import Problem
from .thresholds import RANK_SHIFT, SLOT, Loads, offer_threshold, sweep_entries


class RunScan(Bundle):
    """One task's share of a level, and its scratch."""

    group: int  # of features
    must_part: Array  # one bool, shared by all tasks: whether the blocks are still the parents'
    loads: Loads
    spare: Array  # as long as the group's largest block
    missing: Array  # [channel]: the sums over a run's missing values
    common: Array  # [channel]: the sums over the rows that it leaves out


@kernel()
def search_runs(
    columns: Columns,
    growth: Growth,
    lists: NodeLists,
    search: Search,
    scan: RunScan,
    problem: Problem,
) -> None:
    """Search one task's numeric features in its share of the newest nodes."""
    wide_vectors()
    first, stop = own_nodes(growth, search.nodes)
    for left in range(first, stop, 2):
        if scan.must_part[0] and (growth.states[left].open or growth.states[left + 1].open):
            part_block(growth, lists, scan.group, left, scan.spare)
        for node in range(left, left + 2):
            search.found[node].highest = NO_GAIN
            if growth.states[node].open:
                _search_block(columns, growth, problem, lists, search, scan, node)


@spliced
def _search_block(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    lists: NodeLists,
    search: Search,
    scan: RunScan,
    node: int,
) -> None:
    entries, state = lists.entries, growth.states[node]
    start, end = lists.blocks[scan.group, node, 0], lists.blocks[scan.group, node, 1]
    n_rows = lists.spans[node, 1] - lists.spans[node, 0]
    while start < end:
        column = feature_at(columns, lists, entries[start] >> RANK_SHIFT)
        feature = columns.features[column]
        stop = start + (n_rows if feature.common < 0 else 1)
        while stop < end and entries[stop] >> RANK_SHIFT < feature.stop:
            stop += 1
        run, start = entries[start:stop], stop
        is_constant = len(run) == n_rows and run[0] >> RANK_SHIFT == run[-1] >> RANK_SHIFT
        if not (is_constant or feature.categorical) and is_sampled(growth, node, column):
            _search_run(columns, growth, problem, lists, search, scan, node, column, run)
    floor = search.found[node].highest - TIE
    if floor > state.floor:
        state.floor = floor  # for the other groups; threads race here, but any such floor is valid


@spliced
def _search_run(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    lists: NodeLists,
    search: Search,
    scan: RunScan,
    node: int,
    column: int,
    run: Array,
) -> None:
    feature, sweep, state = columns.features[column], search.sweep[0], growth.states[node]
    n_present, n_below = len(run), 0
    sweep.feature, sweep.is_tight = column, True
    sweep.holds_common = len(run) < lists.spans[node, 1] - lists.spans[node, 0]
    if sweep.holds_common:
        # One side of every split lacks the common value, and that may leave it too light.
        share = _add_up(growth, problem, lists, node, run, scan.common)
        if most_gain(search, share) + TIE < greater(state.floor, search.found[node].highest):
            return
        for channel in range(problem.n_channels):
            scan.common[channel] = growth.totals[node, channel] - scan.common[channel]
        while n_below < len(run) and run[n_below] >> RANK_SHIFT < feature.common:
            n_below += 1
    while n_present and run[n_present - 1] >> RANK_SHIFT >= feature.missing:
        n_present -= 1
    sweep.holds_missing = False
    if n_present < len(run):
        share = _add_up(growth, problem, lists, node, run[n_present:], scan.missing)
        sweep.holds_missing = share > TIE or problem.min_leaf > 1

    for missing_left in range(1 + sweep.holds_missing):
        sweep.missing_left, last = missing_left > 0, -1
        for channel in range(problem.n_channels):
            search.left[channel] = scan.missing[channel] if missing_left else 0.0
        for is_above in range(1 - sweep.holds_common, 2):
            stretch = run[n_below:n_present] if is_above else run[:n_below]
            last = sweep_entries(growth, problem, search, scan.loads, node, stretch, last)
            if last >= 0 and (not is_above or (sweep.holds_missing and not missing_left)):
                after = feature.missing if is_above else feature.common
                offer_threshold(growth, problem, search, node, last, after)
            if not is_above:
                last = feature.common
                for channel in range(problem.n_channels):
                    search.left[channel] += scan.common[channel]


@inline()
def _add_up(
    growth: Growth, problem: Problem, lists: NodeLists, node: int, entries: Array, sums: Array
) -> float:
    """Fill `sums[channel]`, and return these entries' share of the node's weight."""
    weight, first, second = growth.states[node].weight, 0.0, 0.0
    for label in range(problem.n_classes):
        sums[label] = 0.0
    for i in range(len(entries)):
        load = lists.loads[np.uint64(entries[i] & SLOT)]
        first, second = first + load[0], second + load[1]
        if problem.n_classes > 2:
            sums[np.uint32(load[1])] += load[0]
    if problem.min_leaf > 1:
        sums[problem.n_classes] = len(entries)
    if problem.n_classes > 2:
        return first / weight
    sums[0], sums[1] = (first - second) * weight, second * weight
    return first
