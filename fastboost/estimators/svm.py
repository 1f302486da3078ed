"""The smooth support vector machine."""

from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from ..learners.svm.learner import SVMLearner
from ..learners.svm.settings import PENALTIES, SVMSettings
from ..model.support import Support
from ..ops import _checks as checks
from ..ops._runtime import Array, read_only
from ..ops.given_kernels import PRECOMPUTED
from ..ops.gram_matrix import KERNELS
from ..ops.svm.solvers import SOLVERS
from .planes import PlaneClassifier


def _has_probabilities(model: SmoothSVC) -> bool:
    if not model.probability:
        raise AttributeError("predict_proba needs probability=True")
    return True


class SmoothSVC(PlaneClassifier):
    """A kernel SVM whose hinge is smoothed, so that Newton's method or BFGS can train it.

    With row weights s and p(z) = ln(1 + exp(beta z)) / beta, it minimises
    1/2 sum s a^2 + C/2 sum s p(1 - y f(x))^2, where f(x) = sum s y a k(center, x) + b.
    With `penalty="norm"` it is the standard SVM, which maximises the margin.
    More than two classes are fitted one against the rest.

    Parameters
    ----------
    C : float
        The weight of the loss.
    penalty : "coefficients" or "norm"
        "norm" minimises 1/2 |f|^2 + C/2 sum s max(1 - y f(x), 0)^2 instead, and has `support_`
        and `support_vectors_`.
    kernel : "rbf", "linear", "poly", "precomputed" or callable
        The kernel function. A callable takes two tables, and returns its value for each pair of
        their rows. With "precomputed", X holds those values against the training rows.
    gamma : "scale", "auto" or float
        "scale" is 1 / (features * weighted variance of X), and "auto" is 1 / features.
    degree : int
        The polynomial kernel is (gamma x.z + coef0)^degree.
    coef0 : float
        See `degree`.
    beta : float
        The higher, the closer p is to the hinge. "norm" takes the hinge itself.
    solver : "newton" or "bfgs"
        Both reach the same minimum, and Newton's method does so sooner. "norm" needs neither
        where every row is a centre.
    n_centers : "auto", int or None
        How many rows serve as kernel centres. None takes every row. "auto" takes every row up to
        1,000, or 5,000 under "norm", and beyond that a stratified sample of 160 to 1,000, as the
        kernel needs. The linear kernel needs no centres.
    tol : float or None
        Stop when a Newton step promises to lower the objective by less than this share; None is
        1e-12. Under "norm" it is how far decision values may be from optimal, and None is 0.01.
    max_iter : int
        The most solver steps; reaching it raises a ConvergenceWarning.
    class_weight : dict, "balanced" or None
        Multiplies the weights of each class's rows.
    probability : bool
        Whether to give `predict_proba`, calibrated on held-out rows in up to five more fits.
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
        penalty: str = "coefficients",
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        beta: float = 100.0,
        solver: str = "newton",
        n_centers: int | str | None = "auto",
        tol: float | None = None,
        max_iter: int = 2000,
        class_weight: Any = None,
        probability: bool = False,
        random_state: Any = None,
    ) -> None:
        self.C = C
        self.penalty = penalty
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.beta = beta
        self.solver = solver
        self.n_centers = n_centers
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.probability = probability
        self.random_state = random_state

    @property
    def centers_(self) -> Array:
        """The rows that the kernel is measured against; their indices if it is precomputed."""
        centers = self._model.pruned.centers
        if not centers:
            raise AttributeError("the linear kernel has coef_, and no centers_ or dual_coef_")
        if centers.function.name == PRECOMPUTED:
            return centers.points[:, 0].astype(np.intp)
        return centers.points

    @property
    def dual_coef_(self) -> Array:
        """[plane, centre]: decision values are gram(X, centers_) @ dual_coef_.T + intercept_."""
        return read_only(self._model.pruned.coef.reshape(-1, len(self.centers_)))

    @property
    def support_(self) -> Array:
        """The support vectors' indices among the rows that `fit` was given, ascending."""
        return read_only(self._support.rows)

    @property
    def support_vectors_(self) -> Array:
        """Those rows. As in scikit-learn, it is empty if the kernel is precomputed."""
        vectors, centers = self._support.vectors, self._model.members.centers
        is_precomputed = centers and centers.function.name == PRECOMPUTED
        return np.empty((0, 0)) if is_precomputed else read_only(vectors)

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> Array:
        """Give each class's probability, if `probability` is True.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`. The likeliest class is the one that `predict` gives.
        """
        return self._respond(X, "proba")

    @available_if(_has_probabilities)
    def predict_log_proba(self, X: Any) -> Array:
        """Give the logarithm of `predict_proba`.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self._respond(X, "log_proba")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = isinstance(self.kernel, str) and self.kernel == PRECOMPUTED
        return tags

    @property
    def _support(self) -> Support:
        if not self._model.pruned.support:
            raise AttributeError('only penalty="norm" has support vectors; see centers_')
        return self._model.pruned.support

    def _learner(self, seed: int) -> SVMLearner:
        checks.check_choice(self.penalty, "penalty", PENALTIES)
        if not callable(self.kernel):
            checks.check_choice(self.kernel, "kernel, unless a callable,", [*KERNELS, PRECOMPUTED])
        checks.check_choice(self.solver, "solver", SOLVERS)
        if isinstance(self.gamma, str):
            checks.check_choice(self.gamma, "gamma", ["scale", "auto"])
        else:
            checks.as_real(self.gamma, "gamma", at_least=0.0)
        if isinstance(self.n_centers, str):
            checks.check_choice(self.n_centers, "n_centers, unless a number or None,", ["auto"])
        elif self.n_centers is not None:
            checks.as_count(self.n_centers, "n_centers", 1)
        if not (self.class_weight is None or isinstance(self.class_weight, dict)):
            checks.check_choice(self.class_weight, "class_weight, unless a dict,", ["balanced"])
        if not isinstance(self.probability, bool | np.bool_):
            raise ValueError(f"probability must be True or False, got {self.probability!r}")
        settings = SVMSettings(
            C=checks.as_real(self.C, "C", above=0.0),
            penalty=self.penalty,
            kernel=self.kernel,
            gamma=self.gamma,
            degree=checks.as_count(self.degree, "degree"),
            coef0=checks.as_real(self.coef0, "coef0"),
            beta=checks.as_real(self.beta, "beta", above=0.0),
            solver=self.solver,
            n_centers=self.n_centers,
            tol=None if self.tol is None else checks.as_real(self.tol, "tol", above=0.0),
            max_iter=checks.as_count(self.max_iter, "max_iter", 1),
            class_weight=self.class_weight,
            probability=bool(self.probability),
            seed=seed,
        )
        return SVMLearner(settings)
