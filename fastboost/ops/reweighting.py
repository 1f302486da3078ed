"""The two passes over the rows that every boosting round makes.

Any weak model sorts the rows into leaves; a plain classifier has one leaf per class. A round
needs the weight of each class in each leaf, and then scales each such cell by one factor.
"""

import math

import numpy as np

from ._runtime import Array, greater, kernel, lesser, run_ranges, wide_vectors

_FEW_LEAVES = 16  # up to here, a vector pass per pair of leaves beats one scattered pass
_BLOCK = 2048


@kernel("reassoc")
def tally(leaves: Array, labels: Array, weights: Array, totals: Array) -> None:
    """Fill `totals[leaf, class]` with the weight of those rows."""
    wide_vectors()
    n_leaves, n_classes = totals.shape
    for leaf in range(n_leaves):
        for label in range(n_classes):
            totals[leaf, label] = 0.0
    if n_classes > 2 or n_leaves > _FEW_LEAVES:
        for row in range(len(weights)):
            totals[leaves[row], labels[row]] += weights[row]
        return
    for start in range(0, len(weights), _BLOCK):
        block = slice(start, start + _BLOCK)
        block_leaves, block_labels, block_weights = leaves[block], labels[block], weights[block]
        for leaf in range(0, n_leaves, 2):
            one, other = leaves.dtype.type(leaf), leaves.dtype.type(leaf + 1)
            a = b = c = d = 0.0
            for row in range(len(block_weights)):
                weight = block_weights[row]
                place = block_leaves[row]
                second = block_labels[row] != 0
                first_weight = 0.0 if second else weight
                second_weight = weight if second else 0.0
                a += first_weight if place == one else 0.0
                b += second_weight if place == one else 0.0
                c += first_weight if place == other else 0.0
                d += second_weight if place == other else 0.0
            totals[leaf, 0] += a
            totals[leaf, 1] += b
            if leaf + 1 < n_leaves:
                totals[leaf + 1, 0] += c
                totals[leaf + 1, 1] += d


@kernel()
def misclassified(totals: Array, choices: Array) -> float:
    """The share of the weight in `totals` whose class is not its leaf's choice."""
    right = wrong = 0.0
    for leaf in range(len(totals)):
        for label in range(totals.shape[1]):
            if label == choices[leaf]:
                right += totals[leaf, label]
            else:
                wrong += totals[leaf, label]
    return wrong / (right + wrong)


@kernel()
def fill_class_votes(choices: Array, alpha: float, votes: Array) -> None:
    for leaf in range(len(choices)):
        if votes.shape[1] == 1:
            votes[leaf, 0] = alpha if choices[leaf] else -alpha
        else:
            votes[leaf, choices[leaf]] = alpha


@kernel()
def exponential_factors(votes: Array, totals: Array, factors: Array) -> float:
    """Fill `factors[leaf, class]` with exp(-2 * centred vote) / Z, and return Z.

    Two classes have one column of votes, the second class's lead over the first.
    """
    n_leaves, n_classes = totals.shape
    largest = -math.inf
    for leaf in range(n_leaves):
        mean = 0.0
        for column in range(votes.shape[1]):
            mean += votes[leaf, column] / n_classes
        for label in range(n_classes):
            if n_classes == 2:
                factors[leaf, label] = votes[leaf, 0] * (1 - 2 * label)
            else:
                factors[leaf, label] = -2 * (votes[leaf, label] - mean)
            if totals[leaf, label] > 0:
                largest = greater(largest, factors[leaf, label])
    before = after = 0.0
    for leaf in range(n_leaves):
        for label in range(n_classes):
            # Only an empty cell can exceed the largest; the cap keeps its zeros from being NaN.
            factors[leaf, label] = math.exp(lesser(factors[leaf, label] - largest, 0.0))
            before += totals[leaf, label]
            after += totals[leaf, label] * factors[leaf, label]
    for leaf in range(n_leaves):
        for label in range(n_classes):
            factors[leaf, label] /= greater(after, 1e-300)
    return after / before * math.exp(largest)


def rescale(weights: Array, leaves: Array, labels: Array, factors: Array) -> None:
    """Multiply each row's weight by `factors[leaf, class]`."""
    run_ranges(_rescale, len(weights), weights, leaves, labels, factors, cost=len(weights) / 2)


@kernel()
def _rescale(
    first: int, stop: int, weights: Array, leaves: Array, labels: Array, factors: Array
) -> None:
    wide_vectors()
    weights, leaves, labels = weights[first:stop], leaves[first:stop], labels[first:stop]
    if factors.shape[1] == 2 and len(factors) <= 3:
        # For a stump's three nodes, selects vectorise where a table lookup does not.
        middle, last = lesser(1, len(factors) - 1), len(factors) - 1
        a, b, c, d = factors[0, 0], factors[0, 1], factors[middle, 0], factors[middle, 1]
        e, f = factors[last, 0], factors[last, 1]
        for row in range(len(weights)):
            second, leaf = labels[row] != 0, leaves[row]
            ab, cd, ef = b if second else a, d if second else c, f if second else e
            weights[row] *= ab if leaf == 0 else cd if leaf == 1 else ef
    else:
        for row in range(len(weights)):
            weights[row] *= factors[leaves[row], labels[row]]


def add_leaf_votes(leaves: Array, votes: Array, column: int, scores: Array) -> None:
    """Add `votes[leaf]` to each row's scores, from one column on."""
    cost = len(leaves) * votes.shape[1] / 2
    run_ranges(_add_leaf_votes, len(leaves), leaves, votes, column, scores, cost=cost)


@kernel()
def _add_leaf_votes(
    first: int, stop: int, leaves: Array, votes: Array, column: int, scores: Array
) -> None:
    leaves, scores = leaves[first:stop], scores[first:stop]
    if votes.shape[1] == 1:
        for row in range(len(leaves)):
            scores[row, np.uint64(column)] += votes[leaves[row], 0]
        return
    for row in range(len(leaves)):
        for offset in range(votes.shape[1]):
            scores[row, np.uint64(column + offset)] += votes[leaves[row], offset]


def index_type(count: int) -> np.dtype[np.unsignedinteger]:
    """The dtype of class indices. There are only two, so kernels compile few times."""
    return np.dtype(np.uint8 if count <= 256 else np.uint32)
