"""Growing one tree after another on the same table, a level at a time."""

from typing import NamedTuple

import numpy as np

from ... import _checks as checks
from ..._runtime import Array, Constant, bind, read_only
from ...reweighting import index_type
from ..nodes import NODE
from . import partition, plans
from .criteria import CLASS_CRITERIA, CRITERIA
from .growth import fill_leaf_values, open_level, plant_root
from .noise import least_credits
from .problem import Problem, bind_step
from .routing import Router
from .rules import choose_rules
from .search import LevelSearch
from .settings import TreeSettings, count_rows
from .table import BinnedTable
from .workspace import Workspace, new_workspace

_NO_SETS = np.zeros((0, 0), np.uint8)
_NO_LABELS, _NO_FLOATS = read_only(np.zeros(0, np.uint8)), read_only(np.zeros(0))


class Tree(NamedTuple):
    nodes: Array  # [node] of NODE
    values: Array  # [node, class]: each leaf's weights; for regression, one column of means
    category_sets: Array  # one row for each categorical split, in the order of the nodes


class TreeGrower:
    """Grows trees of one shape on one table, for one caller at a time.

    All scratch is allocated and bound to the kernels once, because a round on a small table takes
    only microseconds. `n_classes` is None for regression.

    Attributes
    ----------
    leaves : array [row]
        Each row's leaf in the last tree. The next tree overwrites it.
    """

    def __init__(
        self,
        table: BinnedTable,
        settings: TreeSettings,
        n_classes: int | None,
        is_proven: Array | bool,
        n_categories: Array | None = None,
    ) -> None:
        """`n_categories` covers all features, if the table holds only the first of them."""
        n_categories = table.n_categories if n_categories is None else n_categories
        if n_classes is not None:
            checks.check_choice(settings.criterion, "criterion", CLASS_CRITERIA)
        self._table, self._settings = table, settings
        self._is_regression, self._n_classes = n_classes is None, max(int(n_classes or 2), 2)
        self._target_type = np.float64 if self._is_regression else index_type(self._n_classes)
        self._max_depth = settings.most_levels(table.n_rows)
        self._problem = example = self._pose(np.zeros(0, self._target_type), _NO_FLOATS)
        self._targets: Array | None = None  # the caller's arrays that `_problem` reads
        self._weights: Array | None = None
        self._has_tree = False  # whether the scratch holds a whole tree, to carry the root from

        space = new_workspace(table, settings, n_categories, example)
        self._growth = growth = space.growth
        self.leaves, self._rules = growth.node_of_row, choose_rules(settings, growth)
        credits = least_credits(n_categories, is_proven)
        self._search = search = LevelSearch(space, CRITERIA[settings.criterion], credits)
        self._category_sets = search.categories.sets if search.categories else _NO_SETS
        self._router = self._new_router(space)
        self._bind_kernels(space)

    def _bind_kernels(self, space: Workspace) -> None:
        table, ranks, growth, segments, example = space
        leaf_sums = growth.means.reshape(-1, 1) if self._is_regression else growth.totals
        self._fill_values = bind_step(fill_leaf_values, growth.nodes, leaf_sums, leaf_sums)
        self._plant_root = bind(plant_root, growth)
        self._open_level = bind_step(open_level, growth, example)
        planned = growth, self._search.histograms, example
        self._plan_fresh_root = bind_step(plans.plan_fresh_root, *planned)
        if not self._is_regression:
            self._plan_carried_root = bind_step(plans.plan_carried_root, *planned)
        shared = table.columns, table.values, ranks, growth, segments, self._search.found
        self._settle_splits = bind_step(partition.settle_splits, *shared, example)
        self._make_children = bind(partition.make_children, growth)

    def grow(
        self, targets: Array, weights: Array, factors: Array | None = None, seed: int = 0
    ) -> Tree:
        """Grow a tree, and leave each row's leaf in `leaves`. The values are not checked.

        Parameters
        ----------
        targets : array [row]
            Class indices below `n_classes`, or finite numbers for regression.
        weights : array [row]
            Not negative, with a positive and finite sum.
        factors : array [node, class], optional
            All that has changed the weights since the last tree: a factor for each class in each
            of its leaves. It spares reading most rows, if `targets` is the same array as then.
        seed : int
            For the choice of features under `max_features`.
        """
        if targets is not self._targets or not self._has_tree or self._is_regression:
            factors = None
        self._has_tree = False
        problem = self._problem_of(targets, weights)
        self._begin(problem, factors)
        for rule in self._rules:
            rule.begin(seed)
        level = slice(0, 1)
        for depth in range(self._max_depth):
            n_open = self._open_level(problem)
            if depth and not n_open:  # even a closed root needs its histogram, to be carried
                break
            self._split_level(problem, level)
            n_children = self._make_children()
            if not n_children:
                break
            level = slice(level.stop, level.stop + n_children)
            self._router.descend(problem, level)
        if level.stop == 1:
            self.leaves.fill(0)  # under a carried root, these are still the last tree's
        self._has_tree = True
        return self._finish(level.stop)

    def _split_level(self, problem: Problem, level: slice) -> None:
        """Settle the split of each node in the level that is to have one."""
        for rule in self._rules:
            rule.prepare(problem, level)
        self._search.run(problem, level)
        while self._settle(problem, level) or self._reopen(level):
            self._search.run_again(problem, level)
        for rule in self._rules:
            rule.veto(level)

    def _settle(self, problem: Problem, level: slice) -> int:
        """Returns how many nodes are to be searched again."""
        return self._settle_splits(problem)

    def _reopen(self, level: slice) -> bool:
        return bool(self._rules) and any(rule.reopen(level) for rule in self._rules)

    def _problem_of(self, targets: Array, weights: Array) -> Problem:
        """Kernels read the caller's arrays in place, so the same arrays make the same problem."""
        if targets is not self._targets or weights is not self._weights:
            self._targets = self._weights = None
            checks.check_length(targets, "targets", self._table.n_rows)
            checks.check_length(weights, "weights", self._table.n_rows)
            # An array that had to be converted is not the caller's, and is converted each time.
            targets = np.require(targets, self._target_type, ("C", "A", "E"))
            weights = np.require(weights, np.float64, ("C", "A", "E"))
            self._problem = self._pose(targets, weights)
            self._targets, self._weights = targets, weights
        return self._problem

    def _pose(self, targets: Array, weights: Array) -> Problem:
        """Two classes, and leaves of any size, get kernels of their own, which are quicker."""
        min_leaf = count_rows(self._settings.min_samples_leaf, self._table.n_rows)
        as_size = Constant if self._n_classes == 2 else int
        return Problem(
            weights=read_only(weights),
            labels=_NO_LABELS if self._is_regression else read_only(targets),
            targets=read_only(targets) if self._is_regression else _NO_FLOATS,
            n_classes=as_size(self._n_classes),
            n_channels=as_size(self._n_classes + (min_leaf > 1)),
            bin_width=as_size(4 if self._is_regression else self._n_classes + (min_leaf > 1)),
            is_regression=self._is_regression,
            min_leaf=Constant(1) if min_leaf == 1 else min_leaf,
            min_fraction=self._settings.min_weight_fraction_leaf,
        )

    def _begin(self, problem: Problem, factors: Array | None) -> None:
        """Plant the root, with its totals and a plan for its histogram."""
        if factors is not None and self._counts_still_hold(problem):
            self._search.histograms.amounts[: len(factors)] = factors
            self._plan_carried_root(problem)
            self._plant_root()
        else:
            self._plant_root()
            self._router.gather_at_root(problem)
            self._plan_fresh_root(problem)

    def _counts_still_hold(self, problem: Problem) -> bool:
        """A factor can take a weight to 0, and that row no longer counts towards a leaf's size."""
        if problem.min_leaf == 1:
            return True
        return np.count_nonzero(problem.weights > 0) == self._growth.totals[0, -1]

    def _new_router(self, space: Workspace) -> Router:
        return Router(space, self._category_sets)

    def _finish(self, n_nodes: int) -> Tree:
        for rule in self._rules:
            rule.finish()
            n_nodes = int(self._growth.level["stop"][0])
        nodes = np.frombuffer(self._growth.nodes[:n_nodes].tobytes(), NODE)  # quicker than copy
        values = np.zeros((n_nodes, 1 if self._is_regression else self._n_classes))
        self._fill_values(values)
        for rule in self._rules:
            rule.adjust(values)
        sets = self._category_sets
        if len(sets):
            sets = sets[nodes["category_set"][nodes["category_set"] >= 0]]
        return Tree(nodes, values, sets)
