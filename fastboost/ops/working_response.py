"""What LogitBoost fits in each round: a Newton step on the log loss, as a weighted regression.

A row's response is (y - p) / (p (1 - p)), clipped so that no step is wild. The paper leaves its
weight at p (1 - p). A rare class then pulls less than it should, and under a rate of 20% the scores
run away. Here a clipped row's weight grows so that weight times response stays y - p. A leaf's mean
is then Newton's step, damped where it would be long, and is 0 exactly where p is the class rate.
"""

from ._runtime import Array, greater, inline, kernel, wide_vectors
from .probabilities import logistic_pair

_LARGEST_RESPONSE = 4.0
_LEAST_VARIANCE = 1e-300  # a row keeps some weight even when the model is certain of it


@kernel()
def fill_two_class_response(
    first: int, stop: int, leads: Array, labels: Array, start: Array, targets: Array, weights: Array
) -> None:
    """For scores f with p = 1 / (1 + exp(-2 f)), and starting weights `start`."""
    wide_vectors()
    leads, labels, start = leads[first:stop], labels[first:stop], start[first:stop]
    targets, weights = targets[first:stop], weights[first:stop]
    for row in range(len(leads)):
        rest, share = logistic_pair(2 * leads[row])
        targets[row], weights[row] = _response(share, rest, labels[row] == 1, start[row])


@kernel()
def fill_response(
    shares: Array, label: int, labels: Array, start: Array, targets: Array, weights: Array
) -> None:
    """For one class, given probabilities [row, class]."""
    wide_vectors()
    for row in range(len(shares)):
        share = shares[row, label]
        targets[row], weights[row] = _response(share, 1 - share, labels[row] == label, start[row])


@inline()
def _response(share: float, rest: float, is_member: bool, weight: float) -> tuple[float, float]:
    own, miss = (share, rest) if is_member else (rest, share)
    own = greater(own, 1 / _LARGEST_RESPONSE)
    return (1.0 if is_member else -1.0) / own, weight * greater(own * miss, _LEAST_VARIANCE)
