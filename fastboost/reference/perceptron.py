"""The weighted perceptron with the pocket rule."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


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

    coef: NDArray[Any]
    intercept: float
    error: float
    n_iter: int


def train_perceptron(
    X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, max_iter: int = 100
) -> Hyperplane:
    """Train a weighted perceptron, and keep the sweep with the least error.

    The twin of `fastboost.ops.train_perceptron`, which explains the parameters.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
    y : array-like of shape (n_rows,)
    sample_weight : array-like of shape (n_rows,), optional
    max_iter : int, default=100

    Returns
    -------
    Hyperplane
        With `coef`, `intercept`, `error` and `n_iter`.
    """
    y = np.asarray(y, dtype=float)
    rows = np.column_stack((np.asarray(X, dtype=float), np.ones(len(y))))
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    signed_rows = (y[:, None] * rows)[weights > 0]
    plane = pocket = np.zeros(rows.shape[1])
    least, n_iter, clean = np.inf, 0, False
    while n_iter < max_iter and not clean:
        n_iter, clean = n_iter + 1, True
        for row, weight in zip(signed_rows, weights[weights > 0], strict=True):
            if row @ plane <= 0:
                plane, clean = plane + weight * row, False
        error = weights[(rows @ plane > 0) != (y > 0)].sum() / weights.sum()
        if error < least:
            pocket, least = plane, error
    return Hyperplane(pocket[:-1], float(pocket[-1]), float(least), n_iter)
