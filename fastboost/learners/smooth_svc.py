"""The smooth support vector machine of Lee and Mangasarian (2001)."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack
from sklearn.exceptions import ConvergenceWarning

from ..data.tables import Table
from ..ops import _checks as checks
from ..ops import margins
from ..ops._runtime import Array, read_only, serial_blas
from ..ops.gram_matrix import KERNELS, Centers, KernelFunction
from ..ops.standardize import moments, standardize
from ..ops.svm.loss import Problem
from ..ops.svm.solvers import SOLVERS, check_solver_fits, minimize
from ..ops.tall import add_outer_products, tall_product
from .centers import choose_centers
from .margin_committee import Planes
from .margin_learner import MarginLearner, MarginTrainer
from .protocol import Task


class SmoothSVC(MarginLearner):
    """A kernel SVM whose hinge is smoothed, so that Newton's method or BFGS can train it.

    With row weights s and p(z) = ln(1 + exp(beta z)) / beta, it minimises
    1/2 sum s a^2 + C/2 sum s p(1 - y f(x))^2, where f(x) = sum s y a k(center, x) + b.
    More than two classes are fitted one against the rest.

    Parameters
    ----------
    C : float
        The weight of the loss.
    kernel : "rbf", "linear" or "poly"
    gamma : "scale", "auto" or float
        "scale" is 1 / (features * weighted variance of X), and "auto" is 1 / features.
    degree, coef0
        The polynomial kernel is (gamma x.z + coef0)^degree.
    beta : float
        The higher, the closer p is to the hinge.
    solver : "newton" or "bfgs"
    n_centers : "auto", int or None
        How many rows serve as kernel centres. None takes every row. "auto" takes every row up to
        1,000, and beyond that a stratified sample of 160 to 1,000, as the kernel needs.
        The linear kernel needs no centres.
    tol : float
        Stop when a Newton step promises to lower the objective by less than this share.
    max_iter : int
        The most solver steps; reaching it raises a ConvergenceWarning.
    random_state : int, RandomState, Generator or None
        Seeds the sample of centres.

    Attributes
    ----------
    coef_ : for the linear kernel
    centers_, dual_coef_ : for the others, whose margins are gram(X, centers_) @ dual_coef_.T + b
    intercept_, n_iter_
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        beta: float = 100.0,
        solver: str = "newton",
        n_centers: int | str | None = "auto",
        tol: float = 1e-12,
        max_iter: int = 2000,
        random_state: Any = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.beta = beta
        self.solver = solver
        self.n_centers = n_centers
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    @property
    def centers_(self) -> Array:
        self._check_fitted()
        if not self._committee.centers:
            raise AttributeError("the linear kernel has coef_, and no centers_ or dual_coef_")
        return self._committee.centers.points

    @property
    def dual_coef_(self) -> Array:
        n_centers = len(self.centers_)
        return self._committee.coef.reshape(-1, n_centers)

    def _prepare(self, table: Table, task: Task) -> MarginTrainer:
        checks.check_choice(self.kernel, "kernel", KERNELS)
        checks.check_choice(self.solver, "solver", SOLVERS)
        settings = _Settings(
            checks.as_real(self.C, "C", above=0.0),
            checks.as_real(self.beta, "beta", above=0.0),
            self.solver,
            checks.as_real(self.tol, "tol", above=0.0),
            checks.as_count(self.max_iter, "max_iter", 1),
        )
        X = table.values
        if self.kernel == "linear":
            return _LinearTrainer(X, task, settings)
        degree, coef0 = checks.as_count(self.degree, "degree"), checks.as_real(self.coef0, "coef0")
        function = KernelFunction(self.kernel, self._choose_gamma(X, task.weights), degree, coef0)
        rows = choose_centers(X, task, function, settings.C, self.n_centers)
        check_solver_fits(len(X), len(rows), "set a smaller n_centers")
        return _KernelTrainer(X, task, settings, function, rows)

    def _choose_gamma(self, X: Array, weights: Array) -> float:
        if not isinstance(self.gamma, str):
            return checks.as_real(self.gamma, "gamma", at_least=0.0)
        checks.check_choice(self.gamma, "gamma", ["scale", "auto"])
        if self.gamma == "auto":
            return 1 / X.shape[1]
        means, variances = moments(X, weights)
        variance = variances.mean() + means.var()
        return float(1 / (X.shape[1] * variance)) if variance > 1e-300 else 1.0


