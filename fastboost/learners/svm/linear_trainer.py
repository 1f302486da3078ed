"""An SVM with the linear kernel function, which needs no Gram matrix."""

import numpy as np
from scipy.linalg import lapack

from ...model.planes import Planes
from ...ops._runtime import Array, serial_blas
from ...ops.decisions import linear_decisions
from ...ops.standardize import standardize
from ...ops.svm.linear import LinearDesign
from ...ops.svm.solvers import check_solver_fits
from ..protocol import Task
from .settings import SVMSettings
from .trainer import SVMTrainer, collect

# A constant column only shifts the intercept, and a large shift cancels digits.
_LARGEST_SHIFT = 1e4
_ON_MARGIN = 1e-9  # under a huge C, a support vector's slack is lost in rounding


class LinearTrainer(SVMTrainer):
    """Solves on standardised columns, with min(rows, columns) + 1 unknowns."""

    def __init__(self, task: Task, settings: SVMSettings) -> None:
        super().__init__(task, settings, settings.exact_stop)
        X = task.X
        check_solver_fits(2 * len(X), min(X.shape), "use fewer rows or columns")
        self._rotation = None
        if X.shape[1] > len(X):  # the kernel is the same in any orthonormal basis of the rows
            with serial_blas(X.size * len(X) / 50):
                columns, block_size = X.T.astype(np.float64), min(32, len(X))
                factors, reflectors, _ = lapack.dgeqrt(block_size, columns, overwrite_a=True)
            self._rotation = factors, reflectors
            X = np.tril(factors[: len(X)].T)
        self._rows, self._means, self._scales = standardize(X, task.weights, np.arange(len(X)))
        self._ones = np.ones(X.shape[1])
        self._constant_columns = np.flatnonzero(~self._rows.any(axis=0)).tolist()
        self._design = None
        if not settings.is_norm:
            self._design = LinearDesign(self._rows, self._means, self._scales)

    def minimize(self, shares: Array, total: float) -> Planes:
        costs = shares * (self.settings.C * total)
        if self._design:
            problem = self._design.under(shares, total), self._ones, self._ones, costs
        else:
            problem = self._rows, self._scales, self._ones, costs
        planes, converged = collect(self.solver.solve(*problem))
        if not converged:
            self.warn(planes)
        coef = planes.coef.dot(self._design.basis.T) / self._scales if self._design else planes.coef
        for column in self._constant_columns:
            coef[np.abs(coef[:, column] * self._means[column]) > _LARGEST_SHIFT, column] = 0.0
        intercept = planes.intercept - coef.dot(self._means)
        planes = Planes(self._rotate_back(coef), intercept, planes.n_iter)
        if self._design:
            return planes
        is_inside = (self.signs * self.decisions(planes) < 1 + _ON_MARGIN).any(axis=0)
        return planes._replace(is_support=is_inside & (costs > 0))

    def decisions(self, planes: Planes) -> Array:
        return linear_decisions(self.task.X, planes.coef, planes.intercept)

    def _rotate_back(self, coef: Array) -> Array:
        if self._rotation is None:
            return coef
        padded = np.zeros((len(coef), self.task.X.shape[1]))
        padded[:, : coef.shape[1]] = coef
        with serial_blas(self.task.X.size * len(coef)):
            return lapack.dgemqrt(*self._rotation, padded.T)[0].T
