"""The weighted perceptron with the pocket rule.

The pocket needs each sweep's error. It is measured during the next sweep, while the rows are
passing anyway, so the table is read once per sweep and not twice.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _checks as checks
from ._runtime import Array, inline, kernel, lesser, wide_vectors

_CELLS_PER_CALL = 2**27  # Ctrl-C is answered between calls


class Hyperplane(NamedTuple):
    """A trained perceptron, which picks +1 where x.coef + intercept > 0.

    Attributes
    ----------
    coef : ndarray of shape (n_features,)
        The plane's normal.
    intercept : float
        Its bias.
    error : float
        The share of the total weight that it gets wrong.
    n_iter : int
        The number of sweeps made.
    """

    coef: Array
    intercept: float
    error: float
    n_iter: int


def train_perceptron(
    X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, max_iter: int = 100
) -> Hyperplane:
    """Train a weighted perceptron, and keep the sweep with the least error.

    Rows are swept in order until a sweep is clean. Where the margin y (w.x + b) is not positive,
    the row's weight times y (x, 1) is added to (w, b).

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Finite numbers.
    y : array-like of shape (n_rows,)
        The labels, -1 and +1.
    sample_weight : array-like of shape (n_rows,), optional
        Non-negative; all 1 by default.
    max_iter : int, default=100
        The most sweeps.

    Returns
    -------
    Hyperplane
        With `coef`, `intercept`, `error` and `n_iter`.

    Examples
    --------
    >>> from fastboost import ops
    >>> plane = ops.train_perceptron([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> plane.coef.tolist(), plane.intercept, plane.error
    ([1.0, 1.0], -3.0, 0.0)
    """
    rows = checks.as_finite(X, "X", 2)
    signs = checks.as_signs(y, "y", len(rows))
    weights = checks.as_weights(sample_weight, "sample_weight", len(rows))
    return run_sweeps(rows, signs * weights, checks.as_count(max_iter, "max_iter", 1))


def run_sweeps(X: Array, signed_weights: Array, max_iter: int) -> Hyperplane:
    """`train_perceptron` without its checks."""
    planes = np.zeros((3, X.shape[1] + 1))  # current, as the last sweep left it, and the pocket
    stride = max(1, _CELLS_PER_CALL // (X.size + 8 * len(X)))
    sweep, error, finished = 0, math.inf, False
    while not finished:
        stop = min(sweep + stride, max_iter + 1)
        sweep, error, finished = _sweep(X, signed_weights, planes, sweep, stop, max_iter, error)
    if not np.isfinite(planes).all():
        raise ValueError("the perceptron overflows: X or sample_weight is too large")
    return Hyperplane(planes[2, :-1], float(planes[2, -1]), error, sweep)


@kernel("contract")
def _sweep(
    X: Array, steps: Array, planes: Array, first: int, stop: int, max_iter: int, least: float
) -> tuple[int, float, bool]:
    wide_vectors()
    current, previous, pocket = planes[0], planes[1], planes[2]
    n_features = X.shape[1]
    for sweep in range(first, stop):
        for i in range(len(current)):
            previous[i] = current[i]
        bias = previous_bias = current[n_features]
        wrong = total = 0.0
        clean = True
        for row in range(len(X)):
            step = steps[row]
            if step == 0:
                continue
            dot, previous_dot = _two_dots(X[row], current, previous)
            total += abs(step)
            wrong += abs(step) if (previous_dot + previous_bias > 0) != (step > 0) else 0.0
            if math.copysign(1.0, step) * (dot + bias) <= 0:
                for i in range(n_features):
                    current[i] += step * X[row, i]
                bias += step
                clean = False
        current[n_features] = bias
        if sweep and (wrong / total < least or clean):
            least = wrong / total
            for i in range(len(current)):
                pocket[i] = previous[i]
        if clean or sweep == max_iter:  # that last pass only measured the one before
            return lesser(sweep + 1, max_iter), least, True
    return stop, least, False


@inline("reassoc", "contract")
def _two_dots(x: Array, first: Array, second: Array) -> tuple[float, float]:
    wide_vectors()
    a = b = 0.0
    for i in range(len(x)):
        a += x[i] * first[i]
        b += x[i] * second[i]
    return a, b