class _Settings(NamedTuple):
    C: float
    beta: float
    solver: str
    tol: float
    max_iter: int


class _SVMTrainer(MarginTrainer):
    def __init__(self, X: Array, task: Task, settings: _Settings) -> None:
        super().__init__(X, task)
        self._settings = settings
        self._signs = [
            np.where(task.targets == label, 1.0, -1.0) for label in self.positive_classes
        ]

    def _solve(self, design: Array, scale: Array, weights: Array) -> Planes:
        """Minimise 1/2 |u|^2 plus the loss of f = design (scale u) + b, for each plane."""
        C, beta, solver, tol, max_iter = self._settings
        costs, ones = C * weights, np.ones(len(scale))
        problems = [
            Problem(read_only(design), scale, ones, signs, costs, beta) for signs in self._signs
        ]
        solutions = minimize(problems, solver, tol, max_iter)
        if not all(solution.converged for solution in solutions):
            warnings.warn(
                "SmoothSVC stopped short of the minimum; standardise X, or raise max_iter",
                ConvergenceWarning,
                stacklevel=2,
            )
        thetas = np.array([solution.theta for solution in solutions])
        n_iter = max(solution.n_iter for solution in solutions)
        return Planes(thetas[:, :-1] * scale, thetas[:, -1], n_iter)


class _KernelTrainer(_SVMTrainer):
    """Holds the Gram matrix of rows against centres, for all rounds and classes."""

    def __init__(
        self, X: Array, task: Task, settings: _Settings, function: KernelFunction, rows: Array
    ) -> None:
        super().__init__(X, task, settings)
        self._center_rows, n_centers = rows, len(rows)
        self.centers = Centers(np.ascontiguousarray(X[self._center_rows], np.float64), function)
        self._gram = np.empty((len(X), n_centers))
        self.centers.fill(X, self._gram, symmetric=n_centers == len(X))

    def train(self, weights: Array, round_index: int) -> Planes:
        weights = weights * self.task.total_weight
        # A sampled centre stands for many rows, which keeps the penalty that of the full kernel.
        rows_per_center = len(weights) / len(self._center_rows)
        return self._solve(
            self._gram, np.sqrt(weights[self._center_rows] * rows_per_center), weights
        )

    def classify(self, planes: Planes) -> Array:
        scores = tall_product(self._gram, planes.coef.T) + planes.intercept
        return margins.choose_classes(np.ascontiguousarray(scores.T), len(planes.coef))[0]


class _LinearTrainer(_SVMTrainer):
    """Finds the linear kernel's minimum with d + 1 unknowns.

    The plane is w = X' S y a. For any L with L L' = X' S X, setting w = L u turns the penalty into
    1/2 |u|^2. L comes from the standardised columns, with the means kept apart, so that columns
    such as timestamps cost no accuracy.
    """

    def __init__(self, X: Array, task: Task, settings: _Settings) -> None:
        super().__init__(X, task, settings)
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

    def train(self, weights: Array, round_index: int) -> Planes:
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
            planes = self._solve(
                tall_product(self._rows, basis), np.ones(n_features), weights * total
            )
        coef = planes.coef @ basis.T / self._scales
        intercept = planes.intercept - coef @ self._means
        return Planes(self._rotate_back(coef), intercept, planes.n_iter)

    def _rotate_back(self, coef: Array) -> Array:
        if self._rotation is None:
            return coef
        padded = np.zeros((len(coef), self.X.shape[1]))
        padded[:, : coef.shape[1]] = coef
        with serial_blas(self.X.size * len(coef)):
            return lapack.dgemqrt(*self._rotation, padded.T)[0].T
