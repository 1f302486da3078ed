"""The pocket perceptron."""

from typing import Any

import numpy as np

from ..data.tables import Table
from ..ops._checks import as_count
from ..ops._runtime import Array, run_tasks
from ..ops.perceptron import Hyperplane, run_sweeps
from ..ops.standardize import standardize
from .margin_committee import Planes
from .margin_learner import MarginLearner, MarginTrainer
from .protocol import Task


class Perceptron(MarginLearner):
    """A weighted perceptron that keeps its best sweep.

    Rows are shuffled once and columns standardised inside. More than two classes are fitted one
    against the rest.

    Parameters
    ----------
    max_iter : int
        The most sweeps over the rows. A sweep without a mistake ends training.
    random_state : int, RandomState, Generator or None
        Seeds the shuffle.

    Attributes
    ----------
    coef_, intercept_, n_iter_
    """

    def __init__(self, *, max_iter: int = 100, random_state: Any = None) -> None:
        self.max_iter = max_iter
        self.random_state = random_state

    def _prepare(self, table: Table, task: Task) -> PerceptronTrainer:
        return PerceptronTrainer(table.values, task, as_count(self.max_iter, "max_iter", 1))


class PerceptronTrainer(MarginTrainer):
    def __init__(self, X: Array, task: Task, max_iter: int) -> None:
        super().__init__(X, task)
        self._max_iter = max_iter
        self._order = np.random.default_rng(task.seed).permutation(len(X))
        self._rows, self._means, self._scales = standardize(X, task.weights, self._order)
        self._labels = task.targets[self._order]

    def train(self, weights: Array, round_index: int) -> Planes:
        steps = weights[self._order] * len(weights)
        found: dict[int, Hyperplane] = {}

        def train_plane(index: int) -> None:
            signed = np.where(self._labels == self.positive_classes[index], steps, -steps)
            found[index] = run_sweeps(self._rows, signed, self._max_iter)

        run_tasks(train_plane, len(self.positive_classes), cost=self._rows.size * self._max_iter)
        planes = [found[index] for index in range(len(found))]
        coef = np.array([plane.coef for plane in planes]) / self._scales
        intercept = np.array([plane.intercept for plane in planes]) - coef @ self._means
        return Planes(coef, intercept, max(plane.n_iter for plane in planes))
