"""Sending a block of rows through trees, without branches.

Three levels of a tree are evaluated whole, as seven comparisons and selects in one vector pass.
A small tree takes a few such passes. A large one, or a block of very few rows, is walked instead,
one level at a time for all rows that have not reached a leaf.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ... import tuning
from ..._runtime import Array, aligned_zeros, greater, inline, wide_vectors
from ..nodes import goes_right, is_code

_WORD_BYTES = 8  # a longer set of categories is looked up row by row


class Trees(NamedTuple):
    """A forest and its votes, as compiled kernels read them."""

    nodes: Array  # all trees', end to end
    roots: Array  # [tree]: its first node
    category_sets: Array  # [set, byte]: a bit for each category that goes left
    slots: Array  # [node]: where its feature is in the block
    votes: Array  # [node, vote]
    columns: Array  # [tree]: the score column of its first vote


class Scratch(NamedTuple):
    """One thread's memory for a block of rows."""

    block: Array  # [slot, row]; its last seven lines are spare
    has_missing: Array  # [slot]: whether its line may hold NaN
    places: Array  # [row]: its current node, as a float so that it shares vectors with the values


class Descent(NamedTuple):
    """What trees deeper than stumps need. The limits are `tuning`'s, between passes and a walk."""

    queue: Array  # scratch for a block's rows and their places, or for a small tree's nodes
    n_lookups: Array  # [tree]: its sets of categories that are looked up row by row
    most_nodes: int  # a larger tree is walked
    most_lookups: int  # so is one with more such sets
    least_rows: int  # so is any for a block of fewer rows than this ...
    nodes_per_row: int  # ... plus one for every so many nodes


def new_scratch(n_slots: int, height: int) -> Scratch:
    """Zeroed scratch for blocks of this height."""
    lines = aligned_zeros((n_slots + 8, height))
    return Scratch(lines[1:], np.zeros(n_slots, bool), lines[0])


def new_descent(height: int, most_nodes: int, n_lookups: Array) -> Descent:
    """One thread's `Descent`, for trees of up to so many nodes."""
    most_nodes = min(most_nodes, tuning.SELECT_MOST_NODES)
    return Descent(
        np.empty(max(2 * height, most_nodes + 16), np.uint32),
        n_lookups,
        most_nodes,
        tuning.SELECT_MOST_LOOKUPS,
        tuning.SELECT_LEAST_ROWS,
        tuning.SELECT_NODES_PER_ROW,
    )


def count_lookups(nodes: Array, roots: Array, category_sets: Array) -> Array:
    """For each tree, how many of its sets of categories are looked up row by row."""
    if category_sets.shape[1] <= _WORD_BYTES:
        return np.zeros(len(roots) - 1, np.int64)
    return np.add.reduceat(nodes["category_set"] >= 0, roots[:-1], dtype=np.int64)


@inline()
def vote_block(trees: Trees, scratch: Scratch, descent: Descent | None, scores: Array) -> None:
    """Add every tree's votes. `descent` is None if all are stumps."""
    wide_vectors()
    n_rows, places = len(scores), scratch.places
    for tree in range(len(trees.columns)):
        root, size = trees.roots[tree], trees.roots[tree + 1] - trees.roots[tree]
        votes, column = trees.votes[root:], trees.columns[tree]
        if descent is not None and size > 3:
            if (
                size > descent.most_nodes
                or n_rows < descent.least_rows + size // descent.nodes_per_row
                or descent.n_lookups[tree] > descent.most_lookups
            ):
                _walk(trees, scratch, descent.queue, root, n_rows)
            elif _select(trees, scratch, descent.queue, root, scores):
                continue
            for row in range(n_rows):
                add_vote(votes, np.uint32(places[row]), scores, row, column)
            continue
        x, threshold = _operand(trees, scratch, root, 0, n_rows)
        left, right = np.uint32(trees.nodes[root].child), np.uint32(size - 1)
        if scores.ndim == 1:
            a, b = votes[left, 0], votes[right, 0]
            for row in range(n_rows):
                scores[row] += a if x[row] <= threshold else b
        else:
            for row in range(n_rows):
                add_vote(votes, left if x[row] <= threshold else right, scores, row, column)


@inline()
def add_vote(votes: Array, leaf: Any, scores: Array, row: int, column: int) -> None:
    """`scores` is [row, column], or [row] if there is only one column."""
    if scores.ndim == 1:
        scores[row] += votes[leaf, 0]
    elif votes.shape[1] == 1:
        scores[row, np.uint64(column)] += votes[leaf, 0]
    else:
        for offset in range(votes.shape[1]):
            scores[row, np.uint64(column + offset)] += votes[leaf, offset]


