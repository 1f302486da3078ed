"""Searching the levels that have histograms: planning them, and sharing them out to threads."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np

from ... import tuning
from ..._runtime import Array, bind, get_num_threads, task_count
from . import plans
from .bin_rows import new_bin_rows
from .bin_scan import new_bin_scan
from .bounds import search_bins
from .categories import CategorySearch
from .growth import is_for_stumps
from .histograms import Reading, fill_ahead, new_histograms
from .problem import Problem, Step, bind_step
from .segments import cut_chunks
from .tasks import ALL_NODES, Findings, Group, Task, cut_features, cut_nodes, run_steps
from .workspace import Workspace

_ALL, _STRIPED, _NONE = 1, 2, 2**31  # the nodes that are read ahead, by their fewest stripes


class HistogramSearch:
    """A level of many nodes is shared out by nodes, and any other by features.

    Nodes that several tasks read are read *ahead*, before any task searches.
    """

    def __init__(
        self, space: Workspace, findings: Findings, categories: CategorySearch | None
    ) -> None:
        self._space, self._findings, self._categories = space, findings, categories
        table, self._n_threads = space.table, get_num_threads()
        is_stump, n_panels = is_for_stumps(space.growth), len(table.panels.layout)
        self._resolutions = table.finest_resolution if is_stump else table.resolutions
        # Where each thread can have whole panels, histograms need not move between cores.
        self._are_panels_whole = any(
            n_panels % n == 0 for n in (self._n_threads, findings.n_groups)
        )
        self.histograms = new_histograms(space, self._resolutions, self._are_panels_whole)
        shared = space.growth, self.histograms, space.segments
        self._pick_cost = tuning.pick_cost(space.table.n_rows)
        self._picks = [
            [bind_step(plans.pick_rows, *shared, *chunks, *plans.new_flags(), space.example)]
            for chunks in cut_chunks(space.segments, self._pick_cost)
        ]
        self._place_root = bind(plans.place_root, *shared)
        level = space.growth.level
        self._ahead_from, self._is_filled = level["ahead_from"], level["is_filled"]
        self._edges = np.zeros(tuning.PARTS_PER_THREAD * self._n_threads + 1, np.int64)
        self._by_nodes: list[Task] = []
        self._fills: dict[int, list[Task]] = {}  # by their number
        self._tasks: list[Task] = []  # of the newest level
        self._cost = 0.0  # likewise

    def run(self, problem: Problem, level: slice) -> bool:
        """Search the newest nodes, unless their histograms would take too much room."""
        histograms, is_root = self.histograms, level.start == 0
        if is_root:
            run_steps(self._picks, problem, self._pick_cost)
            n_read, n_bins = self._place_root()
        else:
            n_read, n_bins = self._plan_children(problem)
            if n_bins > histograms.room:
                return False
        reading = n_read * histograms.row_cost
        scanning = n_bins * histograms.bin_cost + (level.stop - level.start) * histograms.node_cost
        self._cost = tuning.HISTOGRAM_SHARING * (reading + scanning)
        self._tasks, n_groups, ahead_from = self._share_out(level, self._cost)
        self._findings.use_groups(n_groups, level)
        self._ahead_from[0], self._is_filled[0] = ahead_from, 0
        if ahead_from == _ALL or (ahead_from == _STRIPED and n_read >= 2 * histograms.stripe_rows):
            self._read_ahead(problem, tuning.HISTOGRAM_SHARING * reading)
        run_steps(self._tasks, problem, self._cost)
        return True

    def run_again(self, problem: Problem) -> None:
        self._is_filled[0] = 1
        run_steps(self._tasks, problem, self._cost)

    def _share_out(self, level: slice, cost: float) -> tuple[list[Task], int, int]:
        """The tasks, their number of groups of features, and which nodes they need read ahead."""
        n_tasks = task_count(cost, 2**31)
        if n_tasks == 1:
            return self._whole, 1, _NONE
        space, n_workers = self._space, min(n_tasks, self._n_threads)
        n_parts = min(tuning.PARTS_PER_THREAD * n_workers, (level.stop - level.start) // 2)
        if n_parts > 1:
            largest = self._cut_nodes(n_parts)
            if tuning.node_parts_pay(largest, n_workers, self._findings.n_groups):
                features = 0, space.table.n_features
                for part in range(len(self._by_nodes), n_parts):
                    self._by_nodes.append(self._new_task(0, features, self._edges[part:]))
                return self._by_nodes[:n_parts], 1, _STRIPED
        return self._by_features

    def _read_ahead(self, problem: Problem, cost: float) -> None:
        n = task_count(cost, 2**31)
        if n not in self._fills:
            shared = fill_ahead, self._space.growth, self.histograms
            self._fills[n] = [
                [bind_step(*shared, self._new_reading(), task, n, self._space.example)]
                for task in range(n)
            ]
        run_steps(self._fills[n], problem, cost)

    def _new_reading(self) -> Reading:
        space, rows = self._space, np.empty(tuning.GATHERED_ROWS, np.uint32)
        return Reading(space.segments, space.table.panels, self._resolutions, rows)

    def _new_task(self, index: int, group: Group, nodes: Array) -> Task:
        space, columns = self._space, self._space.table.columns
        scratch = (
            self._findings.new_search(index, group, nodes, is_categorical=False),
            new_bin_scan(columns.features[slice(*group)], space.example.n_channels),
            new_bin_rows(space.growth, self._new_reading(), space.ranks),
        )
        shared = columns, space.growth, self.histograms
        task = [bind_step(search_bins, *shared, *scratch, space.example)]
        if self._categories:
            bins = self.histograms.sums, self._resolutions.first_bins
            task.append(self._categories.bind_histograms(*bins, index, group, nodes))
        return task

    @cached_property
    def _whole(self) -> list[Task]:
        return [self._new_task(0, (0, self._space.table.n_features), ALL_NODES)]

    @cached_property
    def _by_features(self) -> tuple[list[Task], int, int]:
        table, n_groups = self._space.table, self._findings.n_groups
        features, starts = table.columns.features, table.panels.layout["first_feature"]
        if self._are_panels_whole:
            n_groups = min(n_groups, len(starts))
            firsts = starts[np.arange(n_groups) * len(starts) // n_groups].tolist()
            groups = list(pairwise([*firsts, table.n_features]))
        else:
            groups = cut_features(
                tuning.scan_costs(features["n_bins"], features["categorical"]), n_groups
            )
        tasks = [self._new_task(index, group, ALL_NODES) for index, group in enumerate(groups)]
        return tasks, len(tasks), _NONE if self._are_panels_whole else _ALL

    @cached_property
    def _cut_nodes(self) -> Callable[[int], float]:
        return bind_step(cut_nodes, self._space.growth, self._edges, 0)

    @cached_property
    def _plan_children(self) -> Step[tuple[int, int]]:
        space = self._space
        shared = space.growth, self.histograms, self._resolutions
        return bind_step(plans.plan_children, *shared, space.example)
