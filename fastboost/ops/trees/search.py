"""The exact search for thresholds.

A sweep visits a feature's rows in order and offers a split at each change of value. Deep levels
sweep every feature, for all their nodes at once. Shallow levels have histograms, which give the
gain at every bin's edge and an upper bound inside every bin; they sweep only the few bins whose
bound reaches the best gain so far.

A feature with missing values is searched twice, with them on the right and then on the left. The
first search ends at the split of missing from present.
"""

from typing import NamedTuple

from .._runtime import Array, inline, kernel, prefetch, wide_vectors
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
from .growth import TIE, Growth, add_row, weight_of

_LOOKAHEAD = 24
_EVERY_NODE = -1


class BinScan(NamedTuple):
    """Room for one feature's bins in one node."""

    left: Array  # [channel, edge]: sums to the left of each edge, from before the first bin
    left_share: Array  # [edge]
    gains: Array  # [bin]: at its right-hand edge
    bounds: Array  # [bin]: anywhere inside it
    most_right: Array  # [edge]
    reach: Array  # [feature]: the highest of its gains and bounds


class RowScan(NamedTuple):
    """Room for one feature's sums in every node."""

    nodes: Array  # those with rows listed in the feature
    missing: Array  # [node, channel]
    common: Array  # [node, channel]


@kernel()
def search_bins(
    columns: Columns, growth: Growth, sums: Array, search: Search, scan: BinScan
) -> None:
    """Search with histograms: raise the floor with every edge, then look inside bins."""
    wide_vectors()
    for node in range(growth.level[0].first, growth.level[0].stop):
        state, found = growth.work[node], search.found[node]
        found.highest = NO_GAIN
        for looking_inside in range(2 if state.open else 0):
            for column in range(search.first_feature, search.stop_feature):
                feature = columns.features[column]
                if not looking_inside:
                    scan.reach[column] = NO_GAIN
                elif scan.reach[column] < max(state.floor, found.highest):
                    continue
                if feature.categorical or feature.n_bins < 2:
                    continue
                for missing_left in range(1 + (feature.missing < feature.stop)):
                    n_bins = _sum_bins(
                        columns, growth, sums, search, scan, node, column, missing_left
                    )
                    _weigh_bins(columns, growth, scan, node, feature.first_bin, n_bins)
                    if looking_inside:
                        _offer_bins(columns, growth, search, scan, node, feature.first_bin, n_bins)
                        continue
                    edge = _highest(scan.gains, n_bins)
                    scan.reach[column] = max(
                        scan.reach[column], edge, _highest(scan.bounds, n_bins)
                    )
                    if edge - TIE > state.floor:
                        state.floor = edge - TIE  # other threads race here; any such floor is valid


@inline()
def _sum_bins(
    columns: Columns,
    growth: Growth,
    sums: Array,
    search: Search,
    scan: BinScan,
    node: int,
    column: int,
    missing_left: int,
) -> int:
    """Fill `scan.left`, begin the node's sweep, and return how many bins there are to cross."""
    feature = columns.features[column]
    bins = sums[node, feature.first_bin : feature.first_bin + feature.n_bins]
    n_bins, common = len(bins), 0.0
    for channel in range(bins.shape[1]):
        left = scan.left[channel]
        start = running = left[0] = bins[n_bins - 1, channel] if missing_left else 0.0
        for index in range(n_bins):
            running += bins[index, channel]
            left[index + 1] = running
        if feature.common_bin >= 0:
            rest = growth.totals[node, channel] - (running - start)
            common += rest if channel < growth.n_classes else 0.0
            beyond = left[feature.common_bin + 1 : n_bins + 1]
            for index in range(len(beyond)):
                beyond[index] += rest
    missing = weight_of(growth, bins, n_bins - 1) if feature.missing < feature.stop else 0.0
    scale = 1 / growth.work[node].weight
    begin_sweep(search.sweeps[node], column, missing_left > 0, missing * scale, common * scale)
    return n_bins - missing_left


