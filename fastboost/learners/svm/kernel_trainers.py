"""SVMs with a kernel function. Each trainer holds a Gram matrix for all rounds and classes."""

from functools import cached_property

import numpy as np

from ...model.planes import Planes
from ...ops import _checks as checks
from ...ops import tuning
from ...ops._runtime import Array, read_only
from ...ops.standardize import is_standardized
from ...ops.svm.damping import dampings_to_try
from ...ops.svm.dual import solve_dual
from ...ops.svm.features import whiten
from ...ops.svm.loss import Solution
from ...ops.svm.row_space import solve_products
from ...ops.svm.solvers import check_solver_fits
from ...ops.tall import tall_product
from ..protocol import Task
from .centers import CenterSample
from .kernel import TaskKernel
from .settings import SVMSettings
from .trainer import SVMTrainer, collect

FEWER_CENTERS = "set a smaller n_centers"
_ROUNDED = "lost part of the kernel function to rounding"
_SINGLE_TOL = 1e-4  # float32 cannot vouch for a smaller tolerance


class CoefficientTrainer(SVMTrainer):
    """The penalty is on the coefficients."""

    def __init__(
        self, task: Task, settings: SVMSettings, kernel: TaskKernel, sample: CenterSample
    ) -> None:
        super().__init__(task, settings, settings.stop)
        self._sample, self.centers = sample, kernel.centers_at(sample.rows)
        self._gram, self._ones = read_only(kernel.gram(self.centers)), np.ones(len(sample.rows))
        self._dampings = [self._ones]
        if kernel.function.name != "rbf":
            self._dampings = dampings_to_try(self._gram, settings.C, task.total_weight)

    def minimize(self, shares: Array, total: float) -> Planes:
        weights = shares * total
        # A sampled centre stands for many rows, which keeps the penalty that of the full kernel.
        scale = np.sqrt(weights[self._sample.rows] * self._sample.multiplicities)
        for damping in self._dampings:
            problem = self._gram, scale * damping, self._ones, self.settings.C * weights
            planes, converged = collect(self.solver.solve(*problem))
            if converged:
                break
        if not converged:
            self.warn(planes)
        elif damping.min() < 1 and not is_standardized(self.task.X):
            self.warn(planes, _ROUNDED)
        return planes._replace(coef=planes.coef * (scale * damping))

    def decisions(self, planes: Planes) -> Array:
        return _decide(self._gram, planes.coef, planes.intercept)


class ReducedNormTrainer(SVMTrainer):
    """The penalty is the norm of f, which is built on some of the rows."""

    def __init__(self, task: Task, settings: SVMSettings, kernel: TaskKernel, rows: Array) -> None:
        super().__init__(task, settings, settings.stop)
        self.center_rows, self.centers = rows, kernel.centers_at(rows)
        gram = kernel.gram(self.centers)
        self._has_lost_digits = (
            kernel.function.name == "poly"
            and dampings_to_try(gram, settings.C, task.total_weight)[-1].min() < 1
            and not is_standardized(task.X)
        )
        self._features = whiten(gram, rows)

    def minimize(self, shares: Array, total: float) -> Planes:
        design, ones = self._features.design, np.ones(len(self._features.centers))
        costs = self.settings.C * total * shares
        planes, converged = collect(self.solver.solve(design, ones, ones, costs))
        if not converged:
            self.warn(planes)
        elif self._has_lost_digits:
            self.warn(planes, _ROUNDED)
        coef = self._features.to_centers(planes.coef)
        return planes._replace(coef=coef, is_support=coef.any(axis=0))

    def decisions(self, planes: Planes) -> Array:
        coef = self._features.from_centers(planes.coef)
        return _decide(self._features.design, coef, planes.intercept)


class DualTrainer(SVMTrainer):
    """The penalty is the norm of f, and every row may become a support vector.

    It tries pairs of rows in float32, then Newton's method, and for the stiffest problems leaves
    the dual. What a later way needs is only computed once a problem gets that far.
    """

    def __init__(self, task: Task, settings: SVMSettings, kernel: TaskKernel, rows: Array) -> None:
        super().__init__(task, settings, settings.exact_stop)
        self.center_rows, self.centers = rows, kernel.centers_at(rows)
        self._kernel, self._rows, self._single = kernel, rows, None
        if len(rows) >= tuning.DUAL_FROM_ROWS and settings.dual_stop.tol >= _SINGLE_TOL:
            checks.check_fits(4.0 * len(rows) ** 2, "the SVM's Gram matrix", FEWER_CENTERS)
            self._single = read_only(kernel.gram(kernel.centers_at(rows, np.float32), np.float32))

    def minimize(self, shares: Array, total: float) -> Planes:
        solutions = self._solve_dual(self.settings.C * total * shares)
        if solutions is None:
            return self._primal.minimize(shares, total)
        planes, converged = collect(solutions)
        if not converged:
            self.warn(planes)
        return planes._replace(is_support=planes.coef.any(axis=0))

    def decisions(self, planes: Planes) -> Array:
        gram = self._double if self._single is None else self._single
        return _decide(gram, planes.coef.astype(gram.dtype), planes.intercept)

    def _solve_dual(self, costs: Array) -> list[Solution] | None:
        settings = self.settings
        if self._single is not None:
            if solutions := solve_dual(self._single, self.signs, costs, settings.dual_stop):
                return solutions
            self._single = None  # the later rounds would fare no better
        return solve_products(
            self._double, self.signs, costs, settings.sharpness, settings.exact_stop
        )

    @cached_property
    def _double(self) -> Array:
        check_solver_fits(0, len(self._rows), FEWER_CENTERS)
        return read_only(self._kernel.gram(self._kernel.centers_at(self._rows)))

    @cached_property
    def _primal(self) -> ReducedNormTrainer:
        return ReducedNormTrainer(self.task, self.settings, self._kernel, self._rows)


def _decide(design: Array, coef: Array, intercept: Array) -> Array:
    return np.ascontiguousarray((tall_product(design, coef.T) + intercept).T)
