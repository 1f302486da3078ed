"""Splits of categorical features, whose values are the codes 0, 1, 2, ...

A node's categories are ordered by their share of a class, and that order is split. This is exact
for two classes and for regression; with more classes each class's order is tried. Missing values
are one more category, and categories that have no weight to speak of in a node follow them.
A column of many categories is charged for its luck, as `noise.py` explains.
"""

from typing import Any

import numpy as np

from ... import tuning
from ..._runtime import Array, Bundle, greater, inline, kernel, lesser, wide_vectors
from ..._runtime.compress import LANES, part_in_order
from ..nodes import TIE
from .candidates import NO_GAIN, Search, offer_split, own_nodes
from .columns import Columns
from .criteria import most_parted_gain, split_gain
from .growth import Growth, is_sampled
from .lists import NodeLists, find_run
from .noise import LEAST_CREDIT, chance_allowances, sum_noise
from .problem import Problem, Step, bind_step, weight_of
from .sorting import INDEX_BITS, new_counts, sort_keys
from .tasks import Findings, Group
from .thresholds import RANK_SHIFT, SLOT
from .workspace import Workspace

_INDEX, _UNRANKED = 2**INDEX_BITS - 1, 2**62


class CategoryScan(Bundle):
    """One task's features and scratch. A *category* is an index into those of one node."""

    features: Array  # the task's columns, ascending
    least_credits: Array  # [column]: 1 unless it is charged; see `noise.py`
    noise: Array  # [node, class], shared by all tasks
    allowances: Array  # [number of categories]: the multiple of the noise that chance explains
    first_set: int  # its own rows of `sets` start here, one for each node
    sets: Array  # [row, byte]: a bit for each code, set if it goes left
    codes: Array  # [bin]: its code, or -1 for missing values
    run_sums: Array  # [category, channel], of a node that has no histogram
    run_codes: Array  # [category], likewise
    ranking: Array  # sort keys: a category's rounded share, above its index
    spare: Array  # scratch for sorting them
    counts: Array  # likewise
    few_categories: int  # `tuning.FEW_CATEGORIES`
    group: int  # the index of its features among the tasks


class CategorySearch:
    """Makes the step of a task that searches its categorical features."""

    def __init__(self, space: Workspace, findings: Findings, credits: Array) -> None:
        table, _, growth, _, example = space
        self._table, self._growth, self._findings = table, growth, findings
        self._credits, self._example, n_nodes = credits, example, len(growth.nodes)
        n_bytes = (table.n_categories.max() + 7) // 8
        self.sets = np.zeros((findings.n_groups * n_nodes, n_bytes), np.uint8)
        self._noise = noise = np.zeros((n_nodes if credits.min() < 1 else 0, example.n_classes))
        self._sum_noise = (
            bind_step(sum_noise, growth, noise, tuning.FEW_NODES, example) if len(noise) else None
        )

    def prepare(self, problem: Problem) -> None:
        """Before a level's tasks."""
        if self._sum_noise:
            self._sum_noise(problem)

    def bind_histograms(
        self, sums: Array, first_bins: Array, index: int, group: Group, nodes: Array
    ) -> Step[None]:
        return self._bind(_search_histograms, (sums, first_bins), index, group, nodes)

    def bind_lists(self, lists: NodeLists, index: int, group: Group, nodes: Array) -> Step[None]:
        return self._bind(_search_lists, (lists,), index, group, nodes)

    def _bind(
        self, function: Any, source: tuple[Any, ...], index: int, group: Group, nodes: Array
    ) -> Step[None]:
        table, growth = self._table, self._growth
        features = group[0] + np.flatnonzero(table.n_categories[slice(*group)])
        most_bins = table.columns.features["n_bins"][features].max(initial=0)
        scan = CategoryScan(
            features=features,
            least_credits=self._credits,
            noise=self._noise,
            allowances=chance_allowances(most_bins),
            first_set=index * len(growth.nodes),
            sets=self.sets,
            codes=table.codes,
            run_sums=np.zeros((most_bins, self._example.n_channels)),
            run_codes=np.zeros(most_bins, table.codes.dtype),
            ranking=np.zeros(most_bins, np.int64),
            spare=np.zeros(most_bins + LANES, np.int64),
            counts=new_counts(),
            few_categories=tuning.FEW_CATEGORIES,
            group=index,
        )
        search = self._findings.new_search(index, group, nodes, is_categorical=True)
        return bind_step(function, table.columns, growth, *source, search, scan, self._example)


