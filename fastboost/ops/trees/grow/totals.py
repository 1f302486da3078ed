"""The sums over the rows of the newest nodes, from which their search starts."""

from typing import Any

import numpy as np

from ... import tuning
from ..._runtime import Array, Bundle, greater, inline, kernel, lesser, spliced, wide_vectors
from .growth import Growth, target_scale, target_share
from .problem import Problem
from .segments import Segments

LARGEST_TARGET = 1e290
_BEYOND = 1e300  # added to a target, it takes the row out of a running minimum


class Gathered(Bundle):
    """One task's scratch, for what the rows of a segment hold, side by side."""

    weights: Array
    labels: Array
    targets: Array
    step: Array  # as many zeros as there may be rows, and then as many ones
    streamed_from: float  # `tuning.STREAMED_FROM_SHARE`


def new_gathered(growth: Growth, problem: Problem, n_rows: int) -> Gathered:
    return Gathered(
        weights=np.empty(n_rows),
        labels=np.empty(n_rows * (not problem.is_regression), problem.labels.dtype),
        targets=np.empty(n_rows * problem.is_regression),
        step=np.repeat(np.arange(2, dtype=growth.node_of_row.dtype), n_rows),
        streamed_from=tuning.STREAMED_FROM_SHARE,
    )


@kernel("reassoc", "nnan", "nsz")
def sum_segments(
    growth: Growth, segments: Segments, first: int, stop: int, scratch: Gathered, problem: Problem
) -> None:
    """Sum the newest nodes in the chunks from `first` to `stop`. A new root gets every row."""
    wide_vectors()
    for chunk in range(first, stop):
        places = growth.node_of_row[segments.chunk_starts[chunk] : segments.chunk_starts[chunk + 1]]
        for i in range(0 if growth.level[0].first else len(places)):
            places[i] = 0
        for left in range(growth.level[0].first, growth.level[0].stop, 2):
            _sum_siblings(growth, problem, segments, scratch, chunk, left)


@spliced
def _sum_siblings(
    growth: Growth, problem: Problem, segments: Segments, scratch: Gathered, chunk: int, left: int
) -> None:
    """Fill two segments' totals, counts and ranges of targets. The root's sibling is empty."""
    pair, totals = segments.of[chunk, left : left + 2], growth.chunk_totals[chunk, left : left + 2]
    start, stop = segments.chunk_starts[chunk], segments.chunk_starts[chunk + 1]
    rows, as_place = segments.rows[pair[0].start : pair[1].stop], growth.node_of_row.dtype.type
    is_large = problem.n_classes == 2 and len(rows) >= scratch.streamed_from * (stop - start)
    if left <= 1 or is_large:  # a vector pass over the whole chunk beats gathering their rows
        weights, labels = problem.weights[start:stop], problem.labels[start:]
        targets, places = problem.targets[start:], growth.node_of_row[start:]
        on_left, on_right = as_place(left), as_place(left + 1)
    else:
        _gather(problem, rows, scratch)
        weights, labels, targets = scratch.weights[: len(rows)], scratch.labels, scratch.targets
        places = scratch.step[len(scratch.weights) - (pair[0].stop - pair[0].start) :]
        on_left, on_right = as_place(0), as_place(1)
    if problem.is_regression:
        _find_ranges(weights, targets, places, on_left, on_right, pair)
    lows, scales = (pair[0].low, pair[1].low), (target_scale(pair[0]), target_scale(pair[1]))
    for label in range(problem.n_classes):
        totals[0, label] = totals[1, label] = 0.0
    n_left = n_right = 0
    a = b = c = d = 0.0  # two sums on the left, and the same on the right
    for i in range(len(weights)):
        weight, is_left, is_right = weights[i], places[i] == on_left, places[i] == on_right
        n_left, n_right = n_left + (is_left & (weight > 0)), n_right + (is_right & (weight > 0))
        if problem.is_regression:
            low, scale = lows[0] if is_left else lows[1], scales[0] if is_left else scales[1]
            first, second = weight, weight * target_share(targets[i], low, scale)
        elif problem.n_classes == 2:
            is_second = labels[i] != 0
            first, second = 0.0 if is_second else weight, weight if is_second else 0.0
        else:
            totals[np.uint64(is_right), labels[i]] += weight
            continue
        a, b = a + (first if is_left else 0.0), b + (second if is_left else 0.0)
        c, d = c + (first if is_right else 0.0), d + (second if is_right else 0.0)
    if problem.n_classes == 2:
        totals[0, 0], totals[0, 1], totals[1, 0], totals[1, 1] = a, b, c, d
    pair[0].n_rows, pair[1].n_rows = n_left, n_right


@inline("reassoc", "nnan", "nsz")
def _find_ranges(
    weights: Array, targets: Array, places: Array, on_left: Any, on_right: Any, pair: Array
) -> None:
    wide_vectors()
    left_low = right_low = _BEYOND
    left_high = right_high = -_BEYOND
    for i in range(len(weights)):
        target, has_weight = targets[i], weights[i] > 0
        # A select in place of these shifts would keep the loop scalar.
        left = 0.0 if has_weight & (places[i] == on_left) else _BEYOND
        right = 0.0 if has_weight & (places[i] == on_right) else _BEYOND
        left_low = lesser(left_low, target + left)
        left_high = greater(left_high, target - left)
        right_low = lesser(right_low, target + right)
        right_high = greater(right_high, target - right)
    pair[0].low, pair[0].high = left_low, left_high
    pair[1].low, pair[1].high = right_low, right_high


@spliced
def _gather(problem: Problem, rows: Array, scratch: Gathered) -> None:
    for i in range(len(rows)):
        scratch.weights[i] = problem.weights[rows[i]]
        if problem.is_regression:
            scratch.targets[i] = problem.targets[rows[i]]
        else:
            scratch.labels[i] = problem.labels[rows[i]]


@kernel()
def merge_totals(growth: Growth, segments: Segments, problem: Problem) -> None:
    """Fill the totals, count, range and mean of the newest nodes from their segments'.

    A regression's segment comes with its whole weight in place of the first class's.
    """
    states, totals, n_chunks = growth.states, growth.totals, len(segments.of)
    nodes = range(growth.level[0].first, growth.level[0].stop)
    for node in nodes:
        states[node].n_rows, states[node].low, states[node].high = 0, _BEYOND, -_BEYOND
    for chunk in range(n_chunks):
        for node in nodes:
            state, segment = states[node], segments.of[chunk, node]
            state.n_rows += segment.n_rows
            if problem.is_regression and segment.n_rows:
                state.low = lesser(state.low, segment.low)
                state.high = greater(state.high, segment.high)
    for chunk in range(n_chunks):
        for node in nodes:
            segment, own = segments.of[chunk, node], growth.chunk_totals[chunk, node]
            if problem.is_regression and segment.n_rows:  # from its own range to the node's
                scale = target_scale(states[node])
                own[1] *= (segment.high - segment.low) * scale
                own[1] += own[0] * ((segment.low - states[node].low) * scale)
            for label in range(problem.n_classes if chunk else 0):
                totals[node, label] += own[label]
    for node in nodes:
        state, weight = states[node], totals[node, 0]
        if problem.min_leaf > 1:
            totals[node, problem.n_classes] = state.n_rows
        if problem.is_regression:
            growth.means[node] = growth.means[state.parent]
            if weight > 0:
                share = totals[node, 1] / weight
                growth.means[node] = state.low + (state.high - state.low) * share
            totals[node, 0] -= totals[node, 1]
