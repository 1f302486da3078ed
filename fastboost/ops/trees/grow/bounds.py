"""The exact search for thresholds, with histograms to rule most of them out.

A histogram gives the gain at the edge of every bin. Inside a bin, each class's left-hand sum lies
between its values at the two edges, which bounds the gain there. The best edge is a floor under
the winner, so only bins whose bound reaches it are shortlisted, and only their rows are swept.
"""

import numpy as np

from ..._runtime import Array, greater, inline, kernel, lesser, prefetch, spliced, wide_vectors
from ..nodes import TIE
from .bin_rows import BinRows, offer_inside
from .bin_scan import BinScan
from .candidates import NO_GAIN, Search, offer_split, own_nodes
from .columns import Columns
from .combining import complete_histograms
from .criteria import weigh_edges
from .growth import Growth, is_sampled
from .histograms import Histograms
from .problem import Problem, is_present
from .rules.monotone import is_in_order


@kernel()
def search_bins(
    columns: Columns,
    growth: Growth,
    histograms: Histograms,
    search: Search,
    scan: BinScan,
    inside: BinRows,
    problem: Problem,
) -> None:
    """Search one task's numeric features and nodes, each pair while its histograms are in cache."""
    wide_vectors()
    first, stop = own_nodes(growth, search.nodes)
    for left in range(first, stop, 2):
        end = lesser(left + 2, stop)  # the root has no sibling
        if not growth.level[0].is_filled:
            complete_histograms(growth, problem, histograms, inside, search, left, end)
        for node in range(left, end):
            search.found[node].highest = NO_GAIN
            if growth.states[node].open:
                sums = histograms.sums[growth.states[node].place :]
                _search_node(columns, growth, problem, sums, search, scan, inside, node)


@spliced
def _search_node(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    sums: Array,
    search: Search,
    scan: BinScan,
    inside: BinRows,
    node: int,
) -> None:
    wide_vectors()
    state, resolutions = growth.states[node], inside.reading.resolutions
    firsts = resolutions.first_bins[state.resolution]
    commons = resolutions.common_bins[state.resolution]
    column, n_listed = search.first_feature, 0
    inside.held[0] = -1
    while column < search.stop_feature:
        n_lanes = n_edges = 0
        while column < search.stop_feature and n_edges < scan.most_edges:
            feature, n_bins = columns.features[column], firsts[column + 1] - firsts[column]
            is_searched = (
                n_bins > 1 and not feature.categorical and is_sampled(growth, node, column)
            )
            has_missing = feature.missing < feature.stop
            for missing_left in range(is_searched * (1 + has_missing)):
                lane = scan.lanes[n_lanes]
                lane.feature, lane.bin, lane.n_bins = column, firsts[column], n_bins
                lane.missing_left, lane.holds_missing = missing_left, has_missing
                _add_up_lane(growth, problem, sums, scan, node, n_lanes, n_edges, commons[column])
                n_lanes, n_edges = n_lanes + 1, n_edges + n_bins + 1
            column += 1
        _fill_shares(growth, problem, scan, node, n_edges)
        weigh_edges(search, growth, problem, scan, node, n_edges)
        if len(growth.directions):
            _forbid_disorder(growth, problem, scan, node, n_lanes)
        floor = _best_edge(growth, problem, scan, node, n_edges) - TIE
        if floor > state.floor:
            state.floor = floor  # other threads race here, but any such floor is valid
        is_mixed = resolutions.is_mixed[state.resolution]
        n_listed = _shortlist(problem, scan, is_mixed, n_lanes, n_listed, state.floor)
        if column == search.stop_feature or n_listed > scan.most_listed:
            _offer_shortlist(columns, growth, problem, search, scan, inside, node, n_listed)
            n_listed = 0