@inline("contract", "nnan", "nsz")
def _weigh_bins(
    columns: Columns, growth: Growth, scan: BinScan, node: int, first_bin: int, n_bins: int
) -> None:
    """Fill `scan.gains` and `scan.bounds`. Inside a bin, each class's sum lies between its edges."""
    totals, scale = growth.totals[node], 1 / growth.work[node].weight
    shares, gains, bounds = scan.left_share, scan.gains, scan.bounds
    first, second = scan.left[0], scan.left[1]
    for edge in range(n_bins + 1):
        shares[edge] = (first[edge] + second[edge]) * scale
    for label in range(2, growth.n_classes):
        left = scan.left[label]
        for edge in range(n_bins + 1):
            shares[edge] += left[edge] * scale
    for index in range(n_bins):
        gains[index] = bounds[index] = 0.0
    if growth.by_error:
        most_right, most = scan.most_right, 0.0
        for edge in range(n_bins + 1):
            most_right[edge] = 0.0
        for label in range(growth.n_classes):
            left, total = scan.left[label], totals[label]
            most = max(most, total)
            for edge in range(n_bins + 1):
                most_right[edge] = max(most_right[edge], total - left[edge])
            for index in range(n_bins):
                gains[index] = max(gains[index], left[index + 1])
        for index in range(n_bins):
            bounds[index] = (gains[index] + most_right[index] - most) * scale
            gains[index] = (gains[index] + most_right[index + 1] - most) * scale
    else:
        mirrored = growth.n_classes == 2  # the two classes' terms are equal
        for label in range(int(mirrored), growth.n_classes):
            left, prior, copies = scan.left[label], totals[label] * scale, 1.0 + mirrored
            for index in range(n_bins):
                start = left[index] * scale - shares[index] * prior
                stop = left[index + 1] * scale - shares[index + 1] * prior
                rise = (left[index + 1] - left[index]) * scale * (1 - prior)
                gains[index] += copies * stop * stop
                bounds[index] += copies * max(start + rise, rise - stop) ** 2
        for index in range(n_bins):
            start = min(max(shares[index], TIE / 2), 1 - TIE / 2)
            stop = min(max(shares[index + 1], TIE / 2), 1 - TIE / 2)
            gains[index] = gini_gain(gains[index], stop)
            bound = gini_gain(bounds[index], min(start, 1 - stop))
            bounds[index] = min(bound, 2 * min(stop, 1 - start))  # no side gains more than this
    mixed = columns.bin_mixed[first_bin:]
    for index in range(n_bins):
        gain, bound = gains[index], bounds[index] * (1 + 1e-9) + TIE / 4
        gains[index] = gain if has_two_sides(shares[index + 1]) else NO_GAIN
        bounds[index] = bound if mixed[index] else NO_GAIN
    if growth.min_leaf > 1:
        counts, count = scan.left[growth.n_classes], totals[growth.n_classes]
        for index in range(n_bins):
            if not has_enough_rows(growth, counts[index + 1], count):
                gains[index] = NO_GAIN


@inline("reassoc", "nnan", "nsz")
def _highest(values: Array, count: int) -> float:
    highest = NO_GAIN
    for index in range(count):
        highest = max(highest, values[index])
    return highest


@inline()
def _offer_bins(
    columns: Columns,
    growth: Growth,
    search: Search,
    scan: BinScan,
    node: int,
    first_bin: int,
    n_bins: int,
) -> None:
    floor = growth.work[node].floor
    for index in range(n_bins):
        stop = columns.bin_stop[first_bin + index]
        if scan.bounds[index] >= floor and scan.bounds[index] > search.found[node].highest:
            for channel in range(len(scan.left)):
                search.left[node, channel] = scan.left[channel, index]
            search.sweeps[node].last = -1
            _sweep(columns, growth, search, columns.bin_start[first_bin + index], stop, node)
        if scan.gains[index] >= floor:
            gain, left_share = scan.gains[index], scan.left_share[index + 1]
            offer_gain(growth, search, node, gain, left_share, stop - 1, stop)


