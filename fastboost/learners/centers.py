"""Which rows serve as centres of the reduced kernel."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from ..ops import _checks as checks
from ..ops._runtime import Array, serial_blas
from ..ops.gram_matrix import Centers, KernelFunction
from .protocol import Task

_MOST = 1000
# So many centres suffice if they leave at most this share of a new row's feature vector
# unexplained. The steps were set on nine public tables, against the accuracy of a full SVM.
_STEPS = ((160, 0.002), (350, 0.1), (500, 0.3))
_PROBES = 200


def choose_centers(
    X: Array, task: Task, function: KernelFunction, C: float, n_centers: Any
) -> Array:
    """Ascending rows, sampled evenly from each class."""
    is_auto = isinstance(n_centers, str)
    if is_auto:
        checks.check_choice(n_centers, "n_centers, unless a number or None,", ["auto"])
        count = _MOST
    else:
        count = len(X) if n_centers is None else checks.as_count(n_centers, "n_centers", 1)
    if count >= len(X):
        return np.arange(len(X))
    shuffled = np.random.default_rng(task.seed).permutation(len(X))
    if is_auto:
        count = _count_needed(X[shuffled[:_MOST]], function, C)
    by_class = shuffled[np.argsort(task.targets[shuffled], kind="stable")]
    return np.sort(by_class[(2 * np.arange(count) + 1) * len(X) // (2 * count)])


def _count_needed(sample: Array, function: KernelFunction, C: float) -> int:
    points = np.ascontiguousarray(sample[: _STEPS[-1][0] + _PROBES], np.float64)
    gram = np.empty((len(points), len(points)))
    Centers(points, function).fill(points, gram, symmetric=True)
    lengths = gram.diagonal() * (1 + 1e-9) + 1e-300
    np.fill_diagonal(gram, lengths)
    with serial_blas(gram.size * len(gram) / 100):
        factor, failed = lapack.dpotrf(gram.T, lower=True)
    if failed or not np.isfinite(lengths).all():
        return _MOST
    # Row i of Cholesky's factor holds that row's coordinates along the rows before it.
    unexplained = 1 - np.cumsum(factor[-_PROBES:] ** 2 / lengths[-_PROBES:, None], axis=1).mean(
        axis=0
    )
    strictness = max(1.0, C) ** 0.5  # a high C makes use of finer detail
    return next(
        (count for count, limit in _STEPS if unexplained[count] * strictness <= limit), _MOST
    )
