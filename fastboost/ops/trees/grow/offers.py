"""Trying one threshold exactly, which both searches do wherever their quick tests cannot refuse."""

from typing import Any

import numpy as np

from ..._runtime import inline
from .candidates import Search, offer_split
from .criteria import split_gain
from .growth import Growth, is_sampled
from .problem import Problem
from .rules.monotone import is_in_order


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