@kernel()
def _search_histograms(
    columns: Columns,
    growth: Growth,
    sums: Array,
    first_bins: Array,
    search: Search,
    scan: CategoryScan,
    problem: Problem,
) -> None:
    wide_vectors()
    first, stop = own_nodes(growth, search.nodes)
    for node in range(first, stop):
        state = growth.states[node]
        search.found[node].highest = NO_GAIN
        for column in scan.features:
            if state.open and is_sampled(growth, node, column):
                feature = columns.features[column]
                codes = scan.codes[feature.first_bin : feature.first_bin + feature.n_bins]
                bins = sums[state.place + first_bins[state.resolution, column] :]
                _search_column(growth, problem, search, scan, node, column, bins, codes)


@kernel()
def _search_lists(
    columns: Columns,
    growth: Growth,
    lists: NodeLists,
    search: Search,
    scan: CategoryScan,
    problem: Problem,
) -> None:
    wide_vectors()
    first, stop = own_nodes(growth, search.nodes)
    for node in range(first, stop):
        search.found[node].highest = NO_GAIN
        for column in scan.features:
            if growth.states[node].open and is_sampled(growth, node, column):
                count = _sum_run(columns, growth, problem, lists, scan, node, column)
                codes = scan.run_codes[:count]
                _search_column(growth, problem, search, scan, node, column, scan.run_sums, codes)


@inline()
def _search_column(
    growth: Growth,
    problem: Problem,
    search: Search,
    scan: CategoryScan,
    node: int,
    column: int,
    sums: Array,
    codes: Array,
) -> None:
    """Offer the splits of the categories that have these codes and `sums[category, channel]`."""
    search.sweep[0].feature, search.sweep[0].holds_missing = column, True
    for label in range(np.int64(problem.n_classes == 2), problem.n_classes):
        keys = scan.ranking[: len(codes)]
        n_ranked, variation, plain_mean = _weigh_categories(
            growth, problem, sums, node, label, keys
        )
        credit = scan.least_credits[column]
        if credit < 1:
            chance = _chance(growth, scan, node, label, n_ranked, plain_mean)
            credit = greater(credit, 1 - chance / greater(variation, TIE))
        most = most_parted_gain(search, problem, variation + 4 * TIE * len(codes))
        bar = greater(growth.states[node].floor, search.found[node].highest)
        if credit > LEAST_CREDIT and most * credit >= bar:
            part_in_order(keys, keys, -1, _UNRANKED, scan.spare)
            ranking = keys[:n_ranked]
            sort_keys(ranking, scan.spare, scan.counts, scan.few_categories)
            n_left = _offer_prefixes(growth, problem, search, node, sums, codes, ranking, credit)
            if n_left:
                _record_set(search, scan, node, codes, ranking, n_left, credit)


@inline()
def _sum_run(
    columns: Columns,
    growth: Growth,
    problem: Problem,
    lists: NodeLists,
    scan: CategoryScan,
    node: int,
    column: int,
) -> int:
    """Sum a node's categories from its rows, and count them."""
    feature, weight, count, last = columns.features[column], growth.states[node].weight, 0, -1
    run = lists.entries[find_run(lists, scan.group, node, feature.start) :]
    for i in range(lists.spans[node, 1] - lists.spans[node, 0]):
        rank = run[i] >> RANK_SHIFT
        if rank != last:
            scan.run_codes[count] = scan.codes[feature.first_bin + rank - feature.start]
            for channel in range(problem.n_channels):
                scan.run_sums[count, channel] = 0.0
            count, last = count + 1, rank
        load, sums = lists.loads[np.uint64(run[i] & SLOT)], scan.run_sums[count - 1]
        if problem.n_classes == 2:
            sums[0] += (load[0] - load[1]) * weight
            sums[1] += load[1] * weight
        else:
            sums[np.uint32(load[1])] += load[0]
        if problem.min_leaf > 1:
            sums[problem.n_classes] += 1.0
    return count


