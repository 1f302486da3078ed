"""An SVM's kernel function, settled for one table."""

from typing import Any

import numpy as np

from ...ops._runtime import Array
from ...ops.given_kernels import CALLABLE, PRECOMPUTED, make_centers
from ...ops.gram_matrix import Centers, KernelFunction
from ...ops.standardize import moments
from ..protocol import Task
from .settings import SVMSettings

_CHECKED_ROWS = 100


class TaskKernel:
    def __init__(self, task: Task, settings: SVMSettings) -> None:
        self._task = task
        self._call = settings.kernel if callable(settings.kernel) else None
        name = CALLABLE if self._call else settings.kernel
        self._is_given = name in (CALLABLE, PRECOMPUTED)
        if self._is_given:
            self.function = KernelFunction(name)
        else:
            gamma = _choose_gamma(task, settings.gamma)
            self.function = KernelFunction(name, gamma, settings.degree, settings.coef0)
        if name == PRECOMPUTED and task.X.shape[1] != task.n_given:
            raise ValueError(
                'kernel="precomputed" needs a square X, with a column for each training row, '
                f"got shape {task.n_given, task.X.shape[1]}"
            )

    def centers_at(self, rows: Array, dtype: Any = np.float64) -> Centers:
        """Some of the task's rows as centres."""
        is_precomputed = self.function.name == PRECOMPUTED
        points = given_rows(self._task)[rows, None] if is_precomputed else self._task.X[rows]
        points = np.ascontiguousarray(points, np.float64)
        return make_centers(points, self.function, self._call, dtype)

    def gram(self, centers: Centers, dtype: Any = np.float64) -> Array:
        """[row, centre]"""
        X = self._task.X
        out = np.empty((len(X), len(centers.points)), dtype)
        centers.fill(X, out, symmetric=len(X) == len(centers.points))
        return out

    def check_has_norm(self) -> None:
        """Judged on a sample of the rows. Only a user's kernel function can fail."""
        if not self._is_given:
            return
        X = self._task.X
        rows = np.arange(0, len(X), 1 + len(X) // _CHECKED_ROWS)
        values = np.empty((len(rows), len(rows)))
        self.centers_at(rows).fill(X[rows], values)
        largest, squares = np.abs(values).max(), values.diagonal()
        if np.abs(values - values.T).max() > 1e-4 * largest:
            raise ValueError('penalty="norm" needs a symmetric kernel function, and this is not')
        if (squares + squares[:, None] - 2 * values).min() < -0.1 * largest:  # |x - z|^2
            raise ValueError(
                'penalty="norm" needs a positive semi-definite kernel function, but this one '
                'rates two rows above a row with itself, as distances do; penalty="coefficients" '
                "takes any"
            )


def given_rows(task: Task) -> Array:
    return np.arange(len(task.X)) if task.given_rows is None else task.given_rows


def _choose_gamma(task: Task, gamma: float | str) -> float:
    n_features = task.X.shape[1]
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / n_features
    means, variances = moments(task.X, task.weights)
    variance = variances.mean() + means.var()
    return float(1 / (n_features * variance)) if variance > 1e-300 else 1.0
