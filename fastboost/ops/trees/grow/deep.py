"""Searching the levels that have no histograms: keeping the nodes' lists, and sweeping them."""

from itertools import product

import numpy as np

from ... import tuning
from ..._runtime import Array, bind, get_num_threads, run_tasks
from .candidates import NO_GAIN, new_search
from .growth import Growth
from .lists import deal_entries, new_dealing_scratch, new_node_lists, reseat_rows, seat_rows
from .problem import Problem, Step, bind_step
from .sweep import RunScan, search_runs
from .table import BinnedTable


class DeepSearch:
    """Each of the `groups` of features leaves its best candidates in `found[group]`.

    A task is a group in a part of the nodes, so that even one feature can use every thread.
    """

    def __init__(
        self,
        table: BinnedTable,
        growth: Growth,
        criterion: int,
        groups: list[tuple[int, int]],
        found: Array,
        example: Problem,
    ) -> None:
        self._table, self._growth, self._example = table, growth, example
        self.lists = lists = new_node_lists(table.columns, growth, len(groups))
        self._found, self._groups, self._criterion = found, groups, criterion
        self._n_parts = tuning.node_parts(get_num_threads(), len(groups))
        self._seat_rows = bind_step(seat_rows, growth, lists, example)
        self._reseats = [
            bind_step(reseat_rows, growth, lists, part, get_num_threads(), example)
            for part in range(get_num_threads())
        ]
        self._deals = [
            bind(
                deal_entries,
                table.columns,
                growth,
                lists,
                group,
                *features,
                new_dealing_scratch(growth),
            )
            for group, features in enumerate(groups)
        ]
        self._must_part = np.zeros(1, bool)
        self._sweeps: list[Step[None]] = []
        self._largest_block = -1  # that their scratch holds
        self._n_nodes = 0  # when the lists were last brought up to date; 0 before a tree's first

    def begin(self) -> None:
        self._n_nodes = 0

    def run(self, problem: Problem, level: slice) -> None:
        n_rows, cost = self._table.n_rows, tuning.sweep_cost(self._table.n_entries)
        self._must_part[0] = 0 < self._n_nodes < level.stop
        if self._must_part[0]:
            reseats = self._reseats
            run_tasks(lambda part: reseats[part](problem), len(reseats), tuning.reseat_cost(n_rows))
        elif not self._n_nodes:
            self._seat_rows(problem)
            run_tasks(lambda group: self._deals[group](), len(self._deals), cost)
            self._make_room(int(np.diff(self.lists.blocks[:, level]).max()))
        self._n_nodes = level.stop
        self._found["highest"][len(self._groups) :, level] = NO_GAIN
        run_tasks(lambda task: self._sweeps[task](problem), len(self._sweeps), cost)

    def _make_room(self, n_entries: int) -> None:
        """Blocks only shrink as a tree grows, so the scratch is seldom replaced."""
        if n_entries <= self._largest_block:
            return
        self._largest_block, growth, self._sweeps = 2 * n_entries, self._growth, []
        for part, group in product(range(self._n_parts), range(len(self._groups))):
            search = new_search(growth, self._criterion, self._found[group], self._groups[group])
            missing, common = np.zeros((2, self._example.n_channels + 16))[:, 8:-8]
            running = np.empty((2, tuning.SWEEP_CHUNK + 8))
            spare = np.empty(self._largest_block + 8, np.int64)
            scan = RunScan(
                group, part, self._n_parts, self._must_part, running, spare, missing, common
            )
            shared = self._table.columns, growth, self.lists
            self._sweeps.append(bind_step(search_runs, *shared, search, scan, self._example))
