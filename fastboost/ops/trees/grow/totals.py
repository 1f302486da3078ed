"""The sums over the rows of the newest nodes, from which their search starts."""

import numpy as np

from ..._runtime import Array, Bundle, greater, kernel, lesser, spliced, wide_vectors
from .growth import Growth, target_scale
from .problem import Problem
from .segments import Segments

LARGEST_TARGET = 1e290
_BEYOND = 1e300  # added to a target, it takes the row out of a running minimum


class Gathered(Bundle):
    """One task's scratch, for what the rows of a segment hold, side by side."""

    weights: Array
    labels: Array
    targets: Array
    zeros: Array  # of the dtype of `node_of_row`


def new_gathered(growth: Growth, problem: Problem, n_rows: int) -> Gathered:
    return Gathered(
        weights=np.empty(n_rows),
        labels=np.empty(n_rows * (not problem.is_regression), problem.labels.dtype),
        targets=np.empty(n_rows * problem.is_regression),
        zeros=np.zeros(n_rows, growth.node_of_row.dtype),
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
        for node in range(growth.level[0].first, growth.level[0].stop):
            _sum_segment(growth, problem, segments, scratch, chunk, node)


@spliced
def _sum_segment(
    growth: Growth, problem: Problem, segments: Segments, scratch: Gathered, chunk: int, node: int
) -> None:
    """Fill a segment's totals, its count of rows and its range of targets."""
    wide_vectors()
    segment, totals = segments.of[chunk, node], growth.chunk_totals[chunk, node]
    if node < 3:  # so near the root, a masked pass over the whole chunk beats a gathering one
        start, stop = segments.chunk_starts[chunk], segments.chunk_starts[chunk + 1]
        weights, labels = problem.weights[start:stop], problem.labels[start:]
        targets, places = problem.targets[start:], growth.node_of_row[start:]
    else:
        rows = segments.rows[segment.start : segment.stop]
        _gather(problem, rows, scratch)
        weights, labels = scratch.weights[: len(rows)], scratch.labels
        targets, places = scratch.targets, scratch.zeros
    this, count, first, second = places.dtype.type(node * (node < 3)), 0, 0.0, 0.0
    if problem.is_regression:
        low, high = _BEYOND, -_BEYOND
        for i in range(len(weights)):
            is_inside = (places[i] == this) & (weights[i] > 0)
            shift = 0.0 if is_inside else _BEYOND  # a select would keep the loop scalar
            low, high = lesser(low, targets[i] + shift), greater(high, targets[i] - shift)
            count += is_inside
        segment.low, segment.high = low, high
        scale = target_scale(segment)
        for i in range(len(weights) if count else 0):
            weight, share = weights[i], (targets[i] - low) * scale
            is_inside = (places[i] == this) & (weight > 0)
            first += weight if is_inside else 0.0
            second += weight * share if is_inside else 0.0
        totals[0], totals[1] = first, second  # `merge_totals` takes the second out of the first
    elif problem.n_classes == 2:
        for i in range(len(weights)):
            weight, is_inside, is_second = weights[i], places[i] == this, labels[i] != 0
            first += weight if is_inside & ~is_second else 0.0
            second += weight if is_inside & is_second else 0.0
            count += is_inside & (weight > 0)
        totals[0], totals[1] = first, second
    else:
        for label in range(problem.n_classes):
            totals[label] = 0.0
        for i in range(len(weights)):
            weight = weights[i] * (places[i] == this)
            totals[labels[i]] += weight
            count += weight > 0
    segment.n_rows = count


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
    """Fill the totals, count, range and mean of the newest nodes from their segments'."""
    states, totals, n_chunks = growth.states, growth.totals, len(segments.of)
    nodes = range(growth.level[0].first, growth.level[0].stop)
    for node in nodes:
        states[node].n_rows, states[node].low, states[node].high = 0, _BEYOND, -_BEYOND
    for chunk in range(n_chunks):
        for node in nodes:
            state, segment = states[node], segments.of[chunk, node]
            state.n_rows += segment.n_rows
            if problem.is_regression and segment.n_rows:
                state.low, state.high = (
                    lesser(state.low, segment.low),
                    greater(state.high, segment.high),
                )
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
                growth.means[node] = state.low + (state.high - state.low) * (
                    totals[node, 1] / weight
                )
            totals[node, 0] -= totals[node, 1]
