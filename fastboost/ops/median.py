"""Weighted medians without sorting: each pass halves the range of values and snaps to the data."""

import math

import numpy as np

from ._runtime import Array, greater, kernel, lesser, read_only, run_ranges, wide_vectors


def weighted_medians(values: Array, weights: Array) -> Array:
    """For each row of `values`, the least entry that has half of `weights` at or below it."""
    medians, weights = np.empty(len(values)), read_only(weights)
    half = half_weight(weights)
    run_ranges(_find_medians, len(values), values, weights, half, medians, cost=3 * values.size)
    return medians


def half_weight(weights: Array) -> float:
    """A little under half, so that an exact half counts, whatever the rounding."""
    return float(weights.sum() / 2 * (1 - 1e-12))


@kernel("reassoc", "nnan", "nsz")
def _find_medians(
    first: int, stop: int, values: Array, weights: Array, half: float, medians: Array
) -> None:
    wide_vectors()
    for row in range(first, stop):
        line, low, high = values[row], math.inf, -math.inf
        for i in range(len(weights)):
            low, high = lesser(low, line[i]), greater(high, line[i])
        for _ in range(len(weights)):  # every pass rules out at least one entry
            if low >= high:
                break
            middle = low / 2 + high / 2
            middle = middle if middle < high else low
            weight, below, above = 0.0, low, high
            for i in range(len(weights)):
                value, share = line[i], weights[i]
                weight += share if value <= middle else 0.0
                below = greater(below, value if value <= middle else low)
                above = lesser(above, high if value <= middle else value)
            low, high = (low, below) if weight >= half else (above, high)
        medians[row] = low
