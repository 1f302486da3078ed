"""Finished trees as flat arrays, and the sum of their votes over a table.

Rows are taken in blocks, with the features that the trees use transposed into cache, and sent
through each tree by `descent` or `ranks`. Trees are added in order, so a row's score does not
depend on the block or the thread.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._runtime import Array, inline, kernel, lesser, read_only, run_ranges, wide_vectors
from . import ranks
from .descent import Room, Trees, new_queue, new_room, vote_block

_BLOCK = ranks.HEIGHT
_BLOCK_CELLS = 2**17


@dataclass(frozen=True, eq=False)
class Forest:
    """Tree t is `nodes[roots[t]:roots[t + 1]]`, and counts its children from its own root."""

    nodes: Array  # of growth.NODE
    roots: Array
    category_sets: Array

    def __len__(self) -> int:
        return len(self.roots) - 1

    def trees(self, start: int, stop: int) -> Forest:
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
        n_rows = X.shape[0]
        arrays = (self.nodes, self.roots, self.category_sets, slots, features, votes, columns)
        trees = Trees(*map(read_only, arrays))
        ranking = self._ranking if n_rows > 24 + most_nodes // 10 else None
        height = max(16, _BLOCK_CELLS // (len(features) + 1) // 16 * 16)
        height = min(max(n_rows, 1), _BLOCK if ranking else height, _BLOCK)
        sums = scores.ravel() if scores.shape[1] == 1 else scores
        vote: Callable[..., int]
        table: tuple[Any, ...]
        if isinstance(X, np.ndarray):
            cells = read_only(X.ravel() if X.flags.c_contiguous else np.empty(0, X.dtype))
            vote, table = _vote_dense, (read_only(X), cells, check, allow_nan)
        else:
            slot_of = np.full(X.shape[1], -1, np.int32)
            slot_of[features] = np.arange(len(features))
            vote, table = _vote_sparse, (*map(read_only, (X.data, X.indices, X.indptr)), slot_of)

        def vote_rows(start: int, stop: int) -> None:
            is_descended = most_nodes > 3 and not ranking
            queue = new_queue(height) if is_descended else None
            ranked = ranks.prepare_ranks(ranking) if ranking else None
            room = new_room(len(features), height)
            infinite = vote(start, stop, trees, room, queue, ranked, sums, *table)
            if infinite >= 0:
                raise ValueError(
                    f"X contains {'' if allow_nan else 'NaN or '}infinity in column {infinite}"
                )

        per_row = len(self) * (math.log2(most_nodes) ** 2 / 16 + (scores.shape[1] > 1))
        run_ranges(
            vote_rows, n_rows, cost=n_rows * (per_row + len(features)) / 2 + check * X.size / 4
        )

    def thresholds(self, feature: int) -> Array:
        """The distinct thresholds on one feature, ascending."""
        nodes = self.nodes
        return np.unique(nodes["threshold"][(nodes["feature"] == feature) & (nodes["child"] > 0)])

    @cached_property
    def _layout(self) -> tuple[Array, Array, int]:
        features, slots = np.unique(self.nodes["feature"], return_inverse=True)
        return features, slots.astype(np.uint32), int(np.diff(self.roots).max(initial=1))

    @cached_property
    def _ranking(self) -> ranks.Ranking | None:
        features, slots, _ = self._layout
        if not ranks.is_worth_ranking(self.nodes, self.roots, len(features)):
            return None
        return ranks.rank_forest(self.nodes, self.roots, slots)


@kernel()
def _vote_dense(
    first: int,
    stop: int,
    trees: Trees,
    room: Room,
    queue: Array | None,
    ranked: ranks.Ranked | None,
    scores: Array,
    X: Array,
    cells: Array,
    check: bool,
    allow_nan: bool,
) -> int:
    """Returns a column that holds an infinity, or -1. `cells` is X flattened, if that is free."""
    wide_vectors()
    height = len(room.places)
    for start in range(first, stop, height):
        n_rows = lesser(height, stop - start)
        infinite = _find_bad_column(X, cells, start, n_rows, allow_nan) if check else -1
        if infinite >= 0:
            return infinite
        for slot in range(len(trees.features)):
            line, column = room.block[slot], X[start:, trees.features[slot]]
            for row in range(n_rows):
                line[row] = column[row]
            has_missing = False
            for row in range(n_rows):
                has_missing |= line[row] != line[row]
            room.has_missing[slot] = has_missing
        if ranked is None:
            vote_block(trees, room, queue, scores[start : start + n_rows])
        else:
            ranks.vote_by_ranks(trees, room, ranked, scores[start : start + n_rows])
    return -1


@inline()
def _find_bad_column(X: Array, cells: Array, start: int, n_rows: int, allow_nan: bool) -> int:
    wide_vectors()
    block, found = cells[start * X.shape[1] : (start + n_rows) * X.shape[1]], len(cells) == 0
    for i in range(len(block)):
        found |= _is_bad(block[i], allow_nan)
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
    trees: Trees,
    room: Room,
    queue: Array | None,
    ranked: ranks.Ranked | None,
    scores: Array,
    data: Array,
    indices: Array,
    indptr: Array,
    slot_of: Array,
) -> int:
    wide_vectors()
    height = len(room.places)
    for start in range(first, stop, height):
        n_rows = lesser(height, stop - start)
        for erasing in (False, True):  # erasing by entries is cheaper than clearing the block
            for row in range(n_rows):
                for entry in range(indptr[start + row], indptr[start + row + 1]):
                    slot, value = slot_of[indices[entry]], np.float64(data[entry])
                    if abs(value) == math.inf:
                        return indices[entry]
                    if slot >= 0:
                        room.has_missing[slot] |= value != value
                        room.block[slot, row] = 0.0 if erasing else room.block[slot, row] + value
            if erasing:
                continue
            if ranked is None:
                vote_block(trees, room, queue, scores[start : start + n_rows])
            else:
                ranks.vote_by_ranks(trees, room, ranked, scores[start : start + n_rows])
    return -1
