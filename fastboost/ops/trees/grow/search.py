"""Finding the best split of each node in a level: by which method, and on which threads."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress, pairwise
from typing import Any

import numpy as np

from ..._runtime import Array, bind, run_tasks, task_count
from . import bounds, histograms, sweep
from .categories import CategorySearch
from .columns import sort_columns
from .gain import CANDIDATE, Search, new_search
from .growth import Growth

type _Task = list[Callable[[], None]]


class SortedTable:
    """Everything about a table that does not depend on targets or weights.

    `n_categories[feature]` is 0 for a numeric feature.
    """

    def __init__(self, X: Any, n_categories: Array, names: Sequence[Any]) -> None:
        self.n_rows, self.n_features = X.shape
        self.n_categories, self.has_categories = n_categories, bool(n_categories.any())
        self.columns, self.values = sort_columns(X, n_categories > 0, names)
        self.panels = histograms.make_panels(self.columns, self.n_rows)
        self.n_entries = sum(len(panel.bins) for panel in self.panels)
        self.n_bins = len(self.columns.bin_start)


class LevelSearch:
    """Each task searches a run of features, and leaves its best candidates in `found[task]`."""

    def __init__(self, table: SortedTable, growth: Growth) -> None:
        self._table, self._growth = table, growth
        self.histograms = histograms.new_histograms(growth, self._count_histograms(), table.n_bins)
        sums = self.histograms.sums
        # A node's bins are scanned, and the rows in a few of them.
        self._scan_cost = 2.0 * sums[0].size + 100 * table.n_rows**0.5
        self.categories = (
            CategorySearch(table.n_categories, growth, sums) if table.has_categories else None
        )
        runs, n_more = self._cut_for_bins(), self.categories.n_tasks if self.categories else 0
        self.found = np.zeros((len(runs) + n_more, len(growth.nodes)), CANDIDATE)
        self._searches = self._new_searches(runs)
        self._pick_rows = bind(histograms.pick_rows, growth, self.histograms)
        self._plan_bin_tasks()
        if self.categories:
            self.categories.plan(table.columns, table.values, self.found[len(runs) :])

    def run(self, n_nodes: int, again: bool = False) -> None:
        """Search the newest of `n_nodes`. The root's histogram must be planned already."""
        table = self._table
        if n_nodes > len(self.histograms.sums):
            sweep.tag_rows(self._growth, self._tags)
            tasks, cost = self._row_tasks, 2.0 * table.n_entries
        else:
            tasks, cost = self._bin_tasks, self._scan_cost * (n_nodes + 1) / 2
            if not again:
                if n_nodes > 1:
                    self._plan_children()
                share = self._pick_rows() / table.n_rows
                if len(self._fills) == 1:
                    self._fills[0]()
                else:
                    tasks, cost = self._fill_and_bin_tasks, cost + 0.6 * table.n_entries * share
            cost *= histograms.SHARING
        if len(tasks) == 1:
            for step in tasks[0]:
                step()
        else:
            run_tasks(lambda task: [step() for step in tasks[task]], len(tasks), cost)
        if self.categories:
            self.categories.run(n_nodes)

    def _count_histograms(self) -> int:
        """How many nodes get histograms. Past that, sweeping all rows is quicker or leaner."""
        table, growth = self._table, self._growth
        cells = table.n_bins * growth.n_channels
        quicker = 8 * table.n_entries // (cells + 4 * table.n_bins)
        lean = max(table.n_entries // 2, 2**22) // cells
        return max(1, min(quicker, lean, len(growth.nodes) // 2))

    def _cut_for_bins(self) -> list[tuple[int, int]]:
        """Each task's run of features. Several panels are shared out whole."""
        table, n_histograms = self._table, len(self.histograms.sums)
        cost = histograms.SHARING * (self._scan_cost * n_histograms + table.n_entries) / 2
        if n_histograms < len(self._growth.nodes) // 2:
            cost += 8 * table.n_entries
        starts = np.array([panel.first_feature for panel in table.panels])
        starts = starts if len(starts) > 1 else np.arange(table.n_features)
        n_tasks = task_count(cost, len(starts))
        if n_tasks == 1:
            return [(0, table.n_features)]
        return _cut_evenly(histograms.feature_costs(table.columns), starts, n_tasks)

    def _new_searches(self, runs: list[tuple[int, int]]) -> list[Search]:
        return [new_search(self._growth, self.found[task], *run) for task, run in enumerate(runs)]

    def _plan_bin_tasks(self) -> None:
        table, growth, sums = self._table, self._growth, self.histograms.sums
        fill = histograms.fill_histograms
        self._fills = [bind(fill, growth, self.histograms, panel) for panel in table.panels]
        self._bin_tasks: list[_Task] = []
        self._fill_and_bin_tasks: list[_Task] = []
        for search in self._searches:
            scan = bounds.new_bin_scan(table.columns.features["n_bins"].max(), growth.n_channels)
            search_bins = bind(bounds.search_bins, table.columns, growth, sums, search, scan)
            features = range(search.first_feature, search.stop_feature)
            own = [panel.first_feature in features for panel in table.panels]
            self._bin_tasks.append([search_bins])
            self._fill_and_bin_tasks.append([*compress(self._fills, own), search_bins])

    # Stumps never use the next three, and so never compile them.

    @cached_property
    def _plan_children(self) -> Callable[[], None]:
        return bind(histograms.plan_children, self._growth, self.histograms)

    @cached_property
    def _tags(self) -> Array:
        return np.empty(self._table.n_rows, sweep.TAG)

    @cached_property
    def _row_tasks(self) -> list[_Task]:
        features, shared = self._table.columns.features, (self._table.columns, self._growth)
        costs = features["stop"] - features["start"] + 4
        runs = _cut_evenly(costs, np.arange(len(features)), len(self._searches))
        return [
            [bind(sweep.search_rows, *shared, search, sweep.new_row_scan(self._growth, self._tags))]
            for search in self._new_searches(runs)
        ]


def _cut_evenly(costs: Array, starts: Array, n_runs: int) -> list[tuple[int, int]]:
    """Runs of features of about equal cost, which begin only at `starts`. Some may be empty."""
    shares = np.add.reduceat(costs, starts) * (n_runs / costs.sum())
    firsts = np.searchsorted(shares.cumsum() - shares / 2, np.arange(n_runs + 1))
    return list(pairwise(np.append(starts, len(costs))[firsts].tolist()))
