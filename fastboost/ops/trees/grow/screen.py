"""A quick test of whether a threshold might gain enough, which spares nearly all exact offers.

It neither divides nor loops over the classes. With weights as shares of the node's, L on the left
and T in all, it needs three running sums and one constant:

    two classes:  sum L,  L[1],      nothing,    T[1]
    more:         sum L,  sum L**2,  sum L * T,  sum T**2
"""

from ..._runtime import Array, inline
from ..nodes import TIE
from .growth import Growth

type Screen = tuple[float, float, float, float]

_CANCELLATION = 1e-10  # bounds what running sums of squares lose


@inline()
def open_screen(growth: Growth, node: int, left: Array) -> Screen:
    totals, scale = growth.totals[node], 1 / growth.work[node].weight
    if growth.n_classes == 2:
        return (left[0] + left[1]) * scale, left[1] * scale, 0.0, totals[1] * scale
    share = squares = overlap = purity = 0.0
    for label in range(growth.n_classes):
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


@inline("contract", "nnan", "nsz")
def surplus(growth: Growth, screen: Screen, bar: float) -> float:
    """Negative only if the gain is below `bar`."""
    bar -= TIE / 4
    if growth.n_classes == 2:
        share, second, _, prior = screen
        if growth.by_error:
            lead = abs(2 * second - share) + abs(2 * (prior - second) - 1 + share)
            return (lead - abs(2 * prior - 1)) / 2 - bar
        offset = second - share * prior
        return 2 * offset * offset - bar * share * (1 - share)
    if growth.by_error:
        return 1.0 - bar
    share, squares, overlap, purity = screen
    spread = squares + share * (share * (purity + _CANCELLATION) - 2 * overlap)
    return spread - bar * share * (1 - share)
