"""What the SVM's trainers share: class weights, probabilities, support vectors and warnings."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ...data.targets import weigh_classes
from ...model.members import Member
from ...model.planes import PlaneMembers, Planes
from ...model.support import Support
from ...ops._runtime import Array
from ...ops.decisions import choose_classes
from ...ops.given_kernels import PRECOMPUTED
from ...ops.standardize import is_standardized
from ...ops.svm.loss import Solution, Stop
from ...ops.svm.solvers import Solver
from ..planes import PlaneTrainer
from ..protocol import Task
from .held_out import held_out_temperature
from .kernel import given_rows
from .settings import SVMSettings


class SVMTrainer(PlaneTrainer):
    center_rows: Array | None = None  # among the task's, unless the kernel function is linear

    def __init__(self, task: Task, settings: SVMSettings, stop: Stop) -> None:
        super().__init__(task)
        self.settings = settings
        positive = np.array(self.positive_classes)[:, None]
        self.signs = np.where(task.targets == positive, 1.0, -1.0)  # [plane, row]
        self.solver = Solver(self.signs, settings.sharpness, settings.solver, stop)

    @abstractmethod
    def minimize(self, shares: Array, total: float) -> Planes:
        """Fit to the weights `total * shares`, where the shares sum to 1."""

    @abstractmethod
    def decisions(self, planes: Planes) -> Array:
        """[plane, row] for the training rows."""

    def train(self, weights: Array) -> Planes:
        total = self.task.total_weight
        if self.settings.class_weight is not None:
            weighted = weights * self._class_factors
            if gain := weighted.sum():
                weights, total = weighted / gain, total * gain
        return self.minimize(weights, total)

    def fit_alone(self) -> Planes:
        task = self.task  # whose weights already hold the class weights
        planes = self.minimize(task.weights, task.total_weight)
        if not self.settings.probability:
            return planes

        def decide(shares: Array) -> Array:
            return self.decisions(self.minimize(shares, task.total_weight))

        temperature = held_out_temperature(task, self.decisions(planes), decide)
        return planes._replace(temperature=temperature)

    def classify(self, planes: Planes) -> Array:
        return choose_classes(self.decisions(planes), len(planes.coef))[0]

    def assemble(self, members: Sequence[Member]) -> PlaneMembers:
        assembled = super().assemble(members)
        if not (self.settings.is_norm and members):
            return assembled
        rows, is_used = given_rows(self.task), np.array([each.model.is_support for each in members])
        if self.centers:
            support = Support(rows[self.center_rows], self.centers.points, is_used)
            return replace(assembled, support=support).pruned()
        chosen = is_used.any(axis=0)
        vectors = np.ascontiguousarray(self.task.X[chosen], np.float64)
        return replace(assembled, support=Support(rows[chosen], vectors, is_used[:, chosen]))

    def warn(self, planes: Planes, trouble: str = "stopped short of the minimum") -> None:
        name = self.centers.function.name if self.centers else "linear"
        remedies = ["lower gamma or degree" if name == "poly" else "lower C"]
        if name != PRECOMPUTED and not is_standardized(self.task.X):
            remedies.insert(0, "standardise X")
        if planes.n_iter >= self.settings.max_iter:
            remedies.insert(0, "raise max_iter")
        message = f"SmoothSVC {trouble}; {', or '.join(remedies)}"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)

    @cached_property
    def _class_factors(self) -> Array:
        """[row]. "balanced" is about the starting weights, so that boosting can still move them."""
        task = self.task
        labels, class_weight = task.classes[task.targets], self.settings.class_weight
        return weigh_classes(labels, task.weights, class_weight, task.all_classes) / task.weights


def collect(solutions: Sequence[Solution]) -> tuple[Planes, bool]:
    """The planes in the solver's own unknowns, and whether all reached their minimum."""
    thetas, _, n_iters, converged = zip(*solutions, strict=True)
    stacked = np.array(thetas)
    return Planes(stacked[:, :-1], stacked[:, -1], max(n_iters)), all(converged)