@inline()
def _operand(
    trees: Trees, scratch: Scratch, node: int, spare: int, n_rows: int
) -> tuple[Array, float]:
    """Values and a threshold such that `value <= threshold` is exactly the node's rule."""
    wide_vectors()
    split, slot = trees.nodes[node], trees.slots[node]
    values, recoded = scratch.block[slot], scratch.block[len(scratch.has_missing) + spare]
    if split.category_set >= 0:
        recode(trees.category_sets, split, values[:n_rows], recoded)
        return recoded, 0.0
    if split.missing_left and scratch.has_missing[slot]:
        for row in range(n_rows):
            recoded[row] = values[row] if values[row] == values[row] else -math.inf
        return recoded, split.threshold
    return values, split.threshold


@inline()
def recode(sets: Array, split: Any, codes: Array, sides: Array) -> None:
    """0 for the categories that go left, and otherwise 1."""
    wide_vectors()
    if sets.shape[1] > _WORD_BYTES:
        for row in range(len(codes)):
            sides[row] = goes_right(split, codes[row], sets)
        return
    bits, unknown = np.int64(0), 1.0 - (split.missing_left != 0)
    for byte in range(sets.shape[1]):
        bits |= np.int64(sets[split.category_set, byte]) << 8 * byte
    for row in range(len(codes)):  # a lookup in the bits of one number vectorises
        is_known = is_code(codes[row], sets)
        is_left = bits >> np.int64(codes[row] if is_known else 0.0) & 1
        sides[row] = (0.0 if is_left else 1.0) if is_known else unknown


@inline()
def _select(trees: Trees, scratch: Scratch, queue: Array, root: int, scores: Array) -> bool:
    """Find each row's leaf. Returns True if instead the votes could be added directly."""
    wide_vectors()
    nodes, n_rows, places = trees.nodes[root:], len(scores), scratch.places
    heap, tops = queue[:16], queue[16:]  # three levels in heap order; the nodes that start a pass
    tops[0], n_done, n_tops = 0, 0, 1
    while n_done < n_tops:
        top = heap[1] = tops[n_done]
        n_done += 1
        for i in range(1, 8):  # a leaf stands in for its own children
            child = nodes[heap[i]].child
            heap[2 * i], heap[2 * i + 1] = (child, child + 1) if child else (heap[i], heap[i])
        for i in range(8, 16):
            tops[n_tops] = heap[i]
            n_tops += nodes[heap[i]].child != 0
        adds = n_tops == 1 and scores.ndim == 1
        x1, t1 = _operand(trees, scratch, root + heap[1], 0, n_rows)
        x2, t2 = _operand(trees, scratch, root + heap[2], 1, n_rows)
        x3, t3 = _operand(trees, scratch, root + heap[3], 2, n_rows)
        x4, t4 = _operand(trees, scratch, root + heap[4], 3, n_rows)
        x5, t5 = _operand(trees, scratch, root + heap[5], 4, n_rows)
        x6, t6 = _operand(trees, scratch, root + heap[6], 5, n_rows)
        x7, t7 = _operand(trees, scratch, root + heap[7], 6, n_rows)
        a, b = _exits(trees, root, heap, 8, adds)
        c, d = _exits(trees, root, heap, 10, adds)
        e, f = _exits(trees, root, heap, 12, adds)
        g, h = _exits(trees, root, heap, 14, adds)
        out, here = places, float(top)
        if scores.ndim == 1 and adds:
            out = scores
        for row in range(n_rows):
            ab, cd = a if x4[row] <= t4 else b, c if x5[row] <= t5 else d
            ef, gh = e if x6[row] <= t6 else f, g if x7[row] <= t7 else h
            left, right = ab if x2[row] <= t2 else cd, ef if x3[row] <= t3 else gh
            found, before = left if x1[row] <= t1 else right, out[row]
            out[row] = (
                before + found if adds else found if (before == here) | (top == 0) else before
            )
    return adds


@inline()
def _exits(trees: Trees, root: int, heap: Array, i: int, as_votes: bool) -> tuple[float, float]:
    if as_votes:
        return trees.votes[root + heap[i], 0], trees.votes[root + heap[i + 1], 0]
    return float(heap[i]), float(heap[i + 1])


@inline()
def _walk(trees: Trees, scratch: Scratch, queue: Array, root: int, n_rows: int) -> None:
    nodes, slots, sets = trees.nodes[root:], trees.slots[root:], trees.category_sets
    rows, places = queue[:n_rows], queue[n_rows:]
    for i in range(n_rows):
        rows[i], places[i] = i, 0
    while n_rows:
        n_done = 0
        for i in range(n_rows):
            place = places[i]
            split, value = nodes[place], scratch.block[slots[place], rows[i]]
            places[i] = place = greater(
                place, np.uint32(split.child + goes_right(split, value, sets))
            )
            n_done += nodes[place].child == 0
        if 4 * n_done < n_rows:  # rows in leaves stay put, and are dropped once they are many
            continue
        n_moving = 0
        for i in range(n_rows):
            row, place = rows[i], places[i]
            scratch.places[row] = place
            rows[np.uint64(n_moving)], places[np.uint64(n_moving)] = row, place
            n_moving += nodes[place].child != 0
        n_rows = n_moving
