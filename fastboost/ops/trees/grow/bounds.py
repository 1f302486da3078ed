"""The exact search for thresholds, with histograms to rule most of them out.

A histogram gives the gain at the edge of every bin. Inside a bin, each class's left-hand sum lies
between its values at the two edges, which bounds the gain there. The best edge is a floor under
the winner, so only bins whose bound reaches it are shortlisted. A quick pass over a shortlisted
bin's rows then rules out most of those, and the rest are swept.

Bins of several features are laid end to end, so that the vector loops are long. A *lane* is one
feature's stretch, with missing values on the right or, in a second lane, on the left.
"""

import numpy as np

from ..._runtime import (
    Array,
    Bundle,
    greater,
    inline,
    kernel,
    lesser,
    prefetch,
    record_type,
    wide_vectors,
)
from ..nodes import TIE
from .columns import NEW_VALUE, ROW, Columns
from .gain import (
    NO_GAIN,
    Search,
    begin_sweep,
    gini_gain,
    has_enough_rows,
    has_two_sides,
    offer_gain,
    offer_split,
)
from .growth import Growth, add_row, holds_row, weight_of
from .screen import open_screen, surplus, with_row

_EDGES_IN_CACHE = 768
_SHORTLIST = 1024  # the longer bins wait, the more of them a risen floor rules out

_SMALL_NODE = 0.12  # of the rows

_LANE = record_type(
    [
        ("missing", np.float64),  # shares of the node's weight
        ("common", np.float64),
        ("gain", np.float64),  # in the shortlist, a copy of the lane stands for one bin
        ("bound", np.float64),
        ("left_share", np.float64),
        ("bin", np.int64),
        ("feature", np.int32),
        ("missing_left", np.int32),
    ]
)


class BinScan(Bundle):
    lanes: Array  # of _LANE
    left: Array  # [channel, edge]: the sums to the left of each edge
    shares: Array  # [edge]: the share of the node's weight to its left
    gains: Array  # [edge]: at the next edge
    bounds: Array  # [edge]: between it and the next
    shortlist: Array  # of _LANE
    shortlist_left: Array  # [entry, channel]: the sums to the left of the bin


