"""Running sums along a sweep, from which a criterion's `surplus` rules out most thresholds.

A row updates them without a division or a loop over the classes. With weights as shares of the
node's, L on the left and T in all, a *screen* is three sums and one constant:

    two classes:  sum L,  L[1],      nothing,    T[1]
    more:         sum L,  sum L**2,  sum L * T,  sum T**2
"""

from ..._runtime import Array, inline
from .growth import Growth
from .problem import Problem

type Screen = tuple[float, float, float, float]


@inline()
def open_screen(growth: Growth, problem: Problem, node: int, left: Array) -> Screen:
    """The screen of a split whose left-hand sums are `left[channel]`."""
    totals, scale = growth.totals[node], 1 / growth.states[node].weight
    if problem.n_classes == 2:
        return (left[0] + left[1]) * scale, left[1] * scale, 0.0, totals[1] * scale
    share = squares = overlap = purity = 0.0
    for label in range(problem.n_classes):
        part, prior = left[label] * scale, totals[label] * scale
        share, squares = share + part, squares + part * part
        overlap, purity = overlap + part * prior, purity + prior * prior
    return share, squares, overlap, purity


@inline("contract")
def with_row(screen: Screen, weight: float, left: float, total: float, scale: float) -> Screen:
    """With over two classes: add a row, given its class's weights. `scale` makes them shares."""
    share, squares, overlap, purity = screen
    added, part, prior = weight * scale, left * scale, total * scale
    return share + added, squares + added * (2 * part + added), overlap + added * prior, purity
