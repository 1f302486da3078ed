"""What a tree is fitted to: the rows' weights and targets, and the limits on its leaves.

Every sum over rows has one *channel* per class, and a last one that counts rows if `min_leaf`
needs it. Only rows of positive weight count.

Regression is two classes in disguise. A row whose target lies a share s of the way through its
node's range gives s of its weight to class 1 and the rest to class 0. The Gini gain is then the
fall in squared error, up to a constant, so one search serves both. Its bins always have four
numbers: the two classes, the count, and the sum of weight times s**2, which tightens their bounds.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from ..._runtime import Array, Bundle, bind, inline
from ..nodes import TIE


class Problem(Bundle):
    """The input of one tree. Kernels only read it, and take it as their last argument."""

    weights: Array  # [row]
    labels: Array  # [row]: its class; empty for regression
    targets: Array  # [row]: its value; empty for classification
    n_classes: int  # 2 for regression
    n_channels: int  # the classes, and the count of rows if there is one
    bin_width: int  # the numbers in a histogram's bin
    is_regression: bool  # which of `labels` and `targets` is filled
    min_leaf: int  # the fewest rows in a leaf
    min_fraction: float  # the least share of the root's weight in a leaf


type Step[Result] = Callable[[Problem], Result]


def bind_step[Result](function: Callable[..., Result], *arguments: Any) -> Callable[[Any], Result]:
    """As `bind`, but each call passes a last argument of the same type as the one given here."""
    bound = cast(partial[Result], bind(function, *arguments))
    return partial(bound.func, *arguments[:-1])


@inline()
def weight_of(problem: Problem, sums: Array, index: int) -> float:
    """The weight of all classes in `sums[index, channel]`."""
    weight = 0.0
    for label in range(problem.n_classes):
        weight += sums[index, label]
    return weight


@inline()
def is_present(problem: Problem, sums: Array, index: int, scale: float) -> bool:
    """Whether a split must place the rows in `sums[index]`. `scale` is 1 / the node's weight.

    Sums that come from subtraction cannot tell a tiny weight from none, so it is ignored. Counts
    are exact, and where leaves need rows, even the lightest must land where it was counted.
    """
    if problem.min_leaf > 1:
        return sums[index, problem.n_classes] > 0
    weight = 0.0
    for label in range(problem.n_classes):
        weight += sums[index, label]
    return weight * scale > TIE
