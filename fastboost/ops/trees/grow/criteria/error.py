"""The fall in the weight of the mistakes, when each side predicts its heaviest class.

Let all weights be shares of the node's. With class weights L on the left and T in the whole node,
the gain is max L + max (T - L) - max T.
"""

import math

from ...._runtime import Array, greater, wide_vectors
from ...nodes import TIE
from ..bin_scan import BinScan
from ..candidates import Search
from ..growth import Growth
from ..problem import Problem
from .screen import Screen


def split_gain(search: Search, growth: Growth, problem: Problem, node: int) -> tuple[float, float]:
    left, totals, scale = search.left, growth.totals, 1 / growth.states[node].weight
    left_share = most_left = most_right = most = 0.0
    for label in range(problem.n_classes):
        left_share += left[label] * scale
        most_left = greater(most_left, left[label])
        most_right = greater(most_right, totals[node, label] - left[label])
        most = greater(most, totals[node, label])
    return (most_left + most_right - most) * scale, left_share


def weigh_edges(
    search: Search, growth: Growth, problem: Problem, scan: BinScan, node: int, n_edges: int
) -> None:
    """Inside a bin, max L is at most its value at the end, and max (T - L) at the start."""
    wide_vectors()
    most_left, most_right, most = scan.gains, scan.bounds, 0.0
    for label in range(problem.n_classes):
        left, total = scan.left[label], growth.totals[node, label]
        most = greater(most, total)
        for i in range(n_edges):
            most_left[i] = greater(most_left[i], left[i])
            most_right[i] = greater(most_right[i], total - left[i])
    scale = 1 / growth.states[node].weight
    for i in range(n_edges - 1):
        lead = most_left[i + 1] - most
        scan.gains[i] = (lead + most_right[i + 1]) * scale
        scan.bounds[i] = (lead + most_right[i]) * scale


def most_gain(search: Search, share: float) -> float:
    return share


def most_parted_gain(search: Search, problem: Problem, variation: float) -> float:
    return math.inf


def open_screen(search: Search, growth: Growth, problem: Problem, node: int, left: Array) -> Screen:
    return 0.0, 0.0, 0.0, 0.0


def with_row(search: Search, screen: Screen, added: float, part: float, prior: float) -> Screen:
    return screen


def surplus(search: Search, problem: Problem, screen: Screen, bar: float) -> float:
    """Exact for two classes. With more there is no screen, and every split passes."""
    bar -= TIE / 4
    if problem.n_classes > 2:
        return 1.0 - bar
    share, second, _, prior = screen
    lead = abs(2 * second - share) + abs(2 * (prior - second) - 1 + share)
    return (lead - abs(2 * prior - 1)) / 2 - bar
