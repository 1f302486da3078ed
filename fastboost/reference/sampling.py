"""Roulette sampling."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def roulette(weights: ArrayLike, size: int, *, rng: Any = None) -> NDArray[Any]:
    """Draw rows with replacement, in proportion to their weights.

    The twin of `fastboost.ops.roulette`, which explains the parameters.

    Parameters
    ----------
    weights : array-like of shape (n_rows,)
    size : int
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    ndarray of shape (size,)
        The rows' indices, ascending.
    """
    # Running sums of exponential gaps, divided by the last, are sorted uniforms.
    spins = np.cumsum(-np.log1p(-np.random.default_rng(rng).random(size + 1)))
    edges = np.cumsum(weights, dtype=float)
    spins = np.minimum(spins[:-1] * (edges[-1] / spins[-1]), np.nextafter(edges[-1], 0))
    return np.searchsorted(edges, spins, side="right")
