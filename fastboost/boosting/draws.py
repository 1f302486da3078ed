"""Fitting a round to some of the rows. Its error and the update of the weights still use all."""

from typing import Literal, NamedTuple

import numpy as np

from ..learners.protocol import Task, Trainer, WeakFit
from ..ops._runtime import Array
from ..ops.sampling import roulette

type Method = Literal["subset", "roulette", "balanced"]


class Draws(NamedTuple):
    method: Method
    fraction: float  # of the rows; for "balanced", of the smallest class
    rng: np.random.Generator

    def fit(self, trainer: Trainer, task: Task, weights: Array, index: int) -> WeakFit | None:
        """None if the draw holds only one of several classes, which many learners refuse."""
        if self.method == "subset":
            weights = weights * self._choose_subset(len(weights))
            if _is_too_narrow(trainer.task, weights > 0):
                return None
            weights /= weights.sum()
            return trainer.fit(weights, index)._replace(totals=None)
        if self.method == "roulette":
            rows = roulette(weights, self._count(len(weights)), rng=self.rng)
        else:
            rows = self._draw_balanced(task.targets, weights)
        return None if _is_too_narrow(trainer.task, rows) else trainer.fit_draw(rows, index)

    def _count(self, n_rows: int) -> int:
        return max(1, int(self.fraction * n_rows))

    def _choose_subset(self, n_rows: int) -> Array:
        """The rows with the least random keys: several times quicker than `rng.choice`."""
        keys, last = self.rng.integers(2**32, size=n_rows, dtype=np.uint32), self._count(n_rows) - 1
        return keys <= np.partition(keys, last)[last]

    def _draw_balanced(self, labels: Array, weights: Array) -> Array:
        """RUSBoost's draw: equally many rows of each class, by their weights within it."""
        sizes = np.bincount(labels)
        by_class = np.split(np.argsort(labels, kind="stable"), sizes.cumsum()[:-1])
        count = self._count(int(sizes[sizes > 0].min()))
        drawn = [
            rows[roulette(own, count, rng=self.rng)]
            for rows in by_class
            if (own := weights[rows]).any()
        ]
        return np.concatenate(drawn)


def _is_too_narrow(task: Task, rows: Array) -> bool:
    drawn = task.targets[rows]
    has_classes = task.classes is not None and len(task.classes) > 1
    return not len(drawn) or (has_classes and not np.count_nonzero(drawn != drawn[0]))
