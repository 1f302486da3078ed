"""The compiled kernel that sums a forest's votes.

Rows are taken in blocks, with the features that the trees use transposed into cache, and sent
through each tree by `_vote_stumps`, `descent` or `ranks`. Trees are added in order, so a row's
score does not depend on the block or the thread.

Numba leaves out the branches of an argument that is None, so each method compiles apart. It also
optimises an inline function once more in each caller. The path of default stumps therefore stands
in the kernel itself, or one level below it.
"""

import math

import numpy as np

from ..._runtime import Array, inline, kernel, lesser, wide_vectors
from .descent import Descent, Scratch, Trees, add_vote, vote_block
from .ranks import Ranked, vote_by_ranks
from .reading import Cells, Entries


@kernel()
def vote_rows(
    first: int,
    stop: int,
    cells: Cells,
    entries: Entries | None,
    trees: Trees,
    scratch: Scratch,
    descent: Descent | None,
    ranked: Ranked | None,
    scores: Array,
    allow_nan: bool,
) -> int:
    """Returns the first row of a block that holds a value which is not allowed, or -1.

    `entries` is None for a dense table and stumps without categories. `descent` is None unless
    deeper trees are descended, and `ranked` unless they go by ranks.
    """
    wide_vectors()
    height, step = len(scratch.places), cells.row_step
    for start in range(first, stop, height):
        n_rows = lesser(height, stop - start)
        # The block's cells lie in one run, or in one for each column.
        n_runs, run = (cells.n_columns, n_rows) if step == 1 else (1, n_rows * cells.n_columns)
        is_bad = False
        for index in range(n_runs):
            at = start * step + index * cells.column_step
            doubles, singles = cells.doubles[at : at + run], cells.singles[at : at + run]
            for i in range(len(doubles)):
                double = doubles[i]
                is_bad |= (abs(double) == math.inf) | ((double != double) & (not allow_nan))
            for i in range(len(singles)):
                single = singles[i]
                is_bad |= (abs(single) == math.inf) | ((single != single) & (not allow_nan))
        for slot in range(len(cells.features) if step else 0):
            line, at = scratch.block[slot], start * step + cells.features[slot] * cells.column_step
            doubles, singles = cells.doubles[at:], cells.singles[at:]
            if len(doubles) and step == 1:
                for row in range(n_rows):
                    line[row] = doubles[row]
            elif len(doubles):
                for row in range(n_rows):
                    line[row] = doubles[np.uint64(row * step)]
            elif step == 1:
                for row in range(n_rows):
                    line[row] = singles[row]
            else:
                for row in range(n_rows):
                    line[row] = singles[np.uint64(row * step)]
            if entries is not None:
                has_missing = False
                for row in range(n_rows):
                    has_missing |= line[row] != line[row]
                scratch.has_missing[slot] = has_missing
        if entries is not None and not step:
            is_bad = _scatter(cells, entries, start, n_rows, scratch)
        if is_bad:
            return start
        sums = scores[start : start + n_rows]
        if entries is None:
            _vote_stumps(trees, scratch.block, sums)
        else:
            if ranked is None:
                vote_block(trees, scratch, descent, sums)
            else:
                vote_by_ranks(trees, scratch, ranked, sums)
            if not step:
                _erase(entries, start, n_rows, scratch.block)
    return -1


@inline()
def _vote_stumps(trees: Trees, block: Array, scores: Array) -> None:
    """Add the votes of stumps without categories."""
    wide_vectors()
    votes = trees.votes
    for tree in range(len(trees.columns)):
        root = trees.roots[tree]
        split, x = trees.nodes[root], block[trees.slots[root]]
        threshold, missing_left = split.threshold, split.missing_left != 0
        left, right = np.uint64(root + split.child), np.uint64(trees.roots[tree + 1] - 1)
        if scores.ndim == 1:
            a, b = votes[left, 0], votes[right, 0]
            if missing_left:
                for row in range(len(scores)):
                    scores[row] += b if x[row] > threshold else a
            else:
                for row in range(len(scores)):
                    scores[row] += a if x[row] <= threshold else b
        else:
            column = trees.columns[tree]
            for row in range(len(scores)):
                is_left = (x[row] <= threshold) | ((x[row] != x[row]) & missing_left)
                add_vote(votes, left if is_left else right, scores, row, column)


@inline()
def _scatter(cells: Cells, entries: Entries, start: int, n_rows: int, scratch: Scratch) -> bool:
    """Add a CSR matrix's rows to a block of zeros. Returns whether they hold an infinity.

    Duplicates add up in their stored order and precision, as they do in `toarray`.
    """
    is_single = len(cells.singles) > 0
    for row in range(n_rows):
        for index in range(entries.starts[start + row], entries.starts[start + row + 1]):
            entry = np.uint64(index)
            slot = entries.slot_of[entries.columns[entry]]
            value = np.float64(cells.singles[entry]) if is_single else cells.doubles[entry]
            if abs(value) == math.inf:
                return True
            if slot >= 0:
                total = scratch.block[slot, row] + value
                total = np.float64(np.float32(total)) if is_single else total
                if abs(total) == math.inf:
                    return True
                scratch.has_missing[slot] |= value != value
                scratch.block[slot, row] = total
    return False


@inline()
def _erase(entries: Entries, start: int, n_rows: int, block: Array) -> None:
    """Undo `_scatter`, which is cheaper than clearing the block."""
    for row in range(n_rows):
        for entry in range(entries.starts[start + row], entries.starts[start + row + 1]):
            slot = entries.slot_of[entries.columns[np.uint64(entry)]]
            if slot >= 0:
                block[slot, row] = 0.0
