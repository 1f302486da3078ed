"""The fall in weighted Gini impurity, and so in squared error.

Let all weights be shares of the node's. With class weights L on the left, which sum to W, and T in
the whole node, the gain is the *spread*, the sum over classes of (L - W T)**2, over W (1 - W).
A screen is sum L, sum L**2, sum L * T and sum T**2.
"""

import math

import numpy as np

from ...._runtime import Array, greater, lesser, wide_vectors
from ...nodes import TIE
from ..bin_scan import BinScan
from ..candidates import Search
from ..growth import Growth
from ..problem import Problem
from .screen import Screen

_CANCELLATION = 1e-10  # bounds what running sums of squares lose
_LOST_SQUARES = 2e-9  # bounds what a regression's histograms lose of theirs, by subtraction


def split_gain(search: Search, growth: Growth, problem: Problem, node: int) -> tuple[float, float]:
    left, totals, scale = search.left, growth.totals, 1 / growth.states[node].weight
    left_share = spread = 0.0
    if problem.n_classes == 2:  # the usual case, without loops
        left_share = (left[0] + left[1]) * scale
        offset = (left[1] - left_share * totals[node, 1]) * scale
        spread = 2 * (offset * offset)
    else:
        for label in range(problem.n_classes):
            left_share += left[label] * scale
        for label in range(problem.n_classes):
            offset = (left[label] - left_share * totals[node, label]) * scale
            spread += offset * offset
    return spread / (left_share * (1 - left_share)), left_share


def weigh_edges(
    search: Search, growth: Growth, problem: Problem, scan: BinScan, node: int, n_edges: int
) -> None:
    """The gain is the spread over W plus the spread over 1 - W, and each is bounded in two ways.

    Call L - W T a class's offset. Inside a bin it strays farthest if the rows that raise it come
    first, or last. And by Cauchy and Schwarz, rows add no more to either term than their *scatter*,
    the sum of their weights times their squared distances from the node's mean.
    """
    wide_vectors()
    totals, scale = growth.totals[node], 1 / growth.states[node].weight
    shares, gains, bounds = scan.shares, scan.gains, scan.bounds
    spreads, scatters = scan.spare[0], scan.spare[1]
    for i in range(n_edges):
        spreads[i] = scatters[i] = 0.0
    mirrored = problem.n_classes == 2  # the two classes' terms are equal
    for label in range(np.int64(mirrored), problem.n_classes):
        left, prior, copies = scan.left[label], totals[label] * scale, 1.0 + mirrored
        for i in range(n_edges - 1):
            start = left[i] * scale - shares[i] * prior
            stop = left[i + 1] * scale - shares[i + 1] * prior
            part, weight = (left[i + 1] - left[i]) * scale, shares[i + 1] - shares[i]
            squares = scan.squares[i] * scale + _LOST_SQUARES if problem.is_regression else part
            scatter = greater(squares - prior * (2 * part - prior * weight), 0.0)
            rise = part * (1 - prior)
            if problem.is_regression:  # most targets are far from the ends of their range
                most = math.sqrt((greater(weight, 0.0) + TIE) * scatter) + stop - start
                rise = lesser(rise, most / 2 + TIE)
            farthest = greater(start + rise, rise - stop)
            spreads[i] += copies * start * start
            scatters[i] += copies * scatter
            gains[i] += copies * stop * stop
            bounds[i] += copies * farthest * farthest
    for i in range(n_edges - 1):
        start = lesser(greater(shares[i], TIE / 2), 1 - TIE / 2)
        stop = lesser(greater(shares[i + 1], TIE / 2), 1 - TIE / 2)
        spread, most, scatter = gains[i], bounds[i], scatters[i] + 4 * TIE
        gains[i] = spread / (stop * (1 - stop))
        left_term = lesser(most, spreads[i] + scatter * start)
        right_term = lesser(most, spread + scatter * (1 - stop))
        bound = (left_term * (1 - stop) + right_term * start) / (start * (1 - stop))
        # No split gains more than twice the weight of either side.
        bounds[i] = lesser(bound, 2 * lesser(stop, 1 - start))


def most_gain(search: Search, share: float) -> float:
    return 2 * share


def most_parted_gain(search: Search, problem: Problem, variation: float) -> float:
    """No split gains more than giving each category a leaf."""
    return 2 * variation if problem.n_classes == 2 else math.inf


def open_screen(search: Search, growth: Growth, problem: Problem, node: int, left: Array) -> Screen:
    totals, scale = growth.totals[node], 1 / growth.states[node].weight
    share = squares = overlap = purity = 0.0
    for label in range(problem.n_classes):
        part, prior = left[label] * scale, totals[label] * scale
        share, squares = share + part, squares + part * part
        overlap, purity = overlap + part * prior, purity + prior * prior
    return share, squares, overlap, purity


def with_row(search: Search, screen: Screen, added: float, part: float, prior: float) -> Screen:
    share, squares, overlap, purity = screen
    return share + added, squares + added * (2 * part + added), overlap + added * prior, purity


def surplus(search: Search, problem: Problem, screen: Screen, bar: float) -> float:
    """The gain less the bar, both multiplied by W (1 - W) to spare a division."""
    bar -= TIE / 4
    if problem.n_classes == 2:
        share, second, _, prior = screen
        offset = second - share * prior
        return 2 * offset * offset - bar * share * (1 - share)
    share, squares, overlap, purity = screen
    spread = squares + share * (share * (purity + _CANCELLATION) - 2 * overlap)
    return spread - bar * share * (1 - share)
