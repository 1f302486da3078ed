"""Growing one tree after another on the same table."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from .._runtime import Array, Constant, bind, run_tasks, task_count
from ..reweighting import index_type
from . import bounds, categories, histograms, partition, sweep
from .columns import sort_columns
from .gain import CANDIDATE, SWEEP, Search
from .growth import (
    LEVEL,
    NODE,
    WORK,
    Growth,
    count_rows,
    fill_leaf_values,
    open_level,
    plant_root,
    sum_classes,
    sum_targets,
)

CRITERIA = ("gini", "error")
_NO_SETS = np.zeros((0, 0), np.uint8)


class Tree(NamedTuple):
    nodes: Array  # of NODE
    values: Array  # [node, class]: each leaf's weights; for regression, one column of means
    category_sets: Array  # one row for each categorical split, in the order of the nodes


class SortedTable:
    """Everything about a table that does not depend on targets or weights.

    `n_categories[feature]` is 0 for a numeric feature.
    """

    def __init__(self, X: Any, n_categories: Array, names: Sequence[Any]) -> None:
        self.n_rows, self.n_features = X.shape
        self.n_categories = n_categories
        self.columns, self.values = sort_columns(X, n_categories > 0, names)
        self.panels = histograms.make_panels(self.columns, self.n_rows)
        self.n_entries = sum(len(panel.bins) for panel in self.panels)
        self.n_bins = len(self.columns.bin_start)


class TreeGrower:
    """Grows a tree for whatever `weights` and `targets` hold at the time of each call.

    Targets are class indices, or floats when `n_classes` is None. All arrays are allocated and
    bound to the kernels once, because a round on a small table takes only microseconds.
    """

    def __init__(
        self,
        table: SortedTable,
        targets: Array,
        weights: Array,
        n_classes: int | None,
        max_depth: int | None = 1,
        criterion: str = "gini",
        min_leaf: int = 1,
        min_fraction: float = 0.0,
    ) -> None:
        self.weights = weights
        self._table, self._regression = table, n_classes is None
        n_rows, n_classes = table.n_rows, n_classes or 2
        self._max_depth = min(max_depth or n_rows, n_rows)
        n_nodes = min(2 ** (min(self._max_depth, 32) + 1), 2 * n_rows) + 1
        n_nodes -= 2 * (n_nodes == 257)  # depth 7 needs 255 nodes, which a byte can index
        channels = n_classes + (min_leaf > 1)
        self.node_of_row = np.zeros(n_rows, index_type(n_nodes))
        self._growth = growth = Growth(
            nodes=np.zeros(n_nodes, NODE),
            work=np.zeros(n_nodes, WORK),
            totals=np.zeros((n_nodes, channels)),
            level=np.zeros(1, LEVEL),
            node_of_row=self.node_of_row,
            weights=weights,
            labels=np.zeros(0, np.uint8) if self._regression else targets,
            shares=np.zeros(n_rows if self._regression else 0),
            n_classes=_usually(2, n_classes),
            n_channels=_usually(2, channels),
            is_regression=self._regression,
            by_error=criterion == "error",
            min_leaf=_usually(1, min(min_leaf, n_rows + 1)),
            min_fraction=min_fraction,
        )
        self._n_histograms = self._count_histograms()
        self._histograms = histograms.new_histograms(growth, self._n_histograms, table.n_bins)
        means = np.zeros(n_nodes)
        sums = means.reshape(-1, 1) if self._regression else growth.totals
        self._values = np.empty((n_nodes, 1 if self._regression else n_classes))
        self._fill_values = bind(fill_leaf_values, growth, sums, self._values)
        self._sum_level = (
            bind(sum_targets, growth, targets, means)
            if self._regression
            else bind(sum_classes, growth)
        )
        self._plant_root, self._open_level = bind(plant_root, growth), bind(open_level, growth)
        self._plan_carried_root = bind(histograms.plan_carried_root, growth, self._histograms)
        self._plan_fresh_root = bind(histograms.plan_fresh_root, growth, self._histograms)
        self._pick_rows = bind(histograms.pick_rows, growth, self._histograms)
        self._plan_tasks()
        self._settle_splits = bind(
            partition.settle_splits, table.columns, table.values, growth, self._found
        )
        spans = np.zeros((table.n_features, 2), np.int64)
        self._make_children = bind(partition.make_children, table.columns, growth, spans)
        self._has_root = False

    def grow(self, factors: Array | None = None) -> Tree:
        """Grow a tree, and leave each row's leaf in `node_of_row`.

        `factors[node, class]`, if given, is all that has changed the weights since the last tree.
        """
        self._begin(factors)
        first, stop = 0, 1
        for depth in range(self._max_depth):
            is_open = self._open_level()
            if depth and not is_open:
                break
            self._search(depth, stop)
            while self._settle_splits():
                self._search(depth, stop, again=True)
            first, stop = stop, stop + self._make_children()
            if first == stop:
                break
            if self._category_scan:
                self._move_categories()
            self._sum_newest_nodes()
        return self._copy_tree(stop)

    def _begin(self, factors: Array | None) -> None:
        if factors is not None and self._has_root:
            self._histograms.amounts[: len(factors)] = factors
            self._plan_carried_root()
            self._plant_root()
        else:
            self._plant_root()
            self.node_of_row.fill(0)
            self._sum_newest_nodes()
            self._plan_fresh_root()
        self._has_root = True

    def _sum_newest_nodes(self) -> None:
        self._sum_level()
        if self._growth.min_leaf > 1:
            count_rows(self._growth)

    def _search(self, depth: int, n_nodes: int, again: bool = False) -> None:
        table = self._table
        if n_nodes > self._n_histograms:
            tasks, cost = self._row_tasks, 4.0 * table.n_entries
        else:
            tasks, cost = self._bin_tasks, self._scan_cost * (n_nodes + 1) / 2
            if not again:
                if depth:
                    self._plan_children()
                share = self._pick_rows() / table.n_rows
                if self._lone_fill:
                    self._lone_fill()
                else:
                    tasks, cost = self._fill_and_search_tasks, cost + 0.6 * table.n_entries * share
            cost *= histograms.SHARING
        if len(tasks) == 1:
            for step in tasks[0]:
                step()
        else:
            run_tasks(lambda task: [step() for step in tasks[task]], len(tasks), cost)
        if self._category_scan:
            self._search_categories()

    def _copy_tree(self, n_nodes: int) -> Tree:
        self._fill_values()
        nodes = np.frombuffer(self._growth.nodes[:n_nodes].tobytes(), NODE)  # quicker than copy
        values = self._values[:n_nodes].copy()
        if not self._category_scan:
            return Tree(nodes, values, _NO_SETS)
        return Tree(nodes, values, self._category_scan.sets[:n_nodes][nodes["category_set"] >= 0])

    def _count_histograms(self) -> int:
        """How many nodes get histograms. Past that, sweeping all rows is quicker or leaner."""
        table, growth = self._table, self._growth
        cells = table.n_bins * growth.totals.shape[1]
        quicker = 8 * table.n_entries // (cells + 4 * table.n_bins)
        lean = max(table.n_entries // 2, 2**22) // cells
        return max(1, min(quicker, lean, len(growth.nodes) // 2))

    def _plan_tasks(self) -> None:
        """Give each task a run of features, and bind the kernels that search them."""
        table, growth, sums = self._table, self._growth, self._histograms.sums
        self._scan_cost = 2.0 * sums[0].size
        fills = [
            bind(histograms.fill_histograms, growth, self._histograms, p) for p in table.panels
        ]
        self._lone_fill = fills[0] if len(fills) == 1 else None
        edges = self._cut_features()
        has_categories = bool(table.n_categories.any())
        self._found = np.zeros((len(edges) - 1 + has_categories, len(growth.nodes)), CANDIDATE)
        most_bins = table.columns.features["n_bins"].max()
        self._searches: list[Search] = []
        self._bin_tasks: list[list[Callable[[], None]]] = []
        self._fill_and_search_tasks: list[list[Callable[[], None]]] = []
        for task, (first, stop) in enumerate(pairwise(edges)):
            state = self._new_search(task, first, stop)
            scan = bounds.new_bin_scan(most_bins, sums.shape[2])
            search_bins = bind(bounds.search_bins, table.columns, growth, sums, state, scan)
            own = [first <= panel.first_feature < stop for panel in table.panels]
            self._searches.append(state)
            self._bin_tasks.append([search_bins])
            self._fill_and_search_tasks.append([*compress(fills, own), search_bins])
        self._category_scan = self._plan_categories(most_bins) if has_categories else None

    def _cut_features(self) -> list[int]:
        """Where the tasks' runs of features meet. Several panels are shared out whole."""
        table = self._table
        starts = [panel.first_feature for panel in table.panels]
        starts = starts if len(starts) > 1 else list(range(table.n_features))
        is_swept = self._n_histograms < len(self._growth.nodes) // 2
        cost = self._scan_cost * self._n_histograms / 2 + table.n_entries * (8 if is_swept else 0.5)
        n_tasks = task_count(cost if is_swept else histograms.SHARING * cost, len(starts))
        return [starts[len(starts) * task // n_tasks] for task in range(n_tasks)] + [
            table.n_features
        ]

    def _plan_categories(self, most_bins: int) -> categories.CategoryScan:
        table, growth, sums = self._table, self._growth, self._histograms.sums
        scan = categories.CategoryScan(
            features=np.flatnonzero(table.n_categories),
            sets=np.zeros((len(growth.nodes), (table.n_categories.max() + 7) // 8), np.uint8),
            sums=np.zeros((most_bins, sums.shape[2])),
            bins=np.zeros(most_bins, np.int64),
            ranking=np.zeros(most_bins, np.int64),
            first_entry=np.zeros(len(growth.nodes), np.int32),
            next_entry=np.empty(table.n_rows, np.int32),
            bin_of_entry=np.empty(table.n_rows, np.uint16),
        )
        shared = (table.columns, table.values, growth)
        state = self._new_search(-1, 0, 0)
        self._search_categories = bind(categories.search_categories, *shared, sums, state, scan)
        self._move_categories = bind(categories.move_categories, *shared, scan)
        return scan

    def _new_search(self, task: int, first_feature: int, stop_feature: int) -> Search:
        shape = self._growth.totals.shape
        return Search(
            first_feature,
            stop_feature,
            self._found[task],
            np.zeros(shape[0], SWEEP),
            np.zeros(shape),
        )

    # Stumps never use the next two, and so never compile them.

    @cached_property
    def _plan_children(self) -> Callable[[], None]:
        return bind(histograms.plan_children, self._growth, self._histograms)

    @cached_property
    def _row_tasks(self) -> list[list[Callable[[], None]]]:
        shape = self._growth.totals.shape
        return [
            [
                bind(
                    sweep.search_rows,
                    self._table.columns,
                    self._growth,
                    state,
                    sweep.RowScan(np.zeros(shape[0], np.uint32), np.zeros(shape), np.zeros(shape)),
                )
            ]
            for state in self._searches
        ]


def _usually(usual: int, value: int) -> int:
    """The usual value gets kernels of its own, which are quicker to compile and to run."""
    return Constant(value) if value == usual else value
