"""The tree learner for a worker's shard."""

from typing import Any

from ...learners.protocol import Learner, Task
from ...learners.tree import TreeLearner, TreeTrainer
from ...ops._runtime import Array
from ...ops.trees.grow.settings import TreeSettings
from .grower import ShardGrower


def for_shards(learner: Learner) -> ShardLearner:
    """The same learner, if it can work on some columns at a time."""
    if type(learner) is not TreeLearner:
        raise ValueError(
            "only fastboost's stumps and trees, alone or boosted, can be fitted to a Dask "
            "collection; other learners need the table in one process: call compute() on it"
        )
    return ShardLearner(learner.settings, learner.class_weight, learner.seed)


class ShardTrainer(TreeTrainer):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.predicts_slowly = True  # whole rows would have to be sent

    def _new_grower(self, settings: TreeSettings) -> ShardGrower:
        table, is_proven, _ = self._prepared
        return ShardGrower(table.binned, settings, is_proven, self.task)


class ShardLearner(TreeLearner):
    def _new_trainer(self, prepared: Any, task: Task) -> ShardTrainer:
        return ShardTrainer(self, prepared, task)

    def _searched_columns(self, task: Task) -> tuple[Any, Array, Any]:
        _, n_categories, names = super()._searched_columns(task)
        return task.X.values, n_categories[task.X.features], names[task.X.features]
