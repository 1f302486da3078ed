"""The votes of trees on a grid, where each leaf is a rectangle.

Each rectangle is added as a whole, with vector instructions. Marking its corners for two running
sums would add fewer numbers, but in another order than `predict`, and ties would fall differently.
"""

import math
from typing import Any

import numpy as np

from .._runtime import Array, greater, inline, kernel, lesser, read_only, record_type, wide_vectors
from ..trees.nodes import goes_right
from ..trees.predict.forest import Forest

_RECTANGLE = record_type(
    [
        ("low", np.float64),  # it holds the ys above this
        ("high", np.float64),  # and up to this
        ("start", np.int32),  # its first pixel in a row
        ("stop", np.int32),  # one past its last
        ("node", np.int32),  # in the forest
        ("tree", np.int32),
    ]
)


class RectangleGrid:
    """Votes along ascending `xs`, with the features off the two numeric axes fixed by `at`.

    `votes` and `columns` are as for `Forest.add_votes`.
    """

    def __init__(
        self,
        forest: Forest,
        votes: Array,
        columns: Array,
        at: Array,
        features: tuple[int, int],
        xs: Array,
    ) -> None:
        leaves = np.empty(len(forest.nodes) // 2 + len(forest), _RECTANGLE)
        pending = np.empty(np.diff(forest.roots).max(initial=0) // 2 + 1, _RECTANGLE)
        arrays = (forest.nodes, forest.roots, forest.category_sets, at, np.ascontiguousarray(xs))
        nodes, roots, sets, at, xs = map(read_only, arrays)
        n_leaves = _list_leaves(nodes, roots, sets, at, xs, *features, pending, leaves)
        self._leaves = leaves[:n_leaves]
        self._votes, self._columns = read_only(np.ascontiguousarray(votes)), read_only(columns)
        self._width = len(xs)

    def sums(self, ys: Array, base: Array) -> Array:
        """[score column, pixel]: `base` plus the votes, along the rows at ascending `ys`."""
        sums = np.empty((len(base), len(ys), self._width), self._votes.dtype)
        sums[:] = base[:, None, None]
        _add_leaves(self._leaves, self._votes, self._columns, read_only(ys), sums)
        return sums.reshape(len(base), -1)


@kernel()
def _list_leaves(
    nodes: Array,
    roots: Array,
    sets: Array,
    at: Array,
    xs: Array,
    x_feature: int,
    y_feature: int,
    pending: Array,
    leaves: Array,
) -> int:
    """List the leaves that the grid's plane passes through, tree by tree, and count them."""
    n_leaves = 0
    for tree in range(len(roots) - 1):
        root, n_pending = roots[tree], 1
        _set(pending[0], -math.inf, math.inf, 0, len(xs), root)
        while n_pending:
            n_pending -= 1
            part = pending[n_pending]
            low, high, start, stop, node = part.low, part.high, part.start, part.stop, part.node
            while nodes[node].child and low < high and start < stop:
                split = nodes[node]
                node = root + split.child
                # The right side waits for its turn, and the left goes on.
                if split.feature == x_feature:
                    cut = _count_up_to(xs, split.threshold, start, stop)
                    _set(pending[n_pending], low, high, cut, stop, node + 1)
                    n_pending, stop = n_pending + 1, cut
                elif split.feature == y_feature:
                    above = greater(low, split.threshold)
                    _set(pending[n_pending], above, high, start, stop, node + 1)
                    n_pending, high = n_pending + 1, lesser(high, split.threshold)
                else:
                    node += goes_right(split, at[split.feature], sets)
            if low < high and start < stop:
                _set(leaves[n_leaves], low, high, start, stop, node)
                leaves[n_leaves].tree = tree
                n_leaves += 1
    return n_leaves


@kernel()
def _add_leaves(leaves: Array, votes: Array, columns: Array, ys: Array, sums: Array) -> None:
    wide_vectors()
    for index in range(len(leaves)):
        leaf = leaves[index]
        if (leaf.low >= ys[len(ys) - 1]) | (leaf.high < ys[0]):
            continue
        first = _count_up_to(ys, leaf.low, 0, len(ys))
        stop = _count_up_to(ys, leaf.high, first, len(ys))
        for column in range(votes.shape[1]):
            vote, plane = votes[leaf.node, column], sums[columns[leaf.tree] + column]
            for row in range(first, stop if vote else first):
                line = plane[row, leaf.start : leaf.stop]
                for pixel in range(len(line)):
                    line[pixel] += vote


@inline()
def _set(rectangle: Any, low: float, high: float, start: int, stop: int, node: int) -> None:
    rectangle.low, rectangle.high, rectangle.node = low, high, node
    rectangle.start, rectangle.stop = start, stop


@inline()
def _count_up_to(ascending: Array, limit: float, low: int, high: int) -> int:
    """How many values are at most `limit`, if that is known to be from `low` to `high`."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] <= limit else (low, middle)
    return low
