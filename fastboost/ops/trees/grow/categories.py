"""Splits of categorical features, whose values are the codes 0, 1, 2, ...

A node's categories are ordered by their share of a class, and that order is split. This is exact
for two classes and for regression; with more classes each class's order is tried. Missing values
are one more category, and categories that a node never saw follow them.
"""

import numpy as np

from ..._runtime import (
    Array,
    Bundle,
    bind,
    get_num_threads,
    greater,
    inline,
    kernel,
    lesser,
    run_tasks,
    task_count,
)
from ..nodes import TIE
from .columns import MAX_CATEGORIES, ROW, Columns
from .gain import NO_GAIN, Search, begin_sweep, new_search, offer_split
from .growth import Growth, add_row, weight_of
from .radix import INDEX_BITS, new_counts, sort_keys

_INDEX = 2**INDEX_BITS - 1


class CategoryScan(Bundle):
    """One task's features, and its room."""

    features: Array
    first_set: int  # its own rows of `sets` start here, one for each node
    sets: Array  # [row, byte]: a bit for each code, set if it goes left
    codes: Array  # [bin]: its category, or -1 for missing values
    sums: Array  # [category, channel], for those in one node
    bins: Array  # [category]: its bin
    ranking: Array
    spare: Array  # with the next, room for sorting
    counts: Array
    first_entry: Array  # [node]: with the next two, a linked list of each node's rows
    next_entry: Array
    bin_of_entry: Array


class CategorySearch:
    """The categorical features, dealt out by size to tasks."""

    def __init__(self, n_categories: Array, growth: Growth, sums: Array) -> None:
        self._growth, self._sums, self._n_codes = growth, sums, int(n_categories.sum())
        features = np.argsort(-n_categories)[: np.count_nonzero(n_categories)]
        self.n_tasks = n_tasks = min(
            task_count(self._cost(len(growth.nodes) // 2), len(features)), get_num_threads()
        )
        self._features = [np.sort(features[task::n_tasks]) for task in range(n_tasks)]
        self.sets = np.zeros((n_tasks * len(growth.nodes), (n_categories.max() + 7) // 8), np.uint8)

    def plan(self, columns: Columns, values: Array, found: Array) -> None:
        """Each task is to leave its best candidates in its row of `found`."""
        n_bins, growth = columns.features["n_bins"], self._growth
        firsts = values[
            columns.order[columns.bin_start] & ROW, np.repeat(np.arange(len(n_bins)), n_bins)
        ]
        codes = np.where((firsts >= 0) & (firsts < MAX_CATEGORIES), firsts, -1).astype(np.int32)
        shared = (_search_categories, columns, growth, self._sums)
        self._tasks = [
            bind(
                *shared,
                new_search(growth, found[task], 0, 0),
                self._new_scan(task, codes, n_bins.max()),
            )
            for task in range(self.n_tasks)
        ]

    def run(self, n_nodes: int) -> None:
        run_tasks(lambda task: self._tasks[task](), self.n_tasks, self._cost(n_nodes))

    def _cost(self, n_nodes: int) -> float:
        """Of searching the newest of `n_nodes`."""
        n_classes, n_rows = self._growth.n_classes, len(self._growth.weights)
        sorting = 8 * self._n_codes * (n_nodes + 1) * (n_classes if n_classes > 2 else 1)
        return sorting + 5 * n_rows * (n_nodes > len(self._sums))

    def _new_scan(self, task: int, codes: Array, most_bins: int) -> CategoryScan:
        n_nodes, n_rows = len(self._growth.nodes), len(self._growth.weights)
        return CategoryScan(
            self._features[task],
            task * n_nodes,
            self.sets,
            codes,
            sums=np.zeros((most_bins, self._growth.n_channels)),
            bins=np.zeros(most_bins, np.int64),
            ranking=np.zeros(most_bins, np.int64),
            spare=np.zeros(most_bins, np.int64),
            counts=new_counts(),
            first_entry=np.zeros(n_nodes, np.int32),
            next_entry=np.empty(n_rows, np.int32),
            bin_of_entry=np.empty(n_rows, np.uint16),
        )


@kernel()
def _search_categories(
    columns: Columns, growth: Growth, sums: Array, search: Search, scan: CategoryScan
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
            for label in range(np.int64(growth.n_classes == 2), growth.n_classes):
                ranking = scan.ranking[: _rank_categories(growth, scan, node, count, label)]
                n_left = _offer_prefixes(growth, search, scan, node, ranking)
                if n_left:
                    _record_set(search, scan, node, ranking, n_left)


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
            share = lesser(
                greater(scan.sums[index, label] / weight, 0.0), 1.0
            )  # subtraction leaves noise
            ranking[n_ranked] = np.int64(share * 2.0**30 + 0.5) << INDEX_BITS | index
            n_ranked += 1
    sort_keys(ranking, n_ranked, scan.spare, scan.counts)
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
def _record_set(search: Search, scan: CategoryScan, node: int, ranking: Array, n_left: int) -> None:
    found, bits = search.found[node], scan.sets[scan.first_set + node]
    found.category_set = scan.first_set + node
    for rank in range(len(ranking)):
        if scan.codes[scan.bins[ranking[rank] & _INDEX]] < 0:
            found.missing_left = rank < n_left
    for byte in range(len(bits)):
        bits[byte] = 255 * found.missing_left
    for key in ranking[n_left:] if found.missing_left else ranking[:n_left]:
        code = scan.codes[scan.bins[key & _INDEX]]
        bits[code >> 3] ^= 1 << (code & 7)
