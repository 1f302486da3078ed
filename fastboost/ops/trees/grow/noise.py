"""The charge on a column of many categories, for the gain that chance alone gives it.

Ordering k categories by a class's share and then splitting that order finds a gain that grows with
k, even in pure noise, so such a column would beat every honest one. Let weights w be shares of the
node's, z be 1 for rows of the class (or the scaled target), and p be the mean of z. Then

    noise     = the sum over rows of (w (z - p))**2
    variation = the sum over categories of their weight times (their own mean of z - p)**2

and chance explains about `noise` of the variation for each category. A split competes with the
*credit*, the part of the variation that is left, times its gain. In pure noise the best split takes
2 / pi of the variation of large categories and all that of single rows, and this covers both.

Boosting soon takes out of a useful column all that stands clear of chance, and yet more is there.
So a column that is *proven* on the starting weights keeps a least credit, at which its luck is that
of a column too small to be charged.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._runtime import Array, inline, kernel, wide_vectors
from .growth import Growth, target_scale, target_share
from .problem import Problem

MOST_UNCHARGED = 32  # categories in a column
LEAST_CREDIT = 1e-9  # below this, a column offers no split
_DEVIATIONS = 4.0  # a fit tries a column many times, so the mean of its luck is not enough


def least_credits(n_categories: Array, is_proven: Array | bool = False) -> Array:
    """Each column's least credit. A table's only column has no rival to be fair to."""
    is_charged = (n_categories > MOST_UNCHARGED) & (len(n_categories) > 1)
    return np.where(is_charged, is_proven * MOST_UNCHARGED / np.maximum(n_categories, 1), 1.0)


def find_proven(X: Array, n_categories: Array, outcomes: Iterable[Array], weights: Array) -> Array:
    """Whether each column of many categories is, beyond doubt, related to some outcome."""
    is_proven = np.zeros(len(n_categories), bool)
    columns = np.flatnonzero(n_categories > MOST_UNCHARGED)
    for outcome in outcomes if len(columns) else ():
        residuals = outcome - weights @ outcome
        residuals /= np.abs(residuals).max() or 1.0
        variance = max(weights @ residuals**2, 1e-100)
        # This is large where one class is rare.
        excess_kurtosis = max(weights @ np.square(residuals**2) / variance**2 - 3, 0.0)
        for column in columns[~is_proven[columns]]:
            codes = np.nan_to_num(X[:, column], nan=n_categories[column]).astype(np.intp)
            sums, squares = np.bincount(codes, weights * residuals), np.bincount(codes, weights**2)
            held = squares > 0
            chi_squared = (sums[held] ** 2 / squares[held]).sum() / variance
            spread = np.sqrt((2 + excess_kurtosis / np.bincount(codes)[held]).sum())
            is_proven[column] = chi_squared > held.sum() + _DEVIATIONS * spread
    return is_proven


def chance_allowances(most_categories: int) -> Array:
    """By a node's number of categories, the multiple of the noise that is put down to chance.

    Two categories cost nothing, as they have only one split. The rest add a chi-squared variable.
    """
    freedom = np.maximum(np.arange(most_categories + 1) - 2.0, 0.0)
    return freedom + _DEVIATIONS * np.sqrt(2 * freedom)


@kernel()
def sum_noise(growth: Growth, noise: Array, few_nodes: int, problem: Problem) -> None:
    """Fill `noise[node, class]` for the newest open nodes. Two classes need only the second's."""
    wide_vectors()
    first, stop = growth.level[0].first, growth.level[0].stop
    if problem.n_classes > 2 or stop - first > few_nodes:
        _sum_noise_by_row(growth, problem, noise)
        return
    for node in range(first, stop):
        if growth.states[node].open:
            noise[node, 1] = _noise_of_node(growth, problem, node)


@inline()
def _share(state: Any, problem: Problem, row: int) -> float:
    return target_share(problem.targets[row], state.low, target_scale(state))


@inline("reassoc")
def _noise_of_node(growth: Growth, problem: Problem, node: int) -> float:
    wide_vectors()
    state = growth.states[node]
    weights, places, scale = problem.weights, growth.node_of_row, 1 / state.weight
    this, mean, total = places.dtype.type(node), growth.totals[node, 1] * scale, 0.0
    for row in range(len(weights)):
        target = _share(state, problem, row) if problem.is_regression else problem.labels[row]
        residual = weights[row] * scale * (target - mean)
        total += residual * residual if (places[row] == this) | (node == 0) else 0.0
    return total


@inline()
def _sum_noise_by_row(growth: Growth, problem: Problem, noise: Array) -> None:
    first, stop = growth.level[0].first, growth.level[0].stop
    for node in range(first, stop):
        for label in range(problem.n_classes):
            noise[node, label] = 0.0
    for row in range(len(problem.weights)):  # other nodes' sums are never read
        node = growth.node_of_row[row] * (first > 0)
        scale = 1 / growth.states[node].weight
        share = problem.weights[row] * scale
        if problem.is_regression:
            mean = growth.totals[node, 1] * scale
            residual = share * (_share(growth.states[node], problem, row) - mean)
            noise[node, 1] += residual * residual
        else:
            noise[node, problem.labels[row]] += share * share
    # So far a class has the sum of its own rows' squared shares.
    for node in range(first, first if problem.is_regression else stop):
        squares = 0.0
        for label in range(problem.n_classes):
            squares += noise[node, label]
        for label in range(problem.n_classes):
            own, mean = noise[node, label], growth.totals[node, label] / growth.states[node].weight
            noise[node, label] = own * (1 - mean) * (1 - mean) + (squares - own) * mean * mean
