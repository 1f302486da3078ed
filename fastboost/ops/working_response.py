"""What LogitBoost fits in each round: a Newton step on the log loss, as a weighted regression."""

from ._runtime import Array, greater, inline, kernel, lesser, wide_vectors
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
    size = lesser(1 / (share if is_member else rest), _LARGEST_RESPONSE)
    return (size if is_member else -size), weight * greater(share * rest, _LEAST_VARIANCE)
