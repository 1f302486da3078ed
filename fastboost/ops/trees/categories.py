"""Splits of categorical features, whose values are the codes 0, 1, 2, ...

A node's categories are ordered by their share of a class, and that order is split. This is exact
for two classes and for regression; with more classes each class's order is tried. Missing values
are one more category, and categories that a node never saw follow them.
"""

import numpy as np

from .._runtime import Array, Bundle, inline, kernel
from .columns import ROW, Columns, value_at
from .gain import NO_GAIN, Search, begin_sweep, offer_split
from .growth import TIE, Growth, add_row, weight_of

_INDEX_BITS = 16
_INDEX = 2**_INDEX_BITS - 1


class CategoryScan(Bundle):
    features: Array  # the categorical ones
    sets: Array  # [node, byte]: a bit for each code, set if it goes left
    sums: Array  # [category, channel], for those in one node
    bins: Array  # [category]: its bin
    ranking: Array
    first_entry: Array  # [node]: with the next two, a linked list of each node's rows
    next_entry: Array
    bin_of_entry: Array


def new_category_scan(growth: Growth, n_categories: Array, most_bins: int) -> CategoryScan:
    n_nodes, n_rows = len(growth.nodes), len(growth.weights)
    return CategoryScan(
        features=np.flatnonzero(n_categories),
        sets=np.zeros((n_nodes, (n_categories.max() + 7) // 8), np.uint8),
        sums=np.zeros((most_bins, growth.n_channels)),
        bins=np.zeros(most_bins, np.int64),
        ranking=np.zeros(most_bins, np.int64),
        first_entry=np.zeros(n_nodes, np.int32),
        next_entry=np.empty(n_rows, np.int32),
        bin_of_entry=np.empty(n_rows, np.uint16),
    )


@inline()
def goes_left(sets: Array, index: int, code: float, missing_left: bool) -> bool:
    if not 0 <= code < 8 * sets.shape[1]:
        return missing_left
    return sets[index, int(code) >> 3] >> (int(code) & 7) & 1 == 1


@kernel()
def search_categories(
    columns: Columns, values: Array, growth: Growth, sums: Array, search: Search, scan: CategoryScan
) -> None:
    first, stop = growth.level[0].first, growth.level[0].stop
    has_histograms = stop <= len(sums)
    for node in range(first, stop):
        search.found[node].highest = NO_GAIN
    for column in scan.features:
        if not has_histograms:
            _link_rows(columns, growth, scan, column)
        for node in range(first, stop):
            if not growth.work[node].open:
                continue
            if has_histograms:
                count = _copy_bins(columns, sums, scan, node, column)
            else:
                count = _sum_linked_rows(columns, growth, scan, node, column)
            begin_sweep(search.sweeps[node], column, False, 0.0, 0.0)
            for label in range(int(growth.n_classes == 2), growth.n_classes):
                ranking = scan.ranking[: _rank_categories(growth, scan, node, count, label)]
                n_left = _offer_prefixes(growth, search, scan, node, ranking)
                if n_left:
                    _record_set(columns, values, search, scan, node, ranking, n_left)


@inline()
def _copy_bins(columns: Columns, sums: Array, scan: CategoryScan, node: int, column: int) -> int:
    feature = columns.features[column]
    for index in range(feature.n_bins):
        scan.bins[index] = feature.first_bin + index
        for channel in range(sums.shape[2]):
            scan.sums[index, channel] = sums[node, feature.first_bin + index, channel]
    return feature.n_bins


@inline()
def _link_rows(columns: Columns, growth: Growth, scan: CategoryScan, column: int) -> None:
    feature = columns.features[column]
    for node in range(growth.level[0].stop):
        scan.first_entry[node] = -1
    for index in range(feature.n_bins - 1, -1, -1):
        bin_index = feature.first_bin + index
        for position in range(columns.bin_start[bin_index], columns.bin_stop[bin_index]):
            entry, node = (
                position - feature.start,
                growth.node_of_row[columns.order[position] & ROW],
            )
            scan.next_entry[entry], scan.bin_of_entry[entry] = scan.first_entry[node], index
            scan.first_entry[node] = entry


@inline()
def _sum_linked_rows(
    columns: Columns, growth: Growth, scan: CategoryScan, node: int, column: int
) -> int:
    feature, entry, count = columns.features[column], scan.first_entry[node], 0
    while entry >= 0:
        bin_index = feature.first_bin + scan.bin_of_entry[entry]
        if count == 0 or scan.bins[count - 1] != bin_index:
            scan.bins[count] = bin_index
            for channel in range(scan.sums.shape[1]):
                scan.sums[count, channel] = 0.0
            count += 1
        row = columns.order[feature.start + entry] & ROW
        if growth.weights[row] > 0:
            add_row(growth, row, scan.sums, count - 1)
        entry = scan.next_entry[entry]
    return count


@inline()
def _rank_categories(growth: Growth, scan: CategoryScan, node: int, count: int, label: int) -> int:
    """Sort the categories with weight by share, rounded so that noise does not break ties."""
    ranking, n_ranked = scan.ranking, 0
    for index in range(count):
        weight = weight_of(growth, scan.sums, index)
        if weight > TIE * growth.work[node].weight:
            share = np.int64(scan.sums[index, label] / weight * 2.0**30 + 0.5)
            ranking[n_ranked] = share << _INDEX_BITS | index
            n_ranked += 1
    gap = n_ranked
    while gap > 1:  # Shell's sort: NumPy's would allocate
        gap = max(1, gap * 4 // 9)
        for i in range(gap, n_ranked):
            key, j = ranking[i], i
            while j >= gap and ranking[j - gap] > key:
                ranking[j] = ranking[j - gap]
                j -= gap
            ranking[j] = key
    return n_ranked


@inline()
def _offer_prefixes(
    growth: Growth, search: Search, scan: CategoryScan, node: int, ranking: Array
) -> int:
    """Returns the length of the last prefix that was recorded, or 0."""
    n_left = 0
    for channel in range(scan.sums.shape[1]):
        search.left[node, channel] = 0.0
    for rank in range(len(ranking) - 1):
        for channel in range(scan.sums.shape[1]):
            search.left[node, channel] += scan.sums[ranking[rank] & _INDEX, channel]
        if offer_split(growth, search, node, 0, 0):
            n_left = rank + 1
    return n_left


@inline()
def _record_set(
    columns: Columns,
    values: Array,
    search: Search,
    scan: CategoryScan,
    node: int,
    ranking: Array,
    n_left: int,
) -> None:
    found = search.found[node]
    missing = columns.features[found.feature].missing
    for rank in range(len(ranking)):
        if columns.bin_start[scan.bins[ranking[rank] & _INDEX]] == missing:
            found.missing_left = rank < n_left
    for byte in range(scan.sets.shape[1]):
        scan.sets[node, byte] = 255 * found.missing_left
    for rank in range(len(ranking)):
        position = columns.bin_start[scan.bins[ranking[rank] & _INDEX]]
        if (rank < n_left) != found.missing_left and position != missing:
            code = int(value_at(values, columns, found.feature, position))
            scan.sets[node, code >> 3] ^= 1 << (code & 7)


@kernel()
def move_categories(columns: Columns, values: Array, growth: Growth, scan: CategoryScan) -> None:
    """Move rows to the right-hand children of categorical splits; they start on the left."""
    first, nodes, work = growth.level[0].first, growth.nodes, growth.work
    for column in scan.features:
        is_used = False
        for child in range(first, growth.level[0].stop, 2):
            is_used |= nodes[work[child].parent].feature == column
        feature = columns.features[column]
        for index in range(feature.first_bin, feature.first_bin + feature.n_bins * is_used):
            start = columns.bin_start[index]
            code = value_at(values, columns, column, start)
            for position in range(start, columns.bin_stop[index]):
                row = columns.order[position] & ROW
                child = growth.node_of_row[row]
                parent = work[child].parent
                split = nodes[parent]
                if child < first or split.feature != column:
                    continue
                if not goes_left(scan.sets, parent, code, split.missing_left == 1):
                    growth.node_of_row[row] = child + 1
                elif first == 1:
                    break  # the root decides for the whole category
