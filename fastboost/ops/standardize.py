"""A standardised float64 copy of a table, in one pass for the moments and one for the copy."""

import numpy as np

from ._products import count_parts
from ._runtime import Array, kernel, read_only, run_ranges, wide_vectors

_ROUNDING = 1e-14  # of a column's mean; a smaller spread lies in its last six bits


def moments(X: Array, weights: Array) -> tuple[Array, Array]:
    """Each column's mean and variance, for weights that sum to 1."""
    origin = X[weights.argmax()].astype(np.float64)  # moments about a typical row do not cancel
    parts = np.zeros((count_parts(*X.shape), 2, X.shape[1]))
    run_ranges(
        _sum_moments, len(parts), read_only(X), read_only(weights), origin, parts, cost=X.size / 2
    )
    shifts, squares = parts.sum(axis=0)
    if not np.isfinite(squares).all():
        raise ValueError(f"column {np.isfinite(squares).argmin()} of X is too large to be squared")
    return origin + shifts, np.maximum(squares - shifts**2, 0.0)


def standardize(X: Array, weights: Array, order: Array) -> tuple[Array, Array, Array]:
    """Returns (X[order] - means) / scales, the means and the scales.

    A column that is constant up to rounding, such as a sum of shares, is scaled by its mean:
    magnified, that noise would get a coefficient that drowns all others.
    """
    means, variances = moments(X, weights)
    out, scales = np.empty(X.shape), np.sqrt(variances)
    scales = np.where(scales < _ROUNDING * np.abs(means), np.abs(means), scales)
    scales[scales < 1e-300] = 1.0
    run_ranges(_copy_scaled, len(X), read_only(X), order, means, 1 / scales, out, cost=X.size)
    return read_only(out), means, scales


def is_standardized(X: Array) -> bool:
    """Whether standardising would change little: means are near 0, and spreads near 1 or 0."""
    with np.errstate(all="ignore"):
        means, spreads = X.mean(axis=0, dtype=np.float64), X.std(axis=0, dtype=np.float64)
    is_unit = (spreads > 0.3) & (spreads < 3)
    return bool(((np.abs(means) < 1) & (is_unit | (spreads < 1e-12))).all())


@kernel()
def _sum_moments(
    first: int, stop: int, X: Array, weights: Array, origin: Array, parts: Array
) -> None:
    wide_vectors()
    for part in range(first, stop):
        shifts, squares = parts[part, 0], parts[part, 1]
        for row in range(len(X) * part // len(parts), len(X) * (part + 1) // len(parts)):
            line, weight = X[row], weights[row]
            for column in range(len(origin)):
                offset = line[column] - origin[column]
                shifts[column] += weight * offset
                squares[column] += weight * offset * offset


@kernel()
def _copy_scaled(
    first: int, stop: int, X: Array, order: Array, means: Array, factors: Array, out: Array
) -> None:
    wide_vectors()
    for row in range(first, stop):
        source, target = X[order[row]], out[row]
        for column in range(len(means)):
            target[column] = (source[column] - means[column]) * factors[column]
