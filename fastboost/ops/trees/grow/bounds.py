"""The exact search for thresholds, with histograms to rule most of them out.

A histogram gives the gain at the edge of every bin. Inside a bin, each class's left-hand sum lies
between its values at the two edges, which bounds the gain there. The best edge is a floor under
the winner, so only bins whose bound reaches it are shortlisted. A quick pass over a shortlisted
bin's rows then rules out most of those, and the rest are swept.
"""

import numpy as np

from ..._runtime import Array, greater, inline, kernel, lesser, prefetch, wide_vectors
from ..nodes import TIE
from .bin_scan import BinScan
from .candidates import NO_GAIN, Search, offer_split
from .columns import NEW_VALUE, ROW, Columns
from .criteria import open_screen, surplus, weigh_edges, with_row
from .criteria.screen import two_class_screen
from .growth import Growth, add_row, holds_row, is_sampled
from .offers import offer_threshold
from .problem import Problem, is_present
from .rules.monotone import is_in_order


@kernel()
def search_bins(
    columns: Columns, growth: Growth, sums: Array, search: Search, scan: BinScan, problem: Problem
) -> None:
    """Search one task's numeric features in the newest nodes, given `sums[node, bin, channel]`."""
    wide_vectors()
    for node in range(growth.level[0].first, growth.level[0].stop):
        state = growth.states[node]
        search.found[node].highest = NO_GAIN
        column, n_listed = search.first_feature, 0
        while state.open and column < search.stop_feature:
            n_lanes = n_edges = 0
            while column < search.stop_feature and n_edges < scan.most_edges:
                feature = columns.features[column]
                is_searched = feature.n_bins > 1 and not feature.categorical
                is_searched &= is_sampled(growth, node, column)
                for missing_left in range(is_searched * (1 + (feature.missing < feature.stop))):
                    lane = scan.lanes[n_lanes]
                    lane.feature, lane.bin = column, feature.first_bin
                    lane.missing_left = missing_left
                    _add_up_lane(columns, growth, problem, sums, scan, node, n_lanes, n_edges)
                    n_lanes, n_edges = n_lanes + 1, n_edges + feature.n_bins + 1
                column += 1
            _fill_shares(growth, problem, scan, node, n_edges)
            weigh_edges(search, growth, problem, scan, node, n_edges)
            if len(growth.directions):
                _forbid_disorder(columns, growth, problem, scan, node, n_lanes)
            floor = _best_edge(growth, problem, scan, node, n_edges) - TIE
            if floor > state.floor:
                state.floor = floor  # other threads race here, but any such floor is valid
            n_listed = _shortlist(columns, problem, scan, n_lanes, n_listed, state.floor)
            if column == search.stop_feature or n_listed > scan.most_listed:
                _offer_shortlist(columns, growth, problem, search, scan, node, n_listed)
                n_listed = 0


@inline()
def _add_up_lane(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    sums: Array,
    scan: BinScan,
    node: int,
    index: int,
    edge: int,
) -> None:
    """Fill `scan.left` from `edge` on with a lane's running sums."""
    wide_vectors()
    lane = scan.lanes[index]
    feature, scale = columns.features[lane.feature], 1 / growth.states[node].weight
    bins, left = sums[node, lane.bin : lane.bin + feature.n_bins], scan.left[:, edge:]
    last, channels = feature.n_bins - 1, problem.n_channels
    lane.holds_missing = feature.missing < feature.stop and is_present(problem, bins, last, scale)
    for one in range(0, channels, 2):  # two running sums hide each other's latency
        two = lesser(one + 1, channels - 1)
        ones, twos = scan.left[one, edge:], scan.left[two, edge:]
        a = ones[0] = bins[last, one] * lane.missing_left
        b = twos[0] = bins[last, two] * lane.missing_left
        for i in range(len(bins)):
            a, b = a + bins[i, np.uint64(one)], b + bins[i, np.uint64(two)]
            ones[i + 1], twos[i + 1] = a, b
    common = 0.0  # as in `is_present`: its share of the weight, or else its rows
    for channel in range(channels if feature.common_bin >= 0 else 0):
        rest = growth.totals[node, channel] - (left[channel, last + 1] - left[channel, 0])
        common += rest * scale if channel < problem.n_classes else rest
        beyond = scan.left[channel, edge + feature.common_bin + 1 :]
        for i in range(feature.n_bins - feature.common_bin):
            beyond[i] += rest
    lane.holds_common = common > TIE


@inline("contract", "reassoc", "nnan", "nsz")
def _fill_shares(growth: Growth, problem: Problem, scan: BinScan, node: int, n_edges: int) -> None:
    """Fill `scan.shares`, and clear the gains and bounds."""
    wide_vectors()
    shares, gains, bounds = scan.shares, scan.gains, scan.bounds
    first, second, scale = scan.left[0], scan.left[1], 1 / growth.states[node].weight
    for i in range(n_edges):
        shares[i], gains[i], bounds[i] = (first[i] + second[i]) * scale, 0.0, 0.0
    for label in range(2, problem.n_classes):
        left = scan.left[label]
        for i in range(n_edges):
            shares[i] += left[i] * scale


@inline()
def _forbid_disorder(
    columns: Columns, growth: Growth, problem: Problem, scan: BinScan, node: int, n_lanes: int
) -> None:
    """An edge that breaks a monotone constraint must neither win nor raise the floor."""
    start = 0
    for index in range(n_lanes):
        column = scan.lanes[index].feature
        stop = start + columns.features[column].n_bins
        for i in range(start, stop if growth.directions[column] else start):
            share, second = scan.shares[i + 1], scan.left[1, i + 1]
            if not is_in_order(growth, problem, node, np.int64(column), share, second):
                scan.gains[i] = NO_GAIN
        if growth.directions[column]:  # the next lane may start with missing values on the left
            scan.gains[stop] = NO_GAIN
        start = stop + 1


