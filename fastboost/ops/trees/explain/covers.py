"""Sums over subtrees, such as a node's *cover*: how many rows of a table pass through it."""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime import Array, kernel, run_ranges
from ..predict.forest import Forest

_BAND_CELLS = 2**17
_LEAST_BAND_ROWS = 512


class Level(NamedTuple):
    """The splits at one depth in all trees, by their places in the forest."""

    splits: Array
    lefts: Array  # each one's left child, which the right one follows


def find_levels(forest: Forest) -> list[Level]:
    """From the roots down. There are as many as the deepest tree has splits on one path."""
    children, levels = forest.nodes["child"], []
    nodes = roots = forest.roots[:-1]
    while (is_split := children[nodes] > 0).any():
        splits, roots = nodes[is_split], roots[is_split]
        lefts = roots + children[splits]
        levels.append(Level(splits, lefts))
        nodes, roots = np.concatenate((lefts, lefts + 1)), np.concatenate((roots, roots))
    return levels


def sum_subtrees(levels: list[Level], values: Array) -> Array:
    """For each node, the sum of `values[node]` over the leaves below it."""
    sums = values.copy()
    for splits, lefts in reversed(levels):
        sums[splits] = sums[lefts] + sums[lefts + 1]
    return sums


def count_leaf_rows(forest: Forest, X: Any) -> Array:
    """[node]: how many rows of an array or CSR matrix end there."""
    n_nodes, n_trees = len(forest.nodes), len(forest)
    places, columns = np.arange(n_nodes, dtype=np.float64)[:, None], np.arange(n_trees)
    height = max(_LEAST_BAND_ROWS, _BAND_CELLS // n_trees)
    tallies = []

    def count_range(start: int, stop: int) -> None:
        counts = np.zeros(n_nodes, np.int64)
        for first in range(start, stop, height):
            band = X[first : min(first + height, stop)]
            leaves = np.zeros((band.shape[0], n_trees))
            forest.add_votes(band, places, columns, leaves, check=False)
            _tally(leaves.ravel(), counts)
        tallies.append(counts)

    run_ranges(count_range, X.shape[0], cost=3.0 * X.shape[0] * n_trees)
    return np.sum(tallies, axis=0)


@kernel()
def _tally(leaves: Array, counts: Array) -> None:
    for i in range(len(leaves)):
        counts[np.uint32(leaves[i])] += 1
