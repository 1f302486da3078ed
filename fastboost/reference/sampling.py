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


def choose_subset(n_rows: int, fraction: float, rng: np.random.Generator) -> NDArray[Any]:
    """A mask of the rows with the least random keys."""
    keys = rng.integers(2**32, size=n_rows, dtype=np.uint32)
    return keys <= np.sort(keys)[max(1, int(fraction * n_rows)) - 1]


def count_draws(
    weights: NDArray[Any], groups: NDArray[Any], fraction: float, rng: np.random.Generator
) -> NDArray[Any]:
    """How often each row is drawn, when each group gives a fraction of the smallest one's size."""
    counts, size = np.zeros(len(weights)), max(1, int(fraction * np.bincount(groups).min()))
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        np.add.at(counts, rows[roulette(weights[rows], size, rng=rng)], 1)
    return counts