@inline()
def _weigh_categories(
    growth: Growth, problem: Problem, sums: Array, node: int, label: int, keys: Array
) -> tuple[int, float, float]:
    """Key each category by a class's share, rounded so that rounding errors break no tie.

    Returns the number that have weight to speak of, their variation, and their shares' plain mean.
    """
    scale, least = 1 / growth.states[node].weight, TIE * growth.states[node].weight
    mean, n_ranked, variation, total = growth.totals[node, label] * scale, 0, 0.0, 0.0
    for index in range(len(keys)):
        weight = weight_of(problem, sums, index)
        is_ranked = weight > least
        # Products stand in for selects, which would become branches that cannot be predicted.
        share = sums[index, label] / greater(weight, least)
        variation += is_ranked * weight * scale * (share - mean) * (share - mean)
        n_ranked, total = n_ranked + is_ranked, total + is_ranked * share
        # Subtraction can leave a sum a little outside its range.
        rounded = np.int64(lesser(greater(share, 0.0), 1.0) * 2.0**30 + 0.5)
        keys[index] = rounded << INDEX_BITS | index | _UNRANKED * (not is_ranked)
    return n_ranked, variation, total / greater(n_ranked, 1)


@inline()
def _chance(
    growth: Growth, scan: CategoryScan, node: int, label: int, n_ranked: int, plain_mean: float
) -> float:
    """The variation between the ranked categories that chance explains."""
    mean = growth.totals[node, label] / growth.states[node].weight
    # Light rows that have categories to themselves are parted from the rest for nothing.
    skew = greater(plain_mean / greater(mean, TIE), (1 - plain_mean) / greater(1 - mean, TIE))
    return scan.allowances[n_ranked] * scan.noise[node, label] * skew


@inline()
def _offer_prefixes(
    growth: Growth,
    problem: Problem,
    search: Search,
    node: int,
    sums: Array,
    codes: Array,
    ranking: Array,
    credit: float,
) -> int:
    """Offer each split of the ranking, and return the length of the last that was recorded, or 0.

    Categories too light to be ranked follow the missing values, and count on their side. If those
    are not ranked either, all take the heavier side, unless the other one needs their rows.
    """
    last, counting = len(codes) - 1, problem.n_channels - 1  # missing values come last
    least = TIE * growth.states[node].weight
    is_missing_ranked = codes[last] < 0 and weight_of(problem, sums, last) > least
    n_rows = n_light = growth.totals[node, counting]
    for rank in range(len(ranking) if problem.min_leaf > 1 else 0):
        n_light -= sums[ranking[rank] & _INDEX, counting]
    n_left, has_passed_last = 0, False
    for channel in range(problem.n_channels):
        search.left[channel] = 0.0
    for rank in range(len(ranking) - 1):
        index = ranking[rank] & _INDEX
        has_passed_last |= index == last
        for channel in range(problem.n_channels):
            search.left[channel] += sums[index, channel]
        gain, share = split_gain(search, growth, problem, node)
        gain *= credit
        if gain <= search.found[node].highest:
            continue
        missing_left = has_passed_last if is_missing_ranked else share > 0.5 + TIE
        left_count = search.left[counting]
        if problem.min_leaf > 1:
            other_count = n_rows - n_light - left_count if missing_left else left_count
            missing_left ^= other_count < problem.min_leaf and not is_missing_ranked
            left_count += n_light * missing_left
        search.sweep[0].missing_left = missing_left
        if offer_split(growth, problem, search, node, gain, share, left_count, 0, 0):
            n_left = rank + 1
    return n_left


@inline()
def _record_set(
    search: Search,
    scan: CategoryScan,
    node: int,
    codes: Array,
    ranking: Array,
    n_left: int,
    credit: float,
) -> None:
    """Complete the recorded candidate. Every code that is not ranked follows the missing values."""
    found, bits = search.found[node], scan.sets[scan.first_set + node]
    found.category_set, found.credit = scan.first_set + node, credit
    for byte in range(len(bits)):
        bits[byte] = 255 * found.missing_left
    for key in ranking[n_left:] if found.missing_left else ranking[:n_left]:
        code = codes[key & _INDEX]
        bits[code >> 3] ^= 1 << (code & 7)
