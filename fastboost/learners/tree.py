"""Stumps, trees and regression trees, on one `ops.SortedTable`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from ..model.members import Member
from ..model.trees import TreeMembers
from ..ops import SortedTable, tuning
from ..ops._runtime import Array
from ..ops.trees.grow.grower import TreeGrower, TreeSettings
from ..ops.trees.grow.noise import find_proven
from .protocol import Learner, Task, Trainer, WeakFit


class TreeLearner(Learner):
    accepts = "any"
    gives_shares = votes_by_leaf = is_exact = True

    def __init__(self, settings: TreeSettings) -> None:
        self.settings = settings
        self.fits_least_squares = settings.criterion != "error"

    def prepare(self, task: Task) -> TreeTrainer:
        n_categories, names = task.schema.n_categories, task.schema.labels
        table = SortedTable(task.X, n_categories=n_categories, names=names, copy=False)
        is_proven = find_proven(task.X, n_categories, _outcomes(task), task.weights)
        return TreeTrainer(table, task, self.settings, is_proven)


def _outcomes(task: Task) -> Iterator[Array]:
    """The targets, or whether each row is in each of the heaviest few classes."""
    if task.classes is None:
        yield task.targets
    else:
        heaviest = np.argsort(-np.bincount(task.targets, task.weights), kind="stable")
        yield from (task.targets == label for label in heaviest[: min(task.n_columns, 8)])


class TreeTrainer(Trainer):
    def __init__(
        self, table: SortedTable, task: Task, settings: TreeSettings, is_proven: Array
    ) -> None:
        super().__init__(task)
        self._table, self._settings, self._is_proven = table, settings, is_proven
        if task.classes is None:
            self._settings = replace(settings, criterion="squared_error")
        quick_depth = tuning.quickly_predicted_depth(table.n_categories.max())
        self.predicts_slowly = (settings.max_depth or math.inf) > quick_depth

    def fit(self, weights: Array, round_index: int, factors: Array | None = None) -> WeakFit:
        tree = self._grower.grow(self.task.targets, weights, factors)
        return WeakFit(tree, self._grower.leaves, tree.values, tree.values)

    def fit_draw(self, rows: Array, round_index: int) -> WeakFit:
        tree = self._draw_grower.grow(self.task.targets, self._weigh_draw(rows))
        return WeakFit(tree, self._draw_grower.leaves, tree.values)

    def with_task(self, task: Task) -> Self:
        return type(self)(self._table, task, self._settings, self._is_proven)

    def assemble(self, members: Sequence[Member]) -> TreeMembers:
        return TreeMembers.of(members)

    @cached_property
    def _grower(self) -> TreeGrower:
        return self._table.grower(self._settings, self.task.n_classes or None, self._is_proven)

    @cached_property
    def _draw_grower(self) -> TreeGrower:
        """A row drawn twice counts twice, so the least number of rows becomes a least weight."""
        settings, n_rows = self._settings, len(self.task.targets)
        if settings.min_samples_leaf > 1 and 2 * settings.min_samples_leaf <= n_rows:
            fraction = max(settings.min_weight_fraction_leaf, settings.min_samples_leaf / n_rows)
            settings = replace(settings, min_samples_leaf=1, min_weight_fraction_leaf=fraction)
        return self._table.grower(settings, self.task.n_classes or None, self._is_proven)
