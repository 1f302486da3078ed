"""The perceptron and the smooth SVM, which both end in planes."""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin

from ..learners.perceptron import PerceptronLearner
from ..learners.svm import SVMLearner
from ..model.lone import LonePlanes
from ..ops import _checks as checks
from ..ops._runtime import Array, read_only
from ..ops.gram_matrix import KERNELS
from ..ops.svm.solvers import SOLVERS
from .base import WeakEstimator


class PlaneClassifier(WeakEstimator, ClassifierMixin, BaseEstimator):
    _fitted_class = LonePlanes

    @property
    def coef_(self) -> Array:
        """[plane, feature], in the units of the input. Only linear models have it."""
        if self._model.members.centers:
            raise AttributeError("coef_ exists only for the linear kernel")
        return read_only(self._model.members.coef[0])

    @property
    def intercept_(self) -> Array:
        """One for each plane."""
        return read_only(self._model.members.intercept[0])

    @property
    def n_iter_(self) -> int:
        """The most sweeps or solver steps that any plane took."""
        return int(self._model.members.n_iter[0])

    def decision_function(self, X: Any) -> Array:
        """Give the planes' decision values.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            Positive for the second of two classes, and otherwise one column per class.
        """
        return self._model.respond(self._scores(X), "decision")


class Perceptron(PlaneClassifier):
    """A weighted perceptron that keeps its best sweep.

    Rows are shuffled once and columns standardised inside. More than two classes are fitted one
    against the rest.

    Parameters
    ----------
    max_iter : int
        The most sweeps over the rows. A sweep without a mistake ends training.
    random_state : int, RandomState, Generator or None
        Seeds the shuffle.

    Examples
    --------
    >>> from fastboost import Perceptron
    >>> Perceptron().fit([[0, 0], [1, 1], [3, 3]], [0, 0, 1]).predict([[-1, 0], [4, 4]])
    array([0, 1])
    """

    def __init__(self, *, max_iter: int = 100, random_state: Any = None) -> None:
        self.max_iter = max_iter
        self.random_state = random_state

    def _learner(self, seed: int) -> PerceptronLearner:
        return PerceptronLearner(checks.as_count(self.max_iter, "max_iter", 1), seed)


class SmoothSVC(PlaneClassifier):
    """A kernel SVM whose hinge is smoothed, so that Newton's method or BFGS can train it.

    With row weights s and p(z) = ln(1 + exp(beta z)) / beta, it minimises
    1/2 sum s a^2 + C/2 sum s p(1 - y f(x))^2, where f(x) = sum s y a k(center, x) + b.
    More than two classes are fitted one against the rest.

    Parameters
    ----------
    C : float
        The weight of the loss.
    kernel : "rbf", "linear" or "poly"
        The kernel function.
    gamma : "scale", "auto" or float
        "scale" is 1 / (features * weighted variance of X), and "auto" is 1 / features.
    degree : int
        The polynomial kernel is (gamma x.z + coef0)^degree.
    coef0 : float
        See `degree`.
    beta : float
        The higher, the closer p is to the hinge.
    solver : "newton" or "bfgs"
        Both reach the same minimum, and Newton's method does so sooner.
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

    Examples
    --------
    >>> from fastboost import SmoothSVC, datasets
    >>> X, y = datasets.make_spirals()
    >>> SmoothSVC(gamma=300).fit(X, y).score(X, y)
    1.0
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
        """The rows that the kernel is measured against. The linear kernel has none."""
        if not self._model.members.centers:
            raise AttributeError("the linear kernel has coef_, and no centers_ or dual_coef_")
        return self._model.members.centers.points

    @property
    def dual_coef_(self) -> Array:
        """[plane, centre]: decision values are gram(X, centers_) @ dual_coef_.T + intercept_."""
        return read_only(self._model.members.coef.reshape(-1, len(self.centers_)))

    def _learner(self, seed: int) -> SVMLearner:
        checks.check_choice(self.kernel, "kernel", KERNELS)
        checks.check_choice(self.solver, "solver", SOLVERS)
        if isinstance(self.gamma, str):
            checks.check_choice(self.gamma, "gamma", ["scale", "auto"])
        else:
            checks.as_real(self.gamma, "gamma", at_least=0.0)
        return SVMLearner(
            C=checks.as_real(self.C, "C", above=0.0),
            kernel=self.kernel,
            gamma=self.gamma,
            degree=checks.as_count(self.degree, "degree"),
            coef0=checks.as_real(self.coef0, "coef0"),
            beta=checks.as_real(self.beta, "beta", above=0.0),
            solver=self.solver,
            n_centers=self.n_centers,
            tol=checks.as_real(self.tol, "tol", above=0.0),
            max_iter=checks.as_count(self.max_iter, "max_iter", 1),
            seed=seed,
        )
