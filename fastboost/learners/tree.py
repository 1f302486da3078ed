"""Stumps, trees and regression trees, on one `ops.SortedTable`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ..data.targets import weigh_classes
from ..model.members import Member
from ..model.trees import TreeMembers
from ..ops import SortedTable, tuning
from ..ops._runtime import Array
from ..ops.trees.grow.grower import Tree, TreeGrower
from ..ops.trees.grow.noise import find_proven
from ..ops.trees.grow.rules.monotone import restore_order
from ..ops.trees.grow.settings import TreeSettings, count_rows
from .protocol import Learner, Task, Trainer, WeakFit

_MOST_CLASSES_TESTED = 8


def round_seed(seed: int, round_index: int) -> int:
    """The `random_state` of one round's tree."""
    return (seed + round_index * 1_000_003) % 2**32


@dataclass
class TreeLearner(Learner):
    settings: TreeSettings
    class_weight: Any
    seed: int

    accepts = "any"
    gives_shares = votes_by_leaf = True

    def __post_init__(self) -> None:
        self.fits_least_squares = self.settings.criterion in ("gini", "squared_error")
        self.is_exact = self.settings.max_features is None
        self.weighs_classes = self.class_weight is not None

    def prepare(self, task: Task) -> TreeTrainer:
        if any(self.settings.monotonic_cst or ()) and task.n_classes > 2:
            raise ValueError("monotonic_cst needs regression or two classes")
        X, n_categories, names = self._searched_columns(task)
        table = SortedTable(X, n_categories=n_categories, names=names, copy=False)
        is_proven = find_proven(X, n_categories, _outcomes(task), task.weights)
        row_factors = None
        if self.class_weight is not None:  # by the numbers of rows, as in scikit-learn
            labels = task.classes[task.targets]
            row_factors = weigh_classes(
                labels, np.ones(len(labels)), self.class_weight, task.all_classes
            )
        return self._new_trainer(_Prepared(table, is_proven, row_factors), task)

    def _searched_columns(self, task: Task) -> tuple[Any, Array, Sequence[Any]]:
        """Their values, numbers of categories and names."""
        return task.X, task.schema.n_categories, task.schema.labels

    def _new_trainer(self, prepared: _Prepared, task: Task) -> TreeTrainer:
        return TreeTrainer(self, prepared, task)


class _Prepared(NamedTuple):
    """What all rounds share, whatever targets they fit."""

    table: SortedTable
    is_proven: Array  # [feature]
    row_factors: Array | None  # of the tree's own `class_weight`


class TreeTrainer(Trainer):
    def __init__(self, learner: TreeLearner, prepared: _Prepared, task: Task) -> None:
        super().__init__(task)
        self._learner, self._prepared, self._settings = learner, prepared, learner.settings
        if task.classes is None:
            self._settings = replace(learner.settings, criterion="squared_error")
        quick_depth = tuning.quickly_predicted_depth(prepared.table.n_categories.max())
        self.predicts_slowly = (learner.settings.max_depth or math.inf) > quick_depth
        # Class weights and clipping both leave a tree with other sums than the round's.
        self._are_values_totals = prepared.row_factors is None and not self._settings.monotonic_cst
        self._draw_growers: dict[int, TreeGrower] = {}  # by the size of the draw
        self._has_drawn = False  # since the last `fit`, whose leaves `factors` are then not about

    def fit(self, weights: Array, round_index: int, factors: Array | None = None) -> WeakFit:
        factors, self._has_drawn = None if self._has_drawn else factors, False
        tree = self._grow(self._grower, weights, round_index, factors)
        totals = tree.values if self._are_values_totals else None
        return WeakFit(tree, self._grower.leaves, tree.values, totals)

    def fit_draw(self, rows: Array, round_index: int) -> WeakFit:
        self._has_drawn = True
        if len(rows) not in self._draw_growers:
            self._draw_growers[len(rows)] = self._new_grower(self._settings_for_draws(len(rows)))
        grower = self._draw_growers[len(rows)]
        tree = self._grow(grower, self._weigh_draw(rows), round_index, None)
        return WeakFit(tree, grower.leaves, tree.values)

    def with_task(self, task: Task) -> Self:
        return type(self)(self._learner, self._prepared, task)

    def keep_order(self, fit: WeakFit, votes: Array) -> Array:
        directions = self._settings.monotonic_cst
        return restore_order(fit.model.nodes, directions, votes) if directions else votes

    def with_values(self, fit: WeakFit, values: Array) -> WeakFit:
        outputs = self.keep_order(fit, values[:, None])
        return WeakFit(fit.model._replace(values=outputs), fit.leaves, outputs)

    def assemble(self, members: Sequence[Member]) -> TreeMembers:
        return TreeMembers.of(members)

    def _grow(self, grower: TreeGrower, weights: Array, index: int, factors: Array | None) -> Tree:
        if self._prepared.row_factors is not None:
            weights = weights * self._prepared.row_factors
        seed = round_seed(self._learner.seed, index)
        return grower.grow(self.task.targets, weights, factors, seed)

    @cached_property
    def _grower(self) -> TreeGrower:
        return self._new_grower(self._settings)

    def _new_grower(self, settings: TreeSettings) -> TreeGrower:
        table, is_proven, _ = self._prepared
        return table.grower(settings, self.task.n_classes or None, is_proven)

    def _settings_for_draws(self, size: int) -> TreeSettings:
        """A row drawn twice counts twice, so the least number of rows becomes a least weight."""
        settings = self._settings
        min_leaf = count_rows(settings.min_samples_leaf, size)
        weights_are_counts = self._prepared.row_factors is None
        if weights_are_counts and min_leaf > 1 and 2 * min_leaf <= size:
            fraction = max(settings.min_weight_fraction_leaf, min_leaf / size)
            return replace(settings, min_samples_leaf=1, min_weight_fraction_leaf=fraction)
        return settings


def _outcomes(task: Task) -> Iterator[Array]:
    """The targets, or whether each row is in each of the heaviest few classes."""
    if task.classes is None:
        yield task.targets
    else:
        heaviest = np.argsort(-np.bincount(task.targets, task.weights), kind="stable")
        for label in heaviest[: min(task.n_columns, _MOST_CLASSES_TESTED)]:
            yield task.targets == label
