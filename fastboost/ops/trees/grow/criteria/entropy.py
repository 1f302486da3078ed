"""The fall in entropy, in bits.

Let all weights be shares of the node's, and f(x) = x log x. With class weights L on the left, which
sum to W, and T in the whole node, a class's *term* is f(L) + f(T - L) - f(T). The gain is the sum
of the terms, less f(W) + f(1 - W). A screen holds W and the sum of the terms.
"""

import math

from ...._runtime import Array, greater, inline, lesser, log, wide_vectors
from ...nodes import TIE
from ..bin_scan import BinScan
from ..candidates import Search
from ..growth import Growth
from ..problem import Problem
from .screen import Screen

_BITS = 1 / math.log(2)
_CANCELLATION = 1e-9  # bounds what a running sum of terms loses


@inline("contract")
def _log(x: float) -> float:
    return log(greater(x, 1e-300)) * _BITS


@inline("contract")
def _term(left: float, total: float) -> float:
    """Without the constant f(T). Subtraction can leave a sum a little outside its range."""
    left, right = greater(left, 0.0), greater(total - left, 0.0)
    return left * _log(left) + right * _log(right)


@inline()
def _sum_terms(growth: Growth, problem: Problem, node: int, left: Array) -> tuple[float, float]:
    scale, share, terms = 1 / growth.states[node].weight, 0.0, 0.0
    for label in range(problem.n_classes):
        part, total = left[label] * scale, growth.totals[node, label] * scale
        share += part
        if 0 < part < total:
            terms += _term(part, total) - total * _log(total)
    return share, terms


def split_gain(search: Search, growth: Growth, problem: Problem, node: int) -> tuple[float, float]:
    share, terms = _sum_terms(growth, problem, node, search.left)
    return terms - _term(share, 1.0), share


def weigh_edges(
    search: Search, growth: Growth, problem: Problem, scan: BinScan, node: int, n_edges: int
) -> None:
    """The gain is the least, over q, of the sum of term - L log q - (T - L) log (1 - q).

    Any q thus bounds it, with a sum in which each class is convex, and so is greatest at one of the
    bin's ends. The q taken is W at the bin's end, where the sum is the gain itself.
    """
    wide_vectors()
    scale, gains, bounds = 1 / growth.states[node].weight, scan.gains, scan.bounds
    terms, log_left, log_right = scan.spare[0], scan.spare[1], scan.spare[2]
    for i in range(n_edges - 1):
        share = lesser(greater(scan.shares[i + 1], TIE / 2), 1 - TIE / 2)
        log_left[i], log_right[i] = _log(share), _log(1 - share)
    for label in range(problem.n_classes):
        left, total = scan.left[label], growth.totals[node, label] * scale
        whole = total * _log(total)
        for i in range(n_edges if total > 0 else 0):
            terms[i] = _term(left[i] * scale, total) - whole
        for i in range(n_edges - 1 if total > 0 else 0):
            start, stop = left[i] * scale, left[i + 1] * scale
            at_start = terms[i] - start * log_left[i] - (total - start) * log_right[i]
            at_stop = terms[i + 1] - stop * log_left[i] - (total - stop) * log_right[i]
            gains[i] += at_stop
            bounds[i] += greater(at_start, at_stop)


def most_gain(search: Search, share: float) -> float:
    return -_term(lesser(share + TIE, 0.5), 1.0)


def most_parted_gain(search: Search, problem: Problem, variation: float) -> float:
    return math.inf


def open_screen(search: Search, growth: Growth, problem: Problem, node: int, left: Array) -> Screen:
    share, terms = _sum_terms(growth, problem, node, left)
    return share, terms, 0.0, 0.0


def with_row(search: Search, screen: Screen, added: float, part: float, prior: float) -> Screen:
    return screen[0] + added, screen[1] + _term(part + added, prior) - _term(part, prior), 0.0, 0.0


def surplus(search: Search, problem: Problem, screen: Screen, bar: float) -> float:
    """For two classes, a bound without logarithms: the gain in nats is at most chi-squared."""
    bar -= TIE / 4
    if problem.n_classes == 2:
        share, second, _, prior = screen
        offset = abs(second - share * prior) + TIE
        return offset * offset * _BITS - bar * share * (1 - share) * prior * (1 - prior)
    return screen[1] - _term(screen[0], 1.0) + _CANCELLATION - bar
