"""Which rows serve as centres of the reduced kernel."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from ...ops._runtime import Array, serial_blas
from ...ops.gram_matrix import Centers
from ..protocol import Task

MOST_SAMPLED = 1000
# So many centres suffice if they leave at most this share of a new row's feature vector
# unexplained. The steps were set on nine public tables, against the accuracy of a full SVM.
_STEPS = ((160, 0.002), (350, 0.1), (500, 0.3))
_PROBES = 200
_LEAST_PER_CLASS = 16  # a kernel function that fades with distance cannot see a class without any


class CenterSample(NamedTuple):
    """The rows that serve as centres.

    Attributes
    ----------
    rows : ndarray of shape (n_centers,)
        Their indices, ascending.
    multiplicities : ndarray of shape (n_centers,)
        How many rows like itself each stands for, which is 1 over its chance of being drawn.
    """

    rows: Array
    multiplicities: Array


def choose_centers(
    task: Task,
    centers_at: Callable[[Array], Centers],
    C: float,
    n_centers: Any,
    all_up_to: int,
    seed: int,
) -> CenterSample:
    """Sample rows in proportion to their weights, but some from every class.

    `centers_at` makes centres of some rows. "auto" takes every row of a table of `all_up_to`.
    """
    X, is_auto = task.X, isinstance(n_centers, str)
    if is_auto:
        count = len(X) if len(X) <= all_up_to else MOST_SAMPLED
    else:
        count = len(X) if n_centers is None else int(n_centers)
    if count >= len(X):
        return CenterSample(np.arange(len(X)), np.ones(len(X)))
    shuffled = np.random.default_rng(seed).permutation(len(X))
    by_class = shuffled[np.argsort(task.targets[shuffled], kind="stable")]
    sizes = np.unique_counts(task.targets).counts
    weights = np.split(np.maximum(task.weights[by_class], 1e-200), np.cumsum(sizes)[:-1])
    shares = np.array([each.sum() for each in weights])
    # Rare classes take at most half of the centres, unless that leaves a class without one.
    least = np.minimum(sizes, np.clip(count // (2 * len(sizes)), 1, _LEAST_PER_CLASS))
    if is_auto:
        tried = shuffled[: _STEPS[-1][0] + _PROBES]
        count = _count_needed(X[tried], centers_at(tried), C)
        count = min(MOST_SAMPLED, count + round(np.maximum(least - count * shares, 0).sum()))
    count = max(count, len(sizes))
    quotas = _share_out(count, shares, least, sizes)
    chances = np.concatenate(
        [_share_out(quota, each, 0, 1) for quota, each in zip(quotas, weights, strict=True)]
    )
    # Evenly spaced draws give each class its quota. The nudge keeps rounding from settling ties.
    drawn = np.searchsorted(np.cumsum(chances), np.arange(count) + 0.5 + 0.25 / len(X))
    drawn = drawn[np.argsort(by_class[drawn])]
    return CenterSample(by_class[drawn], 1 / chances[drawn])


def _share_out(total: float, weights: Array, least: Array | int, most: Array | int) -> Array:
    """Parts that sum to `total`, in proportion to `weights` as far as the bounds allow."""
    parts = weights * (total / weights.sum())
    if ((least <= parts) & (parts <= most)).all():
        return parts
    low, high = -20.0, 250.0  # the factor's power of ten
    for _ in range(60):
        middle = (low + high) / 2
        is_short = np.clip(weights * 10**middle, least, most).sum() < total
        low, high = (middle, high) if is_short else (low, middle)
    return np.clip(weights * 10**high, least, most)


def _count_needed(sample: Array, centers: Centers, C: float) -> int:
    gram = np.empty((len(sample), len(sample)))
    centers.fill(sample, gram, symmetric=True)
    lengths = gram.diagonal() * (1 + 1e-9) + 1e-300
    np.fill_diagonal(gram, lengths)
    with serial_blas(gram.size * len(gram) / 100):
        factor, failed = lapack.dpotrf(gram.T, lower=True, clean=False, overwrite_a=True)
    if failed or not np.isfinite(lengths).all():
        return MOST_SAMPLED
    # Row i of Cholesky's factor holds that row's coordinates along the rows before it.
    probes = factor[-_PROBES:, : 1 - _PROBES]
    explained_by_each = np.einsum("ij,ij,i->j", probes, probes, 1 / lengths[-_PROBES:]) / _PROBES
    unexplained = 1 - np.cumsum(explained_by_each)
    strictness = max(1.0, C) ** 0.5  # a high C makes use of finer detail
    for count, limit in _STEPS:
        if unexplained[count] * strictness <= limit:
            return count
    return MOST_SAMPLED
