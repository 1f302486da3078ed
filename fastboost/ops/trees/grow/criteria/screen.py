"""Running sums along a sweep, from which a criterion's `surplus` rules out most thresholds.

A *screen* is four numbers that a row updates without a loop over the classes. Let weights be shares
of the node's, L on the left and T in all. For two classes they are sum L, L[1], nothing and T[1].
For more, each criterion has its own.
"""

from ...._runtime import Array, inline
from ..growth import Growth

type Screen = tuple[float, float, float, float]


@inline()
def two_class_screen(growth: Growth, node: int, left: Array) -> Screen:
    scale = 1 / growth.states[node].weight
    return (left[0] + left[1]) * scale, left[1] * scale, 0.0, growth.totals[node, 1] * scale
