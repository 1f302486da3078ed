"""The smooth support vector machine of Lee and Mangasarian (2001)."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from sklearn.exceptions import ConvergenceWarning

from ..model.planes import Planes
from ..ops import margins
from ..ops._runtime import Array, read_only, serial_blas
from ..ops.gram_matrix import Centers, KernelFunction
from ..ops.standardize import is_standardized, moments, standardize
from ..ops.svm.damping import dampings_to_try
from ..ops.svm.loss import Problem
from ..ops.svm.solvers import check_solver_fits, minimize
from ..ops.tall import add_outer_products, tall_product
from .centers import CenterSample, choose_centers
from .planes import PlaneTrainer
from .protocol import Learner, Task


@dataclass(frozen=True)
class SVMLearner(Learner):
    """`SmoothSVC` describes the fields."""

    accepts = "numbers"

    C: float
    kernel: str
    gamma: float | str
    degree: int
    coef0: float
    beta: float
    solver: str
    n_centers: int | str | None
    tol: float
    max_iter: int
    seed: int

    def prepare(self, task: Task) -> PlaneTrainer:
        if self.kernel == "linear":
            return _LinearTrainer(task, self)
        function = KernelFunction(self.kernel, self._choose_gamma(task), self.degree, self.coef0)
        sample = choose_centers(task, function, self.C, self.n_centers, self.seed)
        check_solver_fits(len(task.X), len(sample.rows), "set a smaller n_centers")
        return _KernelTrainer(task, self, function, sample)

    def _choose_gamma(self, task: Task) -> float:
        n_features = task.X.shape[1]
        if not isinstance(self.gamma, str):
            return float(self.gamma)
        if self.gamma == "auto":
            return 1 / n_features
        means, variances = moments(task.X, task.weights)
        variance = variances.mean() + means.var()
        return float(1 / (n_features * variance)) if variance > 1e-300 else 1.0


class _SVMTrainer(PlaneTrainer):
    def __init__(self, task: Task, settings: SVMLearner) -> None:
        super().__init__(task)
        self._settings = settings
        self._signs = [
            np.where(task.targets == label, 1.0, -1.0) for label in self.positive_classes
        ]

    def _solve(self, design: Array, scale: Array, weights: Array) -> tuple[Planes, bool]:
        """Minimise 1/2 |u|^2 plus the loss of f = design (scale u) + b, for each plane.

        Also returns whether all reached their minimum.
        """
        settings = self._settings
        costs, ones = settings.C * weights, np.ones(len(scale))
        problems = [
            Problem(read_only(design), scale, ones, signs, costs, settings.beta)
            for signs in self._signs
        ]
        solutions = minimize(problems, settings.solver, settings.tol, settings.max_iter)
        thetas = np.array([solution.theta for solution in solutions])
        n_iter = max(solution.n_iter for solution in solutions)
        converged = all(solution.converged for solution in solutions)
        return Planes(thetas[:, :-1] * scale, thetas[:, -1], n_iter), converged

    def _warn(self, planes: Planes, trouble: str = "stopped short of the minimum") -> None:
        is_polynomial = self.centers and self.centers.function.name == "poly"
        remedies = ["lower gamma or degree" if is_polynomial else "lower C"]
        if not is_standardized(self.task.X):
            remedies.insert(0, "standardise X")
        if planes.n_iter >= self._settings.max_iter:
            remedies.insert(0, "raise max_iter")
        message = f"SmoothSVC {trouble}; {', or '.join(remedies)}"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)


class _KernelTrainer(_SVMTrainer):
    """Holds the Gram matrix of rows against centres, for all rounds and classes."""

    def __init__(
        self,
        task: Task,
        settings: SVMLearner,
        function: KernelFunction,
        sample: CenterSample,
    ) -> None:
        super().__init__(task, settings)
        X = task.X
        self._sample, n_centers = sample, len(sample.rows)
        self.centers = Centers(np.ascontiguousarray(X[sample.rows], np.float64), function)
        self._gram = np.empty((len(X), n_centers))
        self.centers.fill(X, self._gram, symmetric=n_centers == len(X))
        self._dampings = [np.ones(n_centers)]
        if function.name == "poly":
            self._dampings = dampings_to_try(self._gram, settings.C, task.total_weight)

    def train(self, weights: Array) -> Planes:
        weights = weights * self.task.total_weight
        # A sampled centre stands for many rows, which keeps the penalty that of the full kernel.
        scale = np.sqrt(weights[self._sample.rows] * self._sample.multiplicities)
        for damping in self._dampings:
            planes, converged = self._solve(self._gram, scale * damping, weights)
            if converged:
                break
        if converged and damping.min() < 1 and not is_standardized(self.task.X):
            self._warn(planes, "lost part of the kernel function to rounding")
        if not converged:
            self._warn(planes)
        return planes

    def classify(self, planes: Planes) -> Array:
        scores = tall_product(self._gram, planes.coef.T) + planes.intercept
        return margins.choose_classes(np.ascontiguousarray(scores.T), len(planes.coef))[0]


class _LinearTrainer(_SVMTrainer):
    """Finds the linear kernel's minimum with d + 1 unknowns.

    The plane is w = X' S y a. For any L with L L' = X' S X, setting w = L u turns the penalty into
    1/2 |u|^2. L comes from the standardised columns, with the means kept apart, so that columns
    such as timestamps cost no accuracy.
    """

    def __init__(self, task: Task, settings: SVMLearner) -> None:
        super().__init__(task, settings)
        X = task.X
        check_solver_fits(2 * len(X), min(X.shape), "use fewer rows or columns")
        self._rotation = None
        if X.shape[1] > len(X):  # the kernel is the same in any orthonormal basis of the rows
            with serial_blas(X.size * len(X) / 50):
                self._rotation = lapack.dgeqrt(
                    min(32, len(X)), X.T.astype(np.float64), overwrite_a=True
                )[:2]
            X = np.tril(self._rotation[0][: len(X)].T)
        self._rows, self._means, self._scales = standardize(X, task.weights, np.arange(len(X)))
        self._lower = np.tri(X.shape[1], dtype=bool)
        # A constant column only shifts the intercept. With a large one, that cancels all digits.
        self._is_constant = ~self._rows.any(axis=0)

    def train(self, weights: Array) -> Planes:
        total, n_features = self.task.total_weight, len(self._scales)
        with serial_blas(self._rows.size * n_features / 50):
            products = np.zeros((n_features + 1, n_features + 1))
            add_outer_products(self._rows, weights, np.ones(n_features), products)
            shifts = products[:-1, -1]
            variances, axes, _ = lapack.dsyevd(products[:-1, :-1] - shifts[:, None] * shifts)
            root = np.empty((n_features + 1, n_features))
            root[0] = self._means / self._scales + shifts
            root[1:] = (axes * np.sqrt(np.maximum(variances, 0.0))).T
            # Pivoting grades the basis by size, which a Newton step is indifferent to.
            triangle, pivots = lapack.dgeqp3(root * (self._scales**2 * total**0.5))[:2]
            basis = np.empty((n_features, n_features))
            basis[pivots - 1] = triangle[:-1].T * self._lower
            planes, converged = self._solve(
                tall_product(self._rows, basis), np.ones(n_features), weights * total
            )
        if not converged:
            self._warn(planes)
        coef = np.where(self._is_constant, 0.0, planes.coef @ basis.T / self._scales)
        intercept = planes.intercept - coef @ self._means
        return Planes(self._rotate_back(coef), intercept, planes.n_iter)

    def _rotate_back(self, coef: Array) -> Array:
        if self._rotation is None:
            return coef
        padded = np.zeros((len(coef), self.task.X.shape[1]))
        padded[:, : coef.shape[1]] = coef
        with serial_blas(self.task.X.size * len(coef)):
            return lapack.dgemqrt(*self._rotation, padded.T)[0].T
