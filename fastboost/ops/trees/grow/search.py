"""Finding the best split of each node in a level: by which method, and on which threads."""

from functools import cached_property
from itertools import compress, pairwise

import numpy as np

from ... import tuning
from ..._runtime import Array, run_tasks, task_count
from . import bounds, histograms
from .bin_scan import new_bin_scan
from .candidates import CANDIDATE, Search, new_search
from .categories import CategorySearch
from .deep import DeepSearch
from .growth import Growth
from .panels import feature_costs
from .problem import Problem, Step, bind_step
from .table import BinnedTable

type _Task = list[Step[None]]


class LevelSearch:
    """Each task searches a run of features, and leaves its best candidates in `found[task]`.

    Kernels are bound for problems of the same type as `example`. Those that only deeper levels
    need are bound on first use, so that stumps never compile them.
    """

    def __init__(
        self, table: BinnedTable, growth: Growth, criterion: int, credits: Array, example: Problem
    ) -> None:
        self._table, self._growth = table, growth
        self._criterion, self._example = criterion, example
        n_channels, most_parents = example.n_channels, len(growth.nodes) // 2
        wanted = tuning.histogram_nodes(table.n_entries, table.n_bins, n_channels, most_parents)
        self._n_histograms = max(1, min(wanted, most_parents))
        self.histograms = histograms.new_histograms(
            growth, example, self._n_histograms, table.n_bins
        )
        self._scan_cost = tuning.scan_cost(table.n_rows, table.n_bins, n_channels)
        runs = self._cut_for_bins(is_swept=self._n_histograms < most_parents)
        n_more = CategorySearch.count_tasks(table, growth, example, self._n_histograms)
        self.found = np.zeros((len(runs) + n_more, len(growth.nodes)), CANDIDATE)
        self._searches = self._new_searches(runs)
        self.categories = None
        if n_more:
            found = self.found[len(runs) :]
            searches = [new_search(growth, criterion, row, (0, 0)) for row in found]
            self.categories = CategorySearch(
                table, growth, self.histograms.sums, searches, credits, example
            )
        self._pick_rows = bind_step(histograms.pick_rows, growth, self.histograms, example)
        self._fills = [
            bind_step(histograms.fill_histograms, growth, self.histograms, panel, example)
            for panel in table.panels
        ]
        self._scan_tasks = [[self._bind_scan(search)] for search in self._searches]
        self._root_tasks = self._before_scans([self._fills])

    def run(self, problem: Problem, level: slice, again: bool = False) -> None:
        """Search the newest nodes. The root's histogram must be planned already."""
        if level.stop > self._n_histograms:
            if level.start <= self._n_histograms and not again:
                self._deep.begin()
            self._deep.run(problem, level)
        else:
            self._search_histograms(problem, level.stop, again)
        if self.categories:
            self.categories.run(problem, level.stop)

    def _search_histograms(self, problem: Problem, n_nodes: int, are_filled: bool) -> None:
        table, is_root = self._table, n_nodes == 1
        tasks, cost = self._scan_tasks, self._scan_cost * (n_nodes + 1) / 2
        if not are_filled:
            if not is_root:
                self._plan_children(problem)
            picked_share = self._pick_rows(problem) / table.n_rows
            if len(table.panels) > 1:  # each task fills the panels that it then scans
                tasks = self._root_tasks if is_root else self._child_tasks
                cost += tuning.fill_cost(table.n_entries * picked_share)
            else:
                self._fills[0](problem)
                if not is_root:
                    self._subtractions[0](problem)
        _run(tasks, problem, cost * tuning.HISTOGRAM_SHARING)

    def _cut_for_bins(self, is_swept: bool) -> list[tuple[int, int]]:
        """Each task's run of features. Several panels are shared out whole."""
        table = self._table
        cost = tuning.tree_cost(table.n_entries, self._scan_cost * self._n_histograms, is_swept)
        starts = np.array([panel.first_feature for panel in table.panels])
        starts = starts if len(starts) > 1 else np.arange(table.n_features)
        n_tasks = task_count(cost, len(starts))
        if n_tasks == 1:
            return [(0, table.n_features)]
        return _cut_evenly(feature_costs(table.columns), starts, n_tasks)

    def _new_searches(self, runs: list[tuple[int, int]]) -> list[Search]:
        return [
            new_search(self._growth, self._criterion, self.found[task], run)
            for task, run in enumerate(runs)
        ]

    def _bind_scan(self, search: Search) -> Step[None]:
        columns, sums, example = self._table.columns, self.histograms.sums, self._example
        scan = new_bin_scan(columns.features["n_bins"].max(), example.n_channels)
        return bind_step(bounds.search_bins, columns, self._growth, sums, search, scan, example)

    def _before_scans(self, stages: list[list[Step[None]]]) -> list[_Task]:
        """Each scan's task, led by the steps in `stages[stage][panel]` for its own panels."""
        tasks = []
        for search, scan in zip(self._searches, self._scan_tasks, strict=True):
            features = range(search.first_feature, search.stop_feature)
            own = [panel.first_feature in features for panel in self._table.panels]
            by_panel = compress(zip(*stages, strict=True), own)
            tasks.append([step for steps in by_panel for step in steps] + scan)
        return tasks

    @cached_property
    def _plan_children(self) -> Step[None]:
        return bind_step(histograms.plan_children, self._growth, self.histograms, self._example)

    @cached_property
    def _subtractions(self) -> list[Step[None]]:
        shared = histograms.subtract_siblings, self._growth, self.histograms
        return [bind_step(*shared, panel, self._example) for panel in self._table.panels]

    @cached_property
    def _child_tasks(self) -> list[_Task]:
        return self._before_scans([self._fills, self._subtractions])

    @cached_property
    def _deep(self) -> DeepSearch:
        features, n_groups = self._table.columns.features, len(self._searches)
        costs = tuning.sweep_costs(features["stop"] - features["start"])
        runs = _cut_evenly(costs, np.arange(len(features)), n_groups)
        groups = [(first, stop) for first, stop in runs if first < stop]
        arguments = self._table, self._growth, self._criterion, groups
        deep = DeepSearch(*arguments, self.found[:n_groups], self._example)
        if self.categories:
            self.categories.use_lists(deep.lists, [stop for _, stop in groups])
        return deep


def _run(tasks: list[_Task], problem: Problem, cost: float) -> None:
    if len(tasks) == 1:
        for step in tasks[0]:
            step(problem)
    else:
        run_tasks(lambda task: [step(problem) for step in tasks[task]], len(tasks), cost)


def _cut_evenly(costs: Array, starts: Array, n_runs: int) -> list[tuple[int, int]]:
    """Runs of features of about equal cost, which begin only at `starts`. Some may be empty."""
    shares = np.add.reduceat(costs, starts) * (n_runs / costs.sum())
    firsts = np.searchsorted(shares.cumsum() - shares / 2, np.arange(n_runs + 1))
    return list(pairwise(np.append(starts, len(costs))[firsts].tolist()))
