"""Small teaching problems. Each function returns X and labels y of -1 and +1."""

from typing import Any

import numpy as np

from .ops._checks import as_count
from .ops._runtime import Array

__all__ = ["make_checkerboard", "make_spirals", "make_ten_points"]


def make_spirals(n_per_class: int = 100) -> tuple[Array, Array]:
    """Two interlocking spirals of two turns.

    Parameters
    ----------
    n_per_class : int, default=100
        The points on each spiral. More points fill in the same curves.

    Returns
    -------
    X : ndarray of shape (2 * n_per_class, 2)
    y : ndarray of shape (2 * n_per_class,)
        -1 for the first spiral, and +1 for the second.

    Examples
    --------
    >>> from fastboost.datasets import make_spirals
    >>> X, y = make_spirals(3)
    >>> X.shape, y.tolist()
    ((6, 2), [-1, -1, -1, 1, 1, 1])
    """
    steps = np.linspace(1, 100, as_count(n_per_class, "n_per_class", 1))
    radii, angles = 0.4 * (105 - steps) / 104, np.pi * (steps - 1) / 25
    arm = np.column_stack((radii * np.sin(angles), radii * np.cos(angles)))
    return np.vstack((arm, -arm)), np.repeat([-1, 1], n_per_class)


def make_ten_points() -> tuple[Array, Array]:
    """Example 8.1 of Li Hang's *Statistical Learning Methods*, which three stumps solve.

    Returns
    -------
    X : ndarray of shape (10, 1)
        The numbers 0 to 9.
    y : ndarray of shape (10,)
        -1 or +1.
    """
    return np.arange(10.0)[:, None], np.array([1, 1, 1, -1, -1, -1, 1, 1, 1, -1])


def make_checkerboard(
    n_samples: int = 1000, *, n_squares: int = 4, random_state: Any = None
) -> tuple[Array, Array]:
    """Uniform points in the unit square, labelled like a checkerboard.

    Parameters
    ----------
    n_samples : int, default=1000
        The number of points.
    n_squares : int, default=4
        The squares along each side.
    random_state : int or numpy.random.Generator, optional
        Fixes the points.

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
    y : ndarray of shape (n_samples,)
        -1 or +1. The square at the origin has +1.
    """
    X = np.random.default_rng(random_state).random((as_count(n_samples, "n_samples", 1), 2))
    squares = (X * as_count(n_squares, "n_squares", 1)).astype(np.int64)
    return X, 1 - 2 * (squares.sum(axis=1) % 2)