@inline("contract", "reassoc", "nnan", "nsz")
def _best_edge(growth: Growth, problem: Problem, scan: BinScan, node: int, n_edges: int) -> float:
    """The highest gain at an edge that `offer_split` allows. Widens the bounds for rounding."""
    wide_vectors()
    shares, gains, bounds, counts = scan.shares, scan.gains, scan.bounds, scan.left[-1]
    least_share, n_rows = growth.states[node].least_share, growth.totals[node, -1]
    min_leaf, highest = problem.min_leaf, NO_GAIN
    for i in range(n_edges - 1):
        gain, share, count = gains[i], shares[i + 1], counts[i + 1]
        has_two_sides = (share > least_share) & (1 - share > least_share)
        is_large = (min_leaf == 1) | ((count >= min_leaf) & (n_rows - count >= min_leaf))
        gains[i] = gain = gain if has_two_sides & is_large else NO_GAIN
        bounds[i] = greater(bounds[i] * (1 + 1e-9) + TIE / 4, gain)
        highest = greater(highest, gain)
    return highest


@inline()
def _shortlist(
    columns: Columns, problem: Problem, scan: BinScan, n_lanes: int, n_listed: int, floor: float
) -> int:
    """Add the bins that may gain `floor` to the shortlist, and return its new length."""
    edge = 0
    for index in range(n_lanes):
        lane = scan.lanes[index]
        n_bins, bounds = columns.features[lane.feature].n_bins, scan.bounds[edge:]
        for i in range(n_bins - lane.missing_left):
            if bounds[i] >= floor and (
                columns.bin_mixed[lane.bin + i] or scan.gains[edge + i] >= floor
            ):
                scan.shortlist[n_listed] = lane
                entry = scan.shortlist[n_listed]
                entry.bin, entry.gain, entry.bound = lane.bin + i, scan.gains[edge + i], bounds[i]
                entry.left_share = scan.shares[edge + i + 1]
                entry.left_count = scan.left[problem.n_channels - 1, edge + i + 1]
                for channel in range(problem.n_channels):
                    scan.shortlist_left[n_listed, channel] = scan.left[channel, edge + i]
                n_listed += 1
        edge += n_bins + 1
    return n_listed


@inline()
def _offer_shortlist(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    search: Search,
    scan: BinScan,
    node: int,
    n_listed: int,
) -> None:
    """Offer the thresholds inside each shortlisted bin that still may win, and then its end."""
    state, sweep = growth.states[node], search.sweep[0]
    sweep.is_tight = False
    is_small = node > 0 and state.row_share < scan.small_node
    for index in range(n_listed):
        entry, bar = scan.shortlist[index], greater(state.floor, search.found[node].highest)
        if entry.bound < bar:
            continue
        start, stop = columns.bin_start[entry.bin], columns.bin_stop[entry.bin]
        prefetch(
            columns.order, columns.bin_start[scan.shortlist[lesser(index + 1, n_listed - 1)].bin]
        )
        sweep.feature, sweep.missing_left = entry.feature, entry.missing_left > 0
        sweep.holds_missing, sweep.holds_common = entry.holds_missing, entry.holds_common
        if columns.bin_mixed[entry.bin]:
            left = scan.shortlist_left[index]
            for channel in range(problem.n_channels):
                search.left[channel] = left[channel]
            entries = columns.order[start:stop]
            if _may_gain(growth, problem, search, node, entries, left, bar, is_small):
                _offer_thresholds(columns, growth, problem, search, start, stop, node)
        gain, share, count = entry.gain, entry.left_share, entry.left_count
        offer_split(growth, problem, search, node, gain, share, count, stop - 1, stop)


@inline("contract", "nnan", "nsz")
def _may_gain(
    growth: Growth,
    problem: Problem,
    search: Search,
    node: int,
    entries: Array,
    left: Array,
    bar: float,
    is_small: bool,
) -> bool:
    """Whether a threshold among these rows might gain `bar`. It uses up `left`."""
    screen, scale = two_class_screen(growth, node, left), 1 / growth.states[node].weight
    if problem.n_classes > 2:
        screen = open_screen(search, growth, problem, node, left)
    most, is_new = -1.0, False
    for i in range(len(entries)):
        row, is_new = entries[i] & ROW, is_new | ((entries[i] >= NEW_VALUE) & (i > 0))
        if is_small and growth.node_of_row[row] != node:  # so likely that it is predicted
            continue
        excess = surplus(search, problem, screen, bar)
        most, is_new = greater(most, excess if is_new else -1.0), False
        weight = problem.weights[row] * ((node == 0) | (growth.node_of_row[row] == node))
        if problem.n_classes == 2:
            target = growth.shares[row] if problem.is_regression else problem.labels[row]
            screen = screen[0] + weight * scale, screen[1] + weight * scale * target, 0.0, screen[3]
        else:
            label = problem.labels[row]
            part, prior = left[label] * scale, growth.totals[node, label] * scale
            screen = with_row(search, screen, weight * scale, part, prior)
            left[label] += weight
    return most >= 0


@inline()
def _offer_thresholds(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    search: Search,
    start: int,
    stop: int,
    node: int,
) -> None:
    """Offer every threshold between these positions, starting from the sums in `search.left`."""
    last, value_start = -1, start
    for position in range(start, stop):
        entry = columns.order[np.uint64(position)]
        row, value_start = entry & ROW, position if entry >= NEW_VALUE else value_start
        if holds_row(growth, problem, node, row):
            if 0 <= last < value_start:
                offer_threshold(growth, problem, search, node, last, position)
            last = position
            add_row(growth, problem, row, search.left)
