"""Finished trees as flat arrays, and the sum of their votes over a table.

Rows are taken in blocks, with the features that the trees use transposed into cache. Small trees
are then evaluated whole, from the leaves up, with one vector select per node and no branches.
Larger trees walk all rows of the block down one level at a time. Both add the trees in order,
so a row's score does not depend on the path, the block or the thread.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._runtime import Array, inline, kernel, read_only, run_ranges, wide_vectors
from .categories import goes_left

_BLOCK = 256
_BLOCK_CELLS = 2**16
_SMALL_TREE = 63  # nodes, times the classes that they vote for


class _Trees(NamedTuple):
    nodes: Array
    roots: Array
    category_sets: Array
    slots: Array  # [node]: where its feature is in the block
    features: Array  # [slot]
    votes: Array
    columns: Array
    is_small: bool


class _Room(NamedTuple):
    block: Array  # [slot, row]
    sums: Array  # [score column, row]
    partial: Array  # [node, row]: the vote that each row would get from that node down
    places: Array  # [row]: its current node


@dataclass(frozen=True, eq=False)
class Forest:
    """Tree t is `nodes[roots[t]:roots[t + 1]]`, and counts its children from its own root."""

    nodes: Array  # of growth.NODE
    roots: Array
    category_sets: Array

    def __len__(self) -> int:
        return len(self.roots) - 1

    def trees(self, start: int, stop: int) -> "Forest":
        roots = self.roots[start : stop + 1]
        return Forest(self.nodes[roots[0] : roots[-1]], roots - roots[0], self.category_sets)

    def add_votes(
        self,
        X: Any,
        votes: Array,
        columns: Array,
        scores: Array,
        check: bool = True,
        allow_nan: bool = True,
    ) -> None:
        """Add `votes[leaf]` of tree t to `scores[row]`, from column `columns[t]` on.

        `X` is an array of any real dtype and layout, or a CSR matrix.
        """
        features, slots, most_nodes = self._layout
        n_rows, width = X.shape[0], votes.shape[1]
        is_small = most_nodes <= 3 or most_nodes * min(width, most_nodes // 2) <= _SMALL_TREE
        arrays = (self.nodes, self.roots, self.category_sets, slots, features, votes, columns)
        trees = _Trees(*map(read_only, arrays), is_small)  # type: ignore[call-arg]
        height = min(
            max(n_rows, 1), _BLOCK, max(8, _BLOCK_CELLS // (len(features) + scores.shape[1]))
        )
        if isinstance(X, np.ndarray):
            vote, table = _vote_dense, (read_only(X), check, allow_nan)
        else:
            slot_of = np.full(X.shape[1], -1, np.int32)
            slot_of[features] = np.arange(len(features))
            vote, table = _vote_sparse, (*map(read_only, (X.data, X.indices, X.indptr)), slot_of)

        def vote_rows(start: int, stop: int) -> None:
            room = _Room(
                np.zeros((len(features), height)),
                np.empty((scores.shape[1], height)),
                np.empty((most_nodes * is_small, height)),
                np.empty(height, np.uint32),
            )
            infinite = vote(start, stop, trees, room, scores, *table)
            if infinite >= 0:
                raise ValueError(
                    f"X contains {'' if allow_nan else 'NaN or '}infinity in column {infinite}"
                )

        per_row = len(self.nodes) / 16 if is_small else len(self) * 2 * math.log2(most_nodes)
        run_ranges(vote_rows, n_rows, cost=n_rows * (per_row + len(features)) + X.size / 2)

    def thresholds(self, feature: int) -> Array:
        """The distinct thresholds on one feature, ascending."""
        nodes = self.nodes
        return np.unique(nodes["threshold"][(nodes["feature"] == feature) & (nodes["child"] > 0)])

    @cached_property
    def _layout(self) -> tuple[Array, Array, int]:
        features, slots = np.unique(self.nodes["feature"], return_inverse=True)
        return features, slots.astype(np.uint32), int(np.diff(self.roots).max(initial=1))


@kernel()
def _vote_dense(
    first: int,
    stop: int,
    trees: _Trees,
    room: _Room,
    scores: Array,
    X: Array,
    check: bool,
    allow_nan: bool,
) -> int:
    """Returns a column that holds an infinity, or -1."""
    wide_vectors()
    height = len(room.places)
    for start in range(first, stop, height):
        n_rows = min(height, stop - start)
        infinite = _find_bad_column(X, start, n_rows, allow_nan) if check else -1
        if infinite >= 0:
            return infinite
        for slot in range(len(trees.features)):
            line, column = room.block[slot], X[start:, trees.features[slot]]
            for row in range(n_rows):
                line[row] = column[row]
        _vote_block(trees, room, scores[start : start + n_rows])
    return -1


@inline()
def _find_bad_column(X: Array, start: int, n_rows: int, allow_nan: bool) -> int:
    found = X.strides[0] < X.strides[1]  # columns are contiguous, so go straight to them
    for row in range(start, start if found else start + n_rows):
        for column in range(X.shape[1]):
            found |= _is_bad(X[np.uint64(row), column], allow_nan)
    for column in range(X.shape[1] if found else 0):
        found = False
        for row in range(n_rows):
            found |= _is_bad(X[np.uint64(start + row), column], allow_nan)
        if found:
            return column
    return -1


@inline()
def _is_bad(value: float, allow_nan: bool) -> bool:
    return (abs(np.float64(value)) == math.inf) | ((value != value) & (not allow_nan))


@kernel()
def _vote_sparse(
    first: int,
    stop: int,
    trees: _Trees,
    room: _Room,
    scores: Array,
    data: Array,
    indices: Array,
    indptr: Array,
    slot_of: Array,
) -> int:
    wide_vectors()
    height = len(room.places)
    for start in range(first, stop, height):
        n_rows = min(height, stop - start)
        for erasing in (False, True):  # erasing by entries is cheaper than clearing the block
            for row in range(n_rows):
                for entry in range(indptr[start + row], indptr[start + row + 1]):
                    slot, value = slot_of[indices[entry]], np.float64(data[entry])
                    if abs(value) == math.inf:
                        return indices[entry]
                    if slot >= 0:
                        room.block[slot, row] = 0.0 if erasing else room.block[slot, row] + value
            if not erasing:
                _vote_block(trees, room, scores[start : start + n_rows])
    return -1


@inline()
def _vote_block(trees: _Trees, room: _Room, scores: Array) -> None:
    n_rows, n_columns = scores.shape
    if not trees.is_small:
        for tree in range(len(trees.columns)):
            _walk_down(trees, room, tree, scores)
        return
    for column in range(n_columns):
        for row in range(n_rows):
            room.sums[column, row] = scores[row, column]
    for tree in range(len(trees.columns)):
        for column in range(trees.votes.shape[1]):
            _select_up(trees, room, tree, column, n_rows)
    for column in range(n_columns):
        for row in range(n_rows):
            scores[row, column] = room.sums[column, row]


@inline()
def _select_up(trees: _Trees, room: _Room, tree: int, column: int, n_rows: int) -> None:
    root, stop = trees.roots[tree], trees.roots[tree + 1]
    nodes, votes = trees.nodes[root:stop], trees.votes[root:stop, column]
    sums, silent = room.sums[trees.columns[tree] + column], True
    for node in range(len(nodes)):
        silent &= nodes[node].child != 0 or votes[node] == 0
    for node in range(-1 if silent else len(nodes) - 1, -1, -1):
        split, x, out = nodes[node], room.block[trees.slots[root + node]], room.partial[node]
        left, threshold, missing_left = split.child, split.threshold, split.missing_left == 1
        if left == 0:
            if node == 0 or nodes[((node - 1) ^ 1) + 1].child:  # two leaves need no arrays
                vote = votes[node]
                for row in range(n_rows):
                    out[row] = vote
            if node:
                continue
        elif split.category_set >= 0:
            for row in range(n_rows):
                child = (
                    left
                    + 1
                    - goes_left(trees.category_sets, split.category_set, x[row], missing_left)
                )
                out[row] = room.partial[child, row] if nodes[child].child else votes[child]
        elif nodes[left].child or nodes[left + 1].child:
            lefts, rights = room.partial[left], room.partial[left + 1]
            for row in range(n_rows):
                a, b = lefts[row], rights[row]
                out[row] = a if _is_left(x[row], threshold, missing_left) else b
        else:
            a, b = votes[left], votes[left + 1]
            if node == 0:  # a stump adds its vote in the same pass
                for row in range(n_rows):
                    sums[row] += a if _is_left(x[row], threshold, missing_left) else b
                return
            for row in range(n_rows):
                out[row] = a if _is_left(x[row], threshold, missing_left) else b
        for row in range(0 if node else n_rows):
            sums[row] += out[row]


@inline()
def _is_left(value: float, threshold: float, missing_left: bool) -> bool:
    return (value <= threshold) | (missing_left & (value != value))


@inline()
def _walk_down(trees: _Trees, room: _Room, tree: int, scores: Array) -> None:
    root, places = trees.roots[tree], room.places
    nodes, slots, votes = trees.nodes[root:], trees.slots[root:], trees.votes[root:]
    for row in range(len(scores)):
        places[row] = 0
    moving = True
    while moving:
        moving = False
        for row in range(len(scores)):
            place = places[row]
            split, value = nodes[place], room.block[slots[place], row]
            if split.category_set >= 0:
                left = goes_left(
                    trees.category_sets, split.category_set, value, split.missing_left == 1
                )
            else:
                left = _is_left(value, split.threshold, split.missing_left == 1)
            places[row] = max(place, split.child + 1 - left)  # in a leaf, every value goes left
            moving |= split.child != 0
    for row in range(len(scores)):
        line, leaf_votes = scores[row, trees.columns[tree] :], votes[places[row]]
        for column in range(len(leaf_votes)):
            line[column] += leaf_votes[column]
