"""Growing one tree after another on the same table."""

from typing import NamedTuple

import numpy as np

from ..._runtime import Array, Constant, bind, run_ranges
from ...reweighting import index_type
from ..nodes import NODE
from . import histograms, partition, routing
from .growth import LEVEL, WORK, Growth, fill_leaf_values, open_level, plant_root
from .search import LevelSearch, SortedTable
from .totals import count_rows, sum_classes, sum_targets

CRITERIA = ("gini", "error")
_NO_SETS = np.zeros((0, 0), np.uint8)


class Tree(NamedTuple):
    nodes: Array  # of NODE
    values: Array  # [node, class]: each leaf's weights; for regression, one column of means
    category_sets: Array  # one row for each categorical split, in the order of the nodes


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
        is_usual = criterion == "gini" and min_leaf == 1  # all other settings share their kernels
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
            n_channels=_usually(2, channels) if is_usual else channels,
            is_regression=self._regression,
            by_error=Constant(0) if is_usual else int(criterion == "error"),
            min_leaf=Constant(1) if is_usual else min(min_leaf, n_rows + 1),
            min_fraction=min_fraction,
        )
        self._search = search = LevelSearch(table, growth)
        self._category_sets = search.categories.sets if search.categories else _NO_SETS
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
        self._plan_carried_root = bind(histograms.plan_carried_root, growth, search.histograms)
        self._plan_fresh_root = bind(histograms.plan_fresh_root, growth, search.histograms)
        self._settle_splits = bind(
            partition.settle_splits, table.columns, table.values, growth, search.found
        )
        self._make_children, marks = bind(partition.make_children, growth), np.zeros(n_rows, bool)
        self._move_marked_rows = bind(routing.move_marked_rows, table.columns, growth, marks)
        self._has_root = False

    def grow(self, factors: Array | None = None) -> Tree:
        """Grow a tree, and leave each row's leaf in `node_of_row`.

        `factors[node, class]`, if given, is all that has changed the weights since the last tree.
        """
        self._begin(factors)
        n_nodes = 1
        for depth in range(self._max_depth):
            is_open = self._open_level()
            if depth and not is_open:
                break
            self._search.run(n_nodes)
            while self._settle_splits():
                self._search.run(n_nodes, again=True)
            n_children, has_sets = self._make_children()
            self._move_rows(n_children, has_sets, depth)
            if not n_children:
                break
            n_nodes += n_children
            self._sum_newest_nodes()
        return self._copy_tree(n_nodes)

    def _move_rows(self, n_children: int, has_sets: bool, depth: int) -> None:
        table, growth = self._table, self._growth
        if n_children <= routing.MOST_MARKED and not has_sets:
            self._move_marked_rows()
        elif table.values.ndim == 1:
            routing.walk_columns(table.columns, growth, np.zeros((table.n_features, 2), np.int64))
        else:
            if depth == 0:
                self.node_of_row.fill(0)
            cost = table.n_rows * (1 + min(table.n_features, 16) / 4)  # wide rows miss the cache
            arguments = (table.values, growth, self._category_sets)
            run_ranges(routing.look_up_rows, table.n_rows, *arguments, cost=cost)

    def _begin(self, factors: Array | None) -> None:
        if factors is not None and self._has_root:
            self._search.histograms.amounts[: len(factors)] = factors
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

    def _copy_tree(self, n_nodes: int) -> Tree:
        self._fill_values()
        nodes = np.frombuffer(self._growth.nodes[:n_nodes].tobytes(), NODE)  # quicker than copy
        values = self._values[:n_nodes].copy()
        sets = self._category_sets
        if len(sets):
            sets = sets[nodes["category_set"][nodes["category_set"] >= 0]]
        return Tree(nodes, values, sets)


def _usually(usual: int, value: int) -> int:
    """The usual value gets kernels of its own, which are quicker to compile and to run."""
    return Constant(value) if value == usual else value