@inline()
def _add_up_lane(
    growth: Growth,
    problem: Problem,
    sums: Array,
    scan: BinScan,
    node: int,
    index: int,
    edge: int,
    common_bin: int,
) -> None:
    """Fill `scan.left` from `edge` on with a lane's running sums."""
    wide_vectors()
    lane, scale = scan.lanes[index], 1 / growth.states[node].weight
    bins, left = sums[lane.bin : lane.bin + lane.n_bins], scan.left[:, edge:]
    last, channels = lane.n_bins - 1, problem.n_channels
    lane.holds_missing = lane.holds_missing and is_present(problem, bins, last, scale)
    for channel in range(problem.bin_width if common_bin >= 0 else 0):
        bins[common_bin, channel] = 0.0  # as in a ragged panel, since threads decide the panels
    for one in range(0, problem.n_classes, 2):  # several running sums hide each other's latency
        two = lesser(one + 1, problem.n_classes - 1)
        ones, twos, counts = scan.left[one, edge:], scan.left[two, edge:], scan.left[-1, edge:]
        squares, count = scan.squares[edge:], bins[last, channels - 1] * lane.missing_left
        a = ones[0] = bins[last, one] * lane.missing_left
        b = twos[0] = bins[last, two] * lane.missing_left
        counts[0] = count
        for i in range(len(bins)):
            a, b = a + bins[i, np.uint64(one)], b + bins[i, np.uint64(two)]
            ones[i + 1], twos[i + 1] = a, b
            if problem.n_channels > problem.n_classes:
                counts[i + 1] = count = count + bins[i, np.uint64(channels - 1)]
            if problem.is_regression:
                squares[i] = bins[i, 3]
    common = 0.0  # as in `is_present`: its share of the weight, or else its rows
    for channel in range(channels if common_bin >= 0 else 0):
        rest = growth.totals[node, channel] - (left[channel, last + 1] - left[channel, 0])
        common += rest * scale if channel < problem.n_classes else rest
        beyond = scan.left[channel, edge + common_bin + 1 :]
        for i in range(lane.n_bins - common_bin):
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
    growth: Growth, problem: Problem, scan: BinScan, node: int, n_lanes: int
) -> None:
    """An edge that breaks a monotone constraint must neither win nor raise the floor."""
    start = 0
    for index in range(n_lanes):
        column = scan.lanes[index].feature
        stop = start + scan.lanes[index].n_bins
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
    problem: Problem, scan: BinScan, is_mixed: Array, n_lanes: int, n_listed: int, floor: float
) -> int:
    """Add the bins that may gain `floor` to the shortlist, and return its new length."""
    edge = 0
    for index in range(n_lanes):
        lane = scan.lanes[index]
        n_bins, bounds = lane.n_bins, scan.bounds[edge:]
        for i in range(n_bins - lane.missing_left):
            if bounds[i] >= floor and (is_mixed[lane.bin + i] or scan.gains[edge + i] >= floor):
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


@spliced
def _offer_shortlist(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    search: Search,
    scan: BinScan,
    inside: BinRows,
    node: int,
    n_listed: int,
) -> None:
    """Offer the thresholds inside each shortlisted bin that still may win, and then its end."""
    state, sweep, resolutions = growth.states[node], search.sweep[0], inside.reading.resolutions
    finest = resolutions.first_fine[state.resolution]
    for index in range(n_listed):
        entry = scan.shortlist[index]
        if entry.bound < greater(state.floor, search.found[node].highest):
            continue
        first_bin, last_bin = finest[entry.bin], finest[entry.bin + 1] - 1
        later = columns.bin_start[finest[scan.shortlist[lesser(index + 1, n_listed - 1)].bin]]
        for line in range(4):
            prefetch(columns.order, later + 16 * line)
        sweep.feature, sweep.missing_left = entry.feature, entry.missing_left > 0
        sweep.holds_missing, sweep.holds_common = entry.holds_missing, entry.holds_common
        if resolutions.is_mixed[state.resolution, entry.bin]:
            for channel in range(problem.n_channels):
                search.left[channel] = scan.shortlist_left[index, channel]
            sweep.is_tight = True
            offer_inside(columns, growth, problem, search, inside, node, first_bin, last_bin)
        sweep.is_tight, stop = False, columns.bin_stop[last_bin]
        gain, share, count = entry.gain, entry.left_share, entry.left_count
        offer_split(growth, problem, search, node, gain, share, count, stop - 1, stop)
