"""Trying every threshold among some of a node's rows, which both searches come down to.

An *entry* is a position above a *slot*. The position is that of the row's value, so equal values
have equal ones, and the slot holds the row's *load*. A sweep over sorted entries keeps its sums in
registers, and a screen rules out nearly every threshold.
"""

from typing import Any

import numpy as np

from ... import tuning
from ..._runtime import Array, Bundle, greater, inline, wide_vectors
from .candidates import Search, offer_split
from .criteria import open_screen, split_gain, surplus, with_row
from .criteria.screen import two_class_screen
from .growth import Growth, is_sampled, target_scale, target_share
from .problem import Problem
from .rules.monotone import is_in_order

RANK_SHIFT, SLOT = 30, 2**30 - 1


class Loads(Bundle):
    # [slot, 2]: the row's share of its node's weight, and the part of that which is class 1's.
    # With more classes: its weight, and its class.
    pairs: Array
    flat: Array  # the same memory
    running: Array  # [2, entry]: one task's scratch, for the sums before each entry of a batch


def new_loads(pairs: Array) -> Loads:
    return Loads(pairs, pairs.ravel(), np.empty((2, tuning.SWEEP_BATCH + 8)))


@inline()
def load_scales(growth: Growth, node: int) -> tuple[float, float, float]:
    """What `load_of` needs to know about a node."""
    state = growth.states[node]
    return 1 / state.weight, state.low, target_scale(state)


@inline()
def load_of(problem: Problem, row: Any, scales: tuple[float, float, float]) -> tuple[float, float]:
    weight, (per_weight, low, per_target) = problem.weights[row], scales
    if problem.n_classes > 2:
        return weight, np.float64(problem.labels[row])
    share = weight * per_weight
    if problem.is_regression:
        return share, share * target_share(problem.targets[row], low, per_target)
    return share, share * problem.labels[row]


@inline()
def offer_threshold(
    growth: Growth, problem: Problem, search: Search, node: Any, before: int, after: int
) -> None:
    """Offer the split whose left-hand sums are in `search.left`."""
    gain, share = split_gain(search, growth, problem, node)
    if gain <= search.found[node].highest:
        return
    column, second = np.int64(search.sweep[0].feature), search.left[1]
    if is_sampled(growth, node, column) and is_in_order(
        growth, problem, node, column, share, second
    ):
        count = search.left[problem.n_channels - 1]
        offer_split(growth, problem, search, node, gain, share, count, before, after)


@inline("contract")
def sweep_entries(
    growth: Growth,
    problem: Problem,
    search: Search,
    source: Loads,
    node: int,
    entries: Array,
    last: int,
) -> int:
    """Add entries to `search.left`, trying each threshold on the way. `last` is the latest rank."""
    if not len(entries):
        return last
    left, weight, loads = search.left, growth.states[node].weight, source.pairs
    screen, count, scale = two_class_screen(growth, node, left), left[-1], 1 / weight
    if problem.n_classes > 2:
        screen = open_screen(search, growth, problem, node, left)
    bar = greater(growth.states[node].floor, search.found[node].highest)
    last, width = entries[0] >> RANK_SHIFT if last < 0 else last, source.running.shape[1] - 8
    for start in range(0, len(entries), width):
        batch = entries[start : start + width]
        if problem.n_classes == 2 and len(batch) >= 16:
            share, second = _run_up(source, batch, screen[0], screen[1])
            if not _may_gain(problem, search, source, len(batch), screen[3], bar):
                screen, last = (share, second, 0.0, screen[3]), batch[-1] >> RANK_SHIFT
                continue
        for i in range(len(batch)):
            rank, slot = batch[i] >> RANK_SHIFT, np.uint64(batch[i] & SLOT)
            if (surplus(search, problem, screen, bar) >= 0) & (rank != last):
                _store(problem, left, screen[0] * weight, screen[1] * weight, count + start + i)
                offer_threshold(growth, problem, search, node, last, rank)
                bar = greater(bar, search.found[node].highest)
            last = rank
            if problem.n_classes == 2:
                screen = screen[0] + loads[slot, 0], screen[1] + loads[slot, 1], 0.0, screen[3]
            else:
                added, label = loads[slot, 0], np.uint32(loads[slot, 1])
                part, prior = left[label] * scale, growth.totals[node, label] * scale
                screen = with_row(search, screen, added * scale, part, prior)
                left[label] += added
    _store(problem, left, screen[0] * weight, screen[1] * weight, count + len(entries))
    return last


@inline()
def _run_up(source: Loads, batch: Array, share: float, second: float) -> tuple[float, float]:
    """Fill `source.running` for two classes, and return the sums after the batch."""
    shares, seconds, loads = source.running[0], source.running[1], source.flat
    for i in range(len(batch)):
        place = np.uint64(2 * (batch[i] & SLOT))
        shares[i], seconds[i] = share, second
        share, second = share + loads[place], second + loads[place + np.uint64(1)]
    return share, second


@inline("contract", "nnan", "nsz")
def _may_gain(
    problem: Problem, search: Search, source: Loads, n: int, prior: float, bar: float
) -> bool:
    """The screen of a whole batch in one vector pass, as if no two values were equal."""
    wide_vectors()
    shares, seconds, may_gain = source.running[0], source.running[1], False
    for i in range(n):
        screen = shares[i], seconds[i], 0.0, prior
        may_gain |= (surplus(search, problem, screen, bar) >= 0) & (shares[i] > 0)
    return may_gain


@inline()
def _store(problem: Problem, left: Array, both: float, second: float, count: float) -> None:
    """Write out the sums that a sweep keeps in registers."""
    if problem.n_classes == 2:
        left[0], left[1] = both - second, second
    if problem.min_leaf > 1:
        left[problem.n_classes] = count