@inline()
def _sweep(
    columns: Columns, growth: Growth, search: Search, start: int, stop: int, only_node: int
) -> None:
    """Cross a range of positions, offering every threshold inside it."""
    entries, value_start = columns.order[start:stop], start
    at_root = growth.level[0].first == 0  # `node_of_row` may still describe the last tree
    for i in range(len(entries)):
        later = entries[min(i + _LOOKAHEAD, len(entries) - 1)] & ROW
        prefetch(growth.weights, later)
        row = entries[i] & ROW
        value_start = start + i if entries[i] >= NEW_VALUE else value_start
        node = growth.node_of_row.dtype.type(0) if at_root else growth.node_of_row[row]
        sweep = search.sweeps[node]
        wanted = sweep.active if only_node == _EVERY_NODE else node == only_node
        if wanted and growth.weights[row] > 0:
            if 0 <= sweep.last < value_start:
                offer_split(growth, search, node, sweep.last, start + i)
            sweep.last = start + i
            add_row(growth, row, search.left, node)


@kernel()
def search_rows(columns: Columns, growth: Growth, search: Search, scan: RowScan) -> None:
    """Search without histograms: one sweep of each feature serves all open nodes."""
    for node in range(growth.level[0].first, growth.level[0].stop):
        search.found[node].highest = NO_GAIN
    for column in range(search.first_feature, search.stop_feature):
        feature = columns.features[column]
        if feature.categorical or feature.n_bins < 2:
            continue
        nodes = scan.nodes[: _activate_nodes(columns, growth, search, scan, column)]
        for missing_left in range(1 + (feature.missing < feature.stop)):
            for node in nodes:
                scale = 1 / growth.work[node].weight
                missing = weight_of(growth, scan.missing, node) * scale
                common = (
                    weight_of(growth, scan.common, node) * scale if feature.common >= 0 else 0.0
                )
                begin_sweep(search.sweeps[node], column, missing_left > 0, missing, common)
                for channel in range(search.left.shape[1]):
                    search.left[node, channel] = scan.missing[node, channel] * missing_left
            start = feature.start
            for stop in (feature.common, feature.missing):
                if stop < 0:
                    continue
                _sweep(columns, growth, search, start, stop, _EVERY_NODE)
                start = stop + 1
                for node in nodes:
                    sweep = search.sweeps[node]
                    crosses = stop == feature.common and sweep.holds_common
                    ends = stop == feature.missing and sweep.holds_missing and not missing_left
                    if sweep.last >= 0 and (crosses or ends):
                        offer_split(growth, search, node, sweep.last, stop)
                    if crosses:
                        sweep.last = stop
                        for channel in range(search.left.shape[1]):
                            search.left[node, channel] += scan.common[node, channel]
        for node in nodes:
            search.sweeps[node].active = False


@inline()
def _activate_nodes(
    columns: Columns, growth: Growth, search: Search, scan: RowScan, column: int
) -> int:
    """List the open nodes that the feature might split, with their missing and common sums."""
    feature, count = columns.features[column], 0
    if feature.common < 0:
        for node in range(growth.level[0].first, growth.level[0].stop):
            if growth.work[node].open:
                count = _activate(search, scan, node, count)
    for position in range(feature.missing if feature.common < 0 else feature.start, feature.stop):
        row = columns.order[position] & ROW
        node = growth.node_of_row[row]
        if growth.work[node].open and growth.weights[row] > 0 and position != feature.common:
            if not search.sweeps[node].active:
                count = _activate(search, scan, node, count)
            add_row(growth, row, scan.common if position < feature.missing else scan.missing, node)
    for node in scan.nodes[:count]:
        for channel in range(scan.common.shape[1]):
            listed = scan.common[node, channel] + scan.missing[node, channel]
            scan.common[node, channel] = growth.totals[node, channel] - listed
    return count


@inline()
def _activate(search: Search, scan: RowScan, node: int, count: int) -> int:
    search.sweeps[node].active, scan.nodes[count] = True, node
    for channel in range(scan.common.shape[1]):
        scan.common[node, channel] = scan.missing[node, channel] = 0.0
    return count + 1
