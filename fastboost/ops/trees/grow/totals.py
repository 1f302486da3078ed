"""The sums over the rows of the newest nodes, from which their search starts."""

from ..._runtime import greater, inline, kernel, lesser, wide_vectors
from ...reweighting import tally_leaves
from .growth import Growth
from .problem import Problem

LARGEST_TARGET = 1e290
_BEYOND = 1e300  # added to a target, it takes the row out of a running minimum
_BLOCK = 1024


@kernel("reassoc")
def sum_classes(growth: Growth, problem: Problem) -> None:
    """Fill the totals of the newest nodes."""
    wide_vectors()
    first, stop = growth.level[0].first, growth.level[0].stop
    leaves, labels, weights = growth.node_of_row, problem.labels, problem.weights
    tally_leaves(leaves, labels, weights, growth.totals, first, stop, problem.n_classes)


@kernel()
def count_rows(growth: Growth, few_nodes: int, problem: Problem) -> None:
    """Fill the counting channel of the newest nodes."""
    wide_vectors()
    first, stop, weights = growth.level[0].first, growth.level[0].stop, problem.weights
    counts, node_of_row = growth.totals[:, problem.n_classes], growth.node_of_row
    for node in range(first, stop):
        counts[node] = 0.0
    if stop - first > few_nodes:
        for row in range(len(weights)):
            counts[node_of_row[row]] += (node_of_row[row] >= first) & (weights[row] > 0)
        return
    for start in range(0, len(weights), _BLOCK):
        block, places = weights[start : start + _BLOCK], node_of_row[start:]
        for node in range(first, stop):
            this, count = places.dtype.type(node), 0
            for row in range(len(block)):
                count += (places[row] == this) & (block[row] > 0)
            counts[node] += count


@kernel("reassoc", "nnan", "nsz")
def sum_targets(growth: Growth, few_nodes: int, problem: Problem) -> None:
    """Fill the range, totals and mean of the newest nodes, and their rows' shares."""
    wide_vectors()
    first, stop = growth.level[0].first, growth.level[0].stop
    states, totals, means = growth.states, growth.totals, growth.means
    for node in range(first, stop):
        states[node].low, states[node].high = _BEYOND, -_BEYOND
        totals[node, 0] = totals[node, 1] = 0.0
    if stop - first > few_nodes:
        _sum_targets_by_row(growth, problem)
    else:
        _sum_targets_by_node(growth, problem)
    for node in range(first, stop):
        state, weight = states[node], totals[node, 0]
        means[node] = means[state.parent]
        if weight > 0:
            means[node] = state.low + (state.high - state.low) * (totals[node, 1] / weight)
        totals[node, 0] -= totals[node, 1]


@inline("reassoc", "nnan", "nsz")
def _sum_targets_by_node(growth: Growth, problem: Problem) -> None:
    wide_vectors()
    first, stop = growth.level[0].first, growth.level[0].stop
    targets = problem.targets
    for knows_ranges in range(2):
        for start in range(0, len(targets), _BLOCK):
            values, weights = targets[start : start + _BLOCK], problem.weights[start:]
            places, shares = growth.node_of_row[start:], growth.shares[start:]
            for node in range(first, stop):
                this, state = places.dtype.type(node), growth.states[node]
                low, high = state.low, state.high
                if not knows_ranges:
                    for row in range(len(values)):
                        value, inside = values[row], (places[row] == this) & (weights[row] > 0)
                        shift = 0.0 if inside else _BEYOND  # a select would keep the loop scalar
                        low, high = lesser(low, value + shift), greater(high, value - shift)
                    state.low, state.high = low, high
                elif low <= high:
                    scale, total, part = 1 / greater(high - low, 1e-300), 0.0, 0.0
                    for row in range(len(values)):
                        weight, old_share = weights[row], shares[row]
                        inside = (places[row] == this) & (weight > 0)
                        share = (values[row] - low) * scale
                        shares[row] = share if inside else old_share
                        total += weight if inside else 0.0
                        part += weight * share if inside else 0.0
                    growth.totals[node, 0] += total
                    growth.totals[node, 1] += part


@inline()
def _sum_targets_by_row(growth: Growth, problem: Problem) -> None:
    first, weights, node_of_row = growth.level[0].first, problem.weights, growth.node_of_row
    targets = problem.targets
    for row in range(len(weights)):
        if node_of_row[row] >= first and weights[row] > 0:
            state = growth.states[node_of_row[row]]
            state.low, state.high = (
                lesser(state.low, targets[row]),
                greater(state.high, targets[row]),
            )
    for row in range(len(weights)):
        if node_of_row[row] >= first and weights[row] > 0:
            state = growth.states[node_of_row[row]]
            share = (targets[row] - state.low) / greater(state.high - state.low, 1e-300)
            growth.shares[row] = share
            growth.totals[node_of_row[row], 0] += weights[row]
            growth.totals[node_of_row[row], 1] += weights[row] * share
