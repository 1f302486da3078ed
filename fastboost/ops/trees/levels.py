"""Renumbering a tree from another library level by level, as a forest's nodes must be."""

import math

import numpy as np

from .._runtime import Array, kernel


def number_by_level(
    left: Array, right: Array, features: Array, thresholds: Array, missing_left: Array, nodes: Array
) -> Array:
    """Fill `nodes` from arrays with the root at 0 and negative children in leaves.

    Returns each node's old number. Gains are left at 0.
    """
    order = np.zeros(len(nodes), np.int64)
    left, right, features, missing_left = (
        np.array(each, np.int64) for each in (left, right, features, missing_left)
    )
    _number_by_level(
        left, right, features, missing_left, np.array(thresholds, np.float64), order, nodes
    )
    return order


@kernel()
def _number_by_level(
    left: Array,
    right: Array,
    features: Array,
    missing_left: Array,
    thresholds: Array,
    order: Array,
    nodes: Array,
) -> None:
    n_reached = 1
    for place in range(len(nodes)):
        old, node = order[place], nodes[place]
        node.gain, node.category_set = 0.0, -1
        if left[old] < 0:
            node.feature, node.child, node.threshold, node.missing_left = 0, 0, math.inf, 1
            continue
        node.feature, node.child = features[old], n_reached
        node.threshold, node.missing_left = thresholds[old], missing_left[old]
        order[n_reached], order[n_reached + 1] = left[old], right[old]
        n_reached += 2
