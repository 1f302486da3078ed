"""What growing and predicting share: a tree's nodes, a split's rule, and the rule for ties."""

from typing import Any

import numpy as np

from .._runtime import Array, greater, inline, kernel, record_type

TIE = 1e-12  # gains, and weights, that differ by less than this share of a node's weight are equal


NODE = record_type(
    [
        ("threshold", np.float64),  # x <= threshold goes left
        ("gain", np.float64),  # the fall in the weighted criterion
        ("feature", np.int32),  # the column that is split; 0 in a leaf
        ("child", np.int32),  # the left one; 0 in a leaf
        ("category_set", np.int32),  # the row of bits naming the categories that go left, or -1
        ("missing_left", np.int32),  # 1 if missing values and unknown categories go left
    ]
)


@inline()
def goes_right(split: Any, value: float, sets: Array) -> bool:
    """A node's rule, without a branch that is hard to predict. In a leaf, all goes left."""
    missing_right = split.missing_left == 0
    right = (value > split.threshold) | ((value != value) & missing_right)
    if sets.size == 0:
        return right
    is_known = is_code(value, sets)
    code = np.uint32(value if is_known else 0.0)
    byte = sets[np.uint32(greater(split.category_set, 0)), code >> 3]
    is_outside = (byte >> (code & 7)) & 1 == 0
    return right | ((split.category_set >= 0) & (is_outside if is_known else missing_right))


@inline()
def is_code(value: float, sets: Array) -> bool:
    """Whether the sets have a bit for this category. Any other counts as missing."""
    return (value >= 0) & (value < 8.0 * sets.shape[1])


def trees_of_nodes(roots: Array) -> Array:
    """For trees laid end to end, the one that each node is in."""
    return np.repeat(np.arange(len(roots) - 1), np.diff(roots))


def majorities(totals: Array) -> Array:
    """Each node's heaviest class; a tie goes to the first."""
    choices = np.empty(len(totals), np.int64)
    _find_majorities(totals, choices)
    return choices


@kernel()
def _find_majorities(totals: Array, choices: Array) -> None:
    for node in range(len(totals)):
        weight = largest = 0.0
        for label in range(totals.shape[1]):
            weight += totals[node, label]
            largest = greater(largest, totals[node, label])
        choice, is_light = 0, True
        for label in range(totals.shape[1] - 1):  # counting the light ones first needs no branch
            is_light &= totals[node, label] < largest - TIE * weight
            choice += is_light
        choices[node] = choice
