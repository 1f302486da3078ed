"""Sending a block of rows through many deep trees, with one byte for a value.

A value matters only by its *rank* among the forest's thresholds on its feature. A *line* holds the
ranks of a block of rows within 254 neighbouring thresholds, so one instruction compares 64 rows.
Every split is then applied to every row, which costs less than following each row's own path.

A row's place in a tree is a *label*. The root has label 0, a left child keeps its parent's, and the
right child of the k-th split gets k. Trees with more than 256 leaves take two bytes throughout.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..._runtime import Array, aligned_zeros, greater, inline, instruction, lesser, wide_vectors
from ..._runtime.instructions import broadcast
from ..nodes import trees_of_nodes
from .descent import Scratch, Trees, add_vote

HEIGHT = 512  # rows in a block


class Ranking(NamedTuple):
    """A forest without categorical splits, in terms of ranks and labels."""

    thresholds: Array  # each slot's, distinct and ascending
    first_threshold: Array  # [slot]: where its thresholds start
    first_line: Array  # [slot]: where its lines start
    first_split: Array  # [tree]: where its splits start
    lines: Array  # [split]: the line that it reads
    rules: Array  # [split]: its label, the greatest code that goes left, and 1 if missing does
    leaves: Array  # [first_split[tree] + tree + label]: the node


class Ranked(NamedTuple):
    """A ranking, with one thread's scratch for a block."""

    ranking: Ranking  # shared by all threads
    codes: Array  # [line, row]; the greatest code is a missing value
    labels: Array  # [row]: its place in the current tree
    ranks: Array  # [row]: its rank in the current slot


def rank_forest(nodes: Array, roots: Array, slots: Array) -> Ranking:
    """Restate trees that have splits, and no categorical ones, in ranks and labels."""
    dtype = np.uint8 if np.diff(roots).max() < 512 else np.uint16
    span, splits = np.iinfo(dtype).max - 1, np.flatnonzero(nodes["child"])
    values, value_of_split = np.unique(nodes["threshold"][splits], return_inverse=True)
    keys, key_of_split = np.unique(
        slots[splits].astype(np.int64) * len(values) + value_of_split, return_inverse=True
    )
    first_threshold = np.searchsorted(keys, np.arange(int(slots.max()) + 2) * len(values))
    first_line = np.append(0, np.cumsum(-(-np.diff(first_threshold) // span)))
    line, cut = np.divmod(key_of_split - first_threshold[slots[splits]], span)
    tree_of_node = trees_of_nodes(roots)
    first_split, labels = np.searchsorted(splits, roots), _label_nodes(splits, roots, tree_of_node)
    is_leaf, missing_left = nodes["child"] == 0, nodes["missing_left"][splits] == 1
    leaves = np.empty(is_leaf.sum(), np.uint32)
    leaves[(first_split[tree_of_node] + tree_of_node + labels)[is_leaf]] = np.flatnonzero(is_leaf)
    return Ranking(
        values[keys % len(values)],
        first_threshold,
        first_line,
        first_split,
        (first_line[slots[splits]] + line).astype(np.uint32),
        np.column_stack((labels[splits], cut + missing_left, missing_left)).astype(dtype),
        leaves,
    )


def _label_nodes(splits: Array, roots: Array, tree_of_node: Array) -> Array:
    owners = np.arange(roots[-1])  # whose label each node has
    places = owners - roots[tree_of_node]
    owners[places % 2 == 1] = splits
    while (places[owners] % 2).any():
        owners = owners[owners]
    return places[owners] // 2


def prepare_ranks(ranking: Ranking) -> Ranked:
    """Give a ranking one thread's scratch."""
    codes = aligned_zeros((ranking.first_line[-1] + 1, HEIGHT), ranking.rules.dtype)
    return Ranked(ranking, codes[1:], codes[0], np.zeros(HEIGHT, np.uint32))


@inline()
def vote_by_ranks(trees: Trees, scratch: Scratch, ranked: Ranked, scores: Array) -> None:
    """Add every tree's votes for a block of rows."""
    wide_vectors()
    ranking, labels = ranked.ranking, ranked.labels
    for slot in range(len(scratch.has_missing)):
        _encode(ranked, slot, scratch.block[slot, : len(scores)])
    for tree in range(len(trees.columns)):
        first, stop = ranking.first_split[tree], ranking.first_split[tree + 1]
        _apply_splits(labels, ranked.codes, ranking.lines[first:stop], ranking.rules[first:stop])
        leaves, column = ranking.leaves[first + tree :], trees.columns[tree]
        for row in range(len(scores)):
            add_vote(trees.votes, leaves[labels[row]], scores, row, column)


@inline()
def _encode(ranked: Ranked, slot: int, values: Array) -> None:
    wide_vectors()
    ranking, ranks = ranked.ranking, ranked.ranks
    first = ranking.first_threshold[slot]
    size = ranking.first_threshold[slot + 1] - first
    for row in range(len(values)):
        ranks[row] = 0
    while size:  # all rows take a binary search in step, so that none waits for its own loads
        stride = (size + 1) // 2
        probes = ranking.thresholds[first + stride - 1 :]
        for row in range(len(values)):
            ranks[row] += stride * (probes[ranks[row]] < values[row])
        size -= stride
    missing = np.iinfo(ranked.codes.dtype).max
    for line in range(ranking.first_line[slot], ranking.first_line[slot + 1]):
        codes, below = ranked.codes[line], (line - ranking.first_line[slot]) * (missing - 1)
        for row in range(len(values)):
            code = lesser(greater(np.int64(ranks[row]) - below, 0), missing - 1)
            codes[row] = code if values[row] == values[row] else missing


def _lower_splits(typing_context: Any, labels: Any, codes: Any, lines: Any, rules: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        labels, codes, lines, rules = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        code = labels.data.type.pointee
        vector, word = ir.VectorType(code, HEIGHT), lines.nitems.type

        def as_vector(array: Any, index: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())

        held, count = (cgutils.alloca_once_value(builder, vector(None)) for _ in range(2))
        with cgutils.for_range(builder, lines.nitems) as loop:
            rule = builder.gep(rules.data, [builder.mul(loop.index, word(3))])
            label, cut, shift = (
                broadcast(builder, builder.load(builder.gep(rule, [word(i)])), HEIGHT)
                for i in range(3)
            )
            line = builder.zext(builder.load(builder.gep(lines.data, [loop.index])), word)
            values = builder.load(as_vector(codes, builder.mul(line, word(HEIGHT))), align=1)
            before = builder.load(held)
            moves = builder.and_(
                builder.icmp_unsigned(">", builder.add(values, shift), cut),
                builder.icmp_unsigned("==", before, label),
            )
            right = builder.add(builder.load(count), broadcast(builder, code(1), HEIGHT))
            builder.store(right, count)
            builder.store(builder.select(moves, right, before), held)
        builder.store(builder.load(held), as_vector(labels, word(0)), align=1)
        return context.get_dummy_value()

    return types.void(labels, codes, lines, rules), generate


@instruction(_lower_splits)
def _apply_splits(labels: Array, codes: Array, lines: Array, rules: Array) -> None:
    """With all `HEIGHT` labels held in registers, which Numba would not do by itself.

    A shift of 1 wraps the code for a missing value round to 0.
    """
    labels[:] = 0
    for k, (line, (label, cut, shift)) in enumerate(zip(lines, rules, strict=True), 1):
        labels[(labels == label) & (codes[line] + shift > cut)] = k
