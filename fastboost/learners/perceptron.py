"""The pocket perceptron."""

from dataclasses import dataclass

import numpy as np

from ..model.planes import Planes
from ..ops._runtime import Array
from ..ops._runtime.results import map_tasks
from ..ops.perceptron import Hyperplane, run_sweeps
from ..ops.standardize import standardize
from .planes import PlaneTrainer
from .protocol import Learner, Task


@dataclass(frozen=True)
class PerceptronLearner(Learner):
    accepts = "numbers"

    max_iter: int
    seed: int

    def prepare(self, task: Task) -> PerceptronTrainer:
        return PerceptronTrainer(task, self.max_iter, self.seed)


class PerceptronTrainer(PlaneTrainer):
    def __init__(self, task: Task, max_iter: int, seed: int) -> None:
        super().__init__(task)
        self._max_iter = max_iter
        self._order = np.random.default_rng(seed).permutation(len(task.X))
        self._rows, self._means, self._scales = standardize(task.X, task.weights, self._order)
        self._labels = task.targets[self._order]

    def train(self, weights: Array) -> Planes:
        steps = weights[self._order] * len(weights)

        def train_plane(index: int) -> Hyperplane:
            signed = np.where(self._labels == self.positive_classes[index], steps, -steps)
            return run_sweeps(self._rows, signed, self._max_iter)

        cost = self._rows.size * self._max_iter
        planes = map_tasks(train_plane, len(self.positive_classes), cost)
        coef = np.array([plane.coef for plane in planes]) / self._scales
        intercept = np.array([plane.intercept for plane in planes]) - coef @ self._means
        return Planes(coef, intercept, max(plane.n_iter for plane in planes))
