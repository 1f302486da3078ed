"""Searching the levels that have no histograms: keeping the nodes' lists, and sweeping them."""

import numpy as np

from ... import tuning
from ..._runtime import bind, get_num_threads, run_tasks
from ..._runtime.compress import LANES
from .categories import CategorySearch
from .lists import deal_entries, new_dealing_scratch, new_node_lists, reseat_rows, seat_rows
from .problem import Problem, bind_step
from .sweep import RunScan, search_runs
from .tasks import Findings, Task, cut_features, cut_nodes, run_steps
from .thresholds import new_loads
from .workspace import Workspace


class DeepSearch:
    """A task is a group of features in a part of the nodes, so threads can share one feature."""

    def __init__(
        self, space: Workspace, findings: Findings, categories: CategorySearch | None
    ) -> None:
        table, _, growth, _, example = space
        self._table, self._growth, self._example = table, growth, example
        self._findings, self._categories = findings, categories
        features, n_threads = table.columns.features, get_num_threads()
        costs = tuning.sweep_costs(features["stop"] - features["start"], features["categorical"])
        self._groups = groups = cut_features(costs, findings.n_groups)
        self._lists = lists = new_node_lists(table.columns, growth, len(groups))
        self._edges = np.zeros(tuning.node_parts(n_threads, len(groups)) + 1, np.int64)
        self._seat_edges = np.zeros(n_threads + 1, np.int64)
        self._seat_rows = bind_step(seat_rows, growth, lists, example)
        self._reseats = [
            [bind_step(reseat_rows, growth, lists, self._seat_edges[part:], example)]
            for part in range(n_threads)
        ]
        shared = deal_entries, table.columns, growth, lists
        self._deals = [
            bind(*shared, index, *group, new_dealing_scratch(growth))
            for index, group in enumerate(groups)
        ]
        self._cuts = [
            bind(cut_nodes, growth, edges, len(edges) - 1)
            for edges in (self._edges, self._seat_edges)
        ]
        self._must_part = np.zeros(1, bool)
        self._tasks: list[Task] = []
        self._largest_block = -1  # that their scratch holds
        self._n_nodes = 0  # when the lists were last brought up to date; 0 before a tree's first

    def begin(self) -> None:
        self._n_nodes = 0

    def run(self, problem: Problem, level: slice) -> None:
        n_rows, cost = self._table.n_rows, tuning.sweep_cost(self._table.n_entries)
        for cut in self._cuts:
            cut()
        self._must_part[0] = 0 < self._n_nodes < level.stop
        if self._must_part[0]:
            run_steps(self._reseats, problem, tuning.reseat_cost(n_rows))
        elif not self._n_nodes:
            self._seat_rows(problem)
            run_tasks(lambda group: self._deals[group](), len(self._deals), cost)
            self._make_room(int(np.diff(self._lists.blocks[:, level]).max()))
        self._n_nodes = level.stop
        self._findings.use_groups(len(self._groups), level)
        run_steps(self._tasks, problem, cost)

    def _make_room(self, n_entries: int) -> None:
        """Blocks only shrink as a tree grows, so the scratch is seldom replaced."""
        if n_entries > self._largest_block:
            self._largest_block = 2 * n_entries
            parts, groups = range(len(self._edges) - 1), range(len(self._groups))
            self._tasks = [self._new_task(part, index) for part in parts for index in groups]

    def _new_task(self, part: int, index: int) -> Task:
        lists, share = self._lists, (index, self._groups[index], self._edges[part:])
        missing, common = np.zeros((2, self._example.n_channels + 16))[:, 8:-8]
        spare = np.empty(self._largest_block + LANES, np.int64)
        scan = RunScan(index, self._must_part, new_loads(lists.loads), spare, missing, common)
        search = self._findings.new_search(*share, is_categorical=False)
        shared = self._table.columns, self._growth, lists
        task = [bind_step(search_runs, *shared, search, scan, self._example)]
        return task + ([self._categories.bind_lists(lists, *share)] if self._categories else [])
