"""Gram matrices, and the smooth SVM with its two solvers, and BFGS for any objective."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


class Solution(NamedTuple):
    """Where a solver stopped.

    Attributes
    ----------
    theta : ndarray of shape (n_unknowns,)
        The point. The smooth SVM's is a coefficient for each row, and then the bias.
    value : float
        The objective there.
    n_iter : int
        The number of steps taken.
    converged : bool
        False if the steps ran out, or if rounding hid the minimum.
    """

    theta: NDArray[Any]
    value: float
    n_iter: int
    converged: bool


def gram(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    *,
    kernel: str = "linear",
    gamma: float = 1.0,
    degree: int = 3,
    coef0: float = 1.0,
    dtype: DTypeLike = np.float64,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """Evaluate a kernel function between each row of `X` and each row of `Y`.

    The twin of `fastboost.ops.gram`, which explains the parameters.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
    Y : array-like of shape (n_others, n_features), optional
    kernel : {"linear", "rbf", "poly"}, default="linear"
    gamma : float, default=1.0
    degree : int, default=3
    coef0 : float, default=1.0
    dtype : {numpy.float64, numpy.float32}, default=numpy.float64
    out : ndarray of shape (n_rows, n_others), optional

    Returns
    -------
    ndarray of shape (n_rows, n_others)
        The Gram matrix, which is `out` if that was given.
    """
    rows = np.asarray(X, dtype=float)
    centers = rows if Y is None else np.asarray(Y, dtype=float)
    if kernel == "rbf":  # centring keeps |x|^2 + |z|^2 - 2 x.z from cancelling
        rows, centers = rows - centers.mean(axis=0), centers - centers.mean(axis=0)
    rows, centers = rows.astype(dtype, copy=False), centers.astype(dtype, copy=False)
    K = np.matmul(rows, centers.T, out=out)
    if kernel == "poly":
        K *= gamma
        K += coef0
        K **= degree
    elif kernel == "rbf":
        K *= 2 * gamma
        K -= gamma * (rows**2).sum(axis=1)[:, None]
        K -= gamma * (centers**2).sum(axis=1)
        np.exp(np.minimum(K, 0, out=K), out=K)
        if Y is None:
            np.fill_diagonal(K, 1.0)
    return K


def ssvm_objective(
    theta: ArrayLike,
    K: ArrayLike,
    y: ArrayLike,
    *,
    C: float = 1.0,
    beta: float = 100.0,
    sample_weight: ArrayLike | None = None,
) -> tuple[float, NDArray[Any]]:
    """Evaluate the smooth SVM's objective and its gradient.

    The twin of `fastboost.ops.ssvm_objective`, which explains the parameters.

    Parameters
    ----------
    theta : array-like of shape (n_rows + 1,)
    K : array-like of shape (n_rows, n_rows)
    y : array-like of shape (n_rows,)
    C : float, default=1.0
    beta : float, default=100.0
    sample_weight : array-like of shape (n_rows,), optional

    Returns
    -------
    value : float
        The objective.
    gradient : ndarray of shape (n_rows + 1,)
        Its derivatives by `theta`.
    """
    theta, K, y, s = np.asarray(theta, dtype=float), *_arrays(K, y, sample_weight)
    a = theta[:-1]
    plus, slope = _smooth_plus(1 - y * (K @ (s * y * a) + theta[-1]), beta)
    pulls = -C * s * y * plus * slope
    gradient = np.append(s * a + s * y * (pulls @ K), pulls.sum())
    return float(s @ a**2 + C * s @ plus**2) / 2, gradient


def bfgs_update(H: NDArray[Any], step: ArrayLike, gradient_change: ArrayLike) -> None:
    """Apply the BFGS update to an inverse Hessian, in place.

    The twin of `fastboost.ops.bfgs_update`, which explains the parameters.

    Parameters
    ----------
    H : ndarray of shape (n, n)
    step : array-like of shape (n,)
    gradient_change : array-like of shape (n,)

    Returns
    -------
    None
        The result is in `H`.
    """
    s, g = np.asarray(step, dtype=float), np.asarray(gradient_change, dtype=float)
    if g @ s > 1e-10 * np.linalg.norm(g) * np.linalg.norm(s):
        r, Hg = 1 / (g @ s), H @ g
        u = r * ((1 + r * (g @ Hg)) / 2 * s - Hg)
        H += np.outer(s, u)
        H += np.outer(u, s)


def solve_ssvm(
    K: ArrayLike,
    y: ArrayLike,
    *,
    C: float = 1.0,
    beta: float = 100.0,
    sample_weight: ArrayLike | None = None,
    solver: str = "newton",
    tol: float = 1e-12,
    max_iter: int = 2000,
) -> Solution:
    """Train a smooth SVM, by minimising `ssvm_objective`.

    The twin of `fastboost.ops.solve_ssvm`, which explains the parameters.

    Parameters
    ----------
    K : array-like of shape (n_rows, n_rows)
    y : array-like of shape (n_rows,)
    C : float, default=1.0
    beta : float, default=100.0
    sample_weight : array-like of shape (n_rows,), optional
    solver : {"newton", "bfgs"}, default="newton"
    tol : float, default=1e-12
    max_iter : int, default=2000

    Returns
    -------
    Solution
        With `theta`, `value`, `n_iter` and `converged`. Nothing warns, so check the last.
    """
    K, y, s = _arrays(K, y, sample_weight)
    theta, H = np.zeros(len(y) + 1), np.eye(len(y) + 1)
    objective = partial(ssvm_objective, K=K, y=y, C=C, beta=beta, sample_weight=s)
    value, gradient = objective(theta)
    for n_iter in range(max_iter):
        if solver == "newton":
            direction = -np.linalg.solve(_hessian(theta, K, y, C, beta, s), gradient)
        else:
            direction = -H @ gradient
        slope = gradient @ direction
        if -slope <= tol * value:
            return Solution(theta, value, n_iter, bool(slope <= 0))
        found = _halve_step(objective, theta, value, direction, slope)
        if found is None:
            return Solution(theta, value, n_iter, False)
        step, new_value, new_gradient = found
        if solver == "bfgs":
            bfgs_update(H, step, new_gradient - gradient)
        theta, value, gradient = theta + step, new_value, new_gradient
    return Solution(theta, value, max_iter, False)


def minimize_bfgs(
    objective: Callable[[NDArray[Any]], tuple[float, ArrayLike]],
    x0: ArrayLike,
    *,
    tol: float = 1e-12,
    max_iter: int = 10_000,
) -> Solution:
    """Find a local minimum of a smooth function, by BFGS with Armijo's line search.

    The twin of `fastboost.ops.minimize_bfgs`, which explains the parameters.

    Parameters
    ----------
    objective : callable
    x0 : array-like of shape (n,)
    tol : float, default=1e-12
    max_iter : int, default=10000

    Returns
    -------
    Solution
        With the point `theta`, `value`, `n_iter` and `converged`. Nothing warns, so check the last.
    """
    x = np.array(x0, dtype=float)
    (value, gradient), H, sizes = objective(x), np.eye(len(x)), np.abs(x)
    for n_iter in range(max_iter):
        direction = -H @ np.asarray(gradient)
        slope = direction @ np.asarray(gradient)
        if -slope <= tol * abs(value) or (np.abs(direction) <= tol * sizes).all():
            return Solution(x, float(value), n_iter, bool(slope <= 0))
        found = _halve_step(objective, x, value, direction, slope)
        if found is None:
            return Solution(x, float(value), n_iter, False)
        step, value, new_gradient = found
        bfgs_update(H, step, np.subtract(new_gradient, gradient))
        x, gradient, sizes = x + step, new_gradient, np.maximum(sizes, np.abs(x + step))
    return Solution(x, float(value), max_iter, False)


def _halve_step(
    objective: Callable[[NDArray[Any]], tuple[float, Any]],
    x: NDArray[Any],
    value: float,
    direction: NDArray[Any],
    slope: float,
) -> tuple[NDArray[Any], float, NDArray[Any]] | None:
    """The first step that meets Armijo's rule, with the value and the gradient after it."""
    for length in 0.5 ** np.arange(200):
        new_value, new_gradient = objective(x + length * direction)
        if new_value <= value + 1e-4 * length * slope:
            return length * direction, new_value, np.array(new_gradient)
    return None


def _arrays(
    K: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    y = np.asarray(y, dtype=float)
    s = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    return np.asarray(K, dtype=float), y, s


def _smooth_plus(z: NDArray[Any], beta: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """ln(1 + exp(beta z)) / beta, and its derivative."""
    tail = np.exp(-np.abs(beta * z))
    return np.maximum(z, 0) + np.log1p(tail) / beta, np.where(z > 0, 1, tail) / (1 + tail)


def _hessian(
    theta: NDArray[Any], K: NDArray[Any], y: NDArray[Any], C: float, beta: float, s: NDArray[Any]
) -> NDArray[Any]:
    design = np.column_stack((K * (s * y), np.ones(len(y))))
    plus, slope = _smooth_plus(1 - y * (design @ theta), beta)
    curvatures = C * s * slope * (slope + beta * plus * (1 - slope))
    active = curvatures > 1e-30
    scaled = design[active] * np.sqrt(curvatures[active])[:, None]
    return scaled.T @ scaled + np.diag(np.append(np.where(s > 0, s, 1), 1e-30))