def new_bin_scan(most_bins: int, channels: int) -> BinScan:
    size = _EDGES_IN_CACHE + 2 * (most_bins + 1)
    return BinScan(
        np.empty(_EDGES_IN_CACHE // 3 + 3, _LANE),
        np.empty((channels, size)),
        shares=np.empty(size),
        gains=np.empty(size),
        bounds=np.empty(size),
        shortlist=np.empty(size + _SHORTLIST, _LANE),
        shortlist_left=np.empty((size + _SHORTLIST, channels)),
    )


@kernel()
def search_bins(
    columns: Columns, growth: Growth, sums: Array, search: Search, scan: BinScan
) -> None:
    wide_vectors()
    for node in range(growth.level[0].first, growth.level[0].stop):
        state = growth.work[node]
        search.found[node].highest = NO_GAIN
        column, n_listed = search.first_feature, 0
        while state.open and column < search.stop_feature:
            n_lanes = n_edges = 0
            while column < search.stop_feature and n_edges < _EDGES_IN_CACHE:
                feature = columns.features[column]
                is_searched = feature.n_bins > 1 and not feature.categorical
                for missing_left in range(is_searched * (1 + (feature.missing < feature.stop))):
                    lane = scan.lanes[n_lanes]
                    lane.feature, lane.missing_left, lane.bin = (
                        column,
                        missing_left,
                        feature.first_bin,
                    )
                    _add_up_lane(columns, growth, sums, scan, node, n_lanes, n_edges)
                    n_lanes, n_edges = n_lanes + 1, n_edges + feature.n_bins + 1
                column += 1
            floor = _weigh_edges(growth, scan, node, n_edges) - TIE
            if floor > state.floor:
                state.floor = floor  # other threads race here, but any such floor is valid
            n_listed = _shortlist(columns, growth, scan, n_lanes, n_listed, state.floor)
            if column == search.stop_feature or n_listed > _SHORTLIST:
                _offer_shortlist(columns, growth, search, scan, node, n_listed)
                n_listed = 0


@inline()
def _add_up_lane(
    columns: Columns, growth: Growth, sums: Array, scan: BinScan, node: int, index: int, edge: int
) -> None:
    wide_vectors()
    lane = scan.lanes[index]
    feature, scale = columns.features[lane.feature], 1 / growth.work[node].weight
    bins, left = sums[node, lane.bin : lane.bin + feature.n_bins], scan.left[:, edge:]
    last, channels = feature.n_bins - 1, growth.n_channels
    lane.missing = weight_of(growth, bins, last) * scale if feature.missing < feature.stop else 0.0
    lane.common = 0.0
    for one in range(0, channels, 2):  # two running sums hide each other's latency
        two = lesser(one + 1, channels - 1)
        ones, twos = scan.left[one, edge:], scan.left[two, edge:]
        a = ones[0] = bins[last, one] * lane.missing_left
        b = twos[0] = bins[last, two] * lane.missing_left
        for i in range(len(bins)):
            a, b = a + bins[i, np.uint64(one)], b + bins[i, np.uint64(two)]
            ones[i + 1], twos[i + 1] = a, b
    for channel in range(channels if feature.common_bin >= 0 else 0):
        rest = growth.totals[node, channel] - (left[channel, last + 1] - left[channel, 0])
        lane.common += rest * scale if channel < growth.n_classes else 0.0
        beyond = scan.left[channel, edge + feature.common_bin + 1 :]
        for i in range(feature.n_bins - feature.common_bin):
            beyond[i] += rest


@inline("contract", "reassoc", "nnan", "nsz")
def _weigh_edges(growth: Growth, scan: BinScan, node: int, n_edges: int) -> float:
    """Fill the shares, gains and bounds, and return the highest gain."""
    wide_vectors()
    totals, scale = growth.totals[node], 1 / growth.work[node].weight
    shares, gains, bounds = scan.shares, scan.gains, scan.bounds
    first, second = scan.left[0], scan.left[1]
    for i in range(n_edges):
        shares[i], gains[i], bounds[i] = (first[i] + second[i]) * scale, 0.0, 0.0
    for label in range(2, growth.n_classes):
        left = scan.left[label]
        for i in range(n_edges):
            shares[i] += left[i] * scale
    if growth.by_error:
        _weigh_errors(growth, scan, node, n_edges)
    else:
        mirrored = growth.n_classes == 2  # the two classes' terms are equal
        for label in range(np.int64(mirrored), growth.n_classes):
            left, prior, copies = scan.left[label], totals[label] * scale, 1.0 + mirrored
            for i in range(n_edges - 1):
                start = left[i] * scale - shares[i] * prior
                stop = left[i + 1] * scale - shares[i + 1] * prior
                rise = (left[i + 1] - left[i]) * scale * (1 - prior)
                farthest = greater(start + rise, rise - stop)
                gains[i] += copies * stop * stop
                bounds[i] += copies * farthest * farthest
        for i in range(n_edges - 1):
            start = lesser(greater(shares[i], TIE / 2), 1 - TIE / 2)
            stop = lesser(greater(shares[i + 1], TIE / 2), 1 - TIE / 2)
            gains[i] = gini_gain(gains[i], stop)
            # No split gains more than twice the weight of either side.
            bounds[i] = lesser(
                gini_gain(bounds[i], lesser(start, 1 - stop)), 2 * lesser(stop, 1 - start)
            )
    counts, least_share, highest = scan.left[-1], growth.work[node].least_share, NO_GAIN
    for i in range(n_edges - 1):
        gain, count = gains[i], counts[i + 1]
        is_large = (growth.min_leaf == 1) | has_enough_rows(growth, count, totals[-1])
        gains[i] = gain = gain if has_two_sides(shares[i + 1], least_share) & is_large else NO_GAIN
        bounds[i] = greater(bounds[i] * (1 + 1e-9) + TIE / 4, gain)
        highest = greater(highest, gain)
    return highest


@inline("nnan", "nsz")
def _weigh_errors(growth: Growth, scan: BinScan, node: int, n_edges: int) -> None:
    wide_vectors()
    most_left, most_right, most = scan.gains, scan.bounds, 0.0
    for label in range(growth.n_classes):
        left, total = scan.left[label], growth.totals[node, label]
        most = greater(most, total)
        for i in range(n_edges):
            most_left[i] = greater(most_left[i], left[i])
            most_right[i] = greater(most_right[i], total - left[i])
    scale = 1 / growth.work[node].weight
    for i in range(n_edges - 1):
        lead = most_left[i + 1] - most
        scan.gains[i], scan.bounds[i] = (
            (lead + most_right[i + 1]) * scale,
            (lead + most_right[i]) * scale,
        )


@inline()
def _shortlist(
    columns: Columns, growth: Growth, scan: BinScan, n_lanes: int, n_listed: int, floor: float
) -> int:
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
                for channel in range(growth.n_channels):
                    scan.shortlist_left[n_listed, channel] = scan.left[channel, edge + i]
                n_listed += 1
        edge += n_bins + 1
    return n_listed


@inline()
def _offer_shortlist(
    columns: Columns, growth: Growth, search: Search, scan: BinScan, node: int, n_listed: int
) -> None:
    for index in range(n_listed):
        entry, bar = (
            scan.shortlist[index],
            greater(growth.work[node].floor, search.found[node].highest),
        )
        if entry.bound < bar:
            continue
        start, stop = columns.bin_start[entry.bin], columns.bin_stop[entry.bin]
        prefetch(
            columns.order, columns.bin_start[scan.shortlist[lesser(index + 1, n_listed - 1)].bin]
        )
        begin_sweep(
            search.sweeps[node], entry.feature, entry.missing_left > 0, entry.missing, entry.common
        )
        if columns.bin_mixed[entry.bin]:
            left = scan.shortlist_left[index]
            for channel in range(growth.n_channels):
                search.left[node, channel] = left[channel]
            if _may_reach(growth, node, columns.order[start:stop], left, bar):
                _offer_thresholds(columns, growth, search, start, stop, node)
        offer_gain(growth, search, node, entry.gain, entry.left_share, stop - 1, stop)


@inline("contract", "nnan", "nsz")
def _may_reach(growth: Growth, node: int, entries: Array, left: Array, bar: float) -> bool:
    """Whether a threshold among these rows might gain `bar`. It uses up `left`."""
    screen, scale, excess = open_screen(growth, node, left), 1 / growth.work[node].weight, -1.0
    is_small, is_new = node > 0 and growth.work[node].row_share < _SMALL_NODE, False
    for i in range(len(entries)):
        row, is_new = entries[i] & ROW, is_new | ((entries[i] >= NEW_VALUE) & (i > 0))
        if is_small and growth.node_of_row[row] != node:  # so likely that it is predicted
            continue
        margin = surplus(growth, screen, bar)
        excess, is_new = greater(excess, margin if is_new else -1.0), False
        weight = growth.weights[row] * ((node == 0) | (growth.node_of_row[row] == node))
        if growth.n_classes == 2:
            target = growth.shares[row] if growth.is_regression else growth.labels[row]
            screen = screen[0] + weight * scale, screen[1] + weight * scale * target, 0.0, screen[3]
        else:
            label = growth.labels[row]
            screen = with_row(screen, weight, left[label], growth.totals[node, label], scale)
            left[label] += weight
    return excess >= 0


@inline()
def _offer_thresholds(
    columns: Columns, growth: Growth, search: Search, start: int, stop: int, node: int
) -> None:
    last, value_start = -1, start
    for position in range(start, stop):
        entry = columns.order[np.uint64(position)]
        row, value_start = entry & ROW, position if entry >= NEW_VALUE else value_start
        if holds_row(growth, node, row):
            if 0 <= last < value_start:
                offer_split(growth, search, node, last, position)
            last = position
            add_row(growth, row, search.left, node)
