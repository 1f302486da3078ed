"""Roulette draws in linear time: sorted uniforms merged against the weights' running sum.

The uniforms need no sort. Running sums of n + 1 exponential gaps, divided by the last, are
distributed exactly as n sorted uniforms.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _checks as checks
from ._runtime import (
    Array,
    greater,
    inline,
    kernel,
    lesser,
    log1p,
    run_ranges,
    run_tasks,
    wide_vectors,
)

_LANES = 4  # merges that run interleaved, since each step waits for the one before


def roulette(weights: ArrayLike, size: int, *, rng: Any = None) -> Array:
    """Draw rows with replacement, in proportion to their weights.

    Parameters
    ----------
    weights : array-like of shape (n_rows,)
        Non-negative. A row of weight 0 is never drawn.
    size : int
        The number of draws.
    rng : int or numpy.random.Generator, optional
        A seed, or the source of the draws.

    Returns
    -------
    ndarray of shape (size,)
        The rows' indices, ascending.

    Examples
    --------
    >>> from fastboost import ops
    >>> ops.roulette([0, 5, 0], 4, rng=0).tolist()
    [1, 1, 1, 1]
    """
    shares = checks.as_floats(weights, "weights", 1)
    size = checks.as_count(size, "size")
    checks.check_fits(16 * size, f"a draw of size {size:,}", "draw in several parts")
    try:
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise ValueError(f"rng must be a seed or a numpy.random.Generator: {error}") from None
    edges, spins = np.empty(len(shares)), np.empty(size + 1)

    def prepare(task: int) -> None:
        if task == 0:
            _add_up_gaps(generator.random(out=spins))
        elif not _add_up_weights(shares, edges):
            checks.as_weights(shares, "weights")
            edges[:] = np.cumsum(shares / shares.max())  # they are valid, but extreme

    run_tasks(prepare, 2, cost=min(3 * size, len(shares)))
    rows = np.empty(size, np.int64)
    run_ranges(_merge, -(-size // 4096), edges, spins, rows, cost=size + min(len(edges), 16 * size))
    return rows


@kernel()
def _add_up_weights(weights: Array, edges: Array) -> bool:
    total, negative = 0.0, False
    for row in range(len(weights)):
        total += weights[row]
        edges[row] = total
        negative |= weights[row] < 0
    return 1e-200 < total < math.inf and not negative


@kernel()
def _add_up_gaps(uniforms: Array) -> None:
    wide_vectors()
    total = 0.0
    for start in range(0, len(uniforms), 1024):
        block = uniforms[start : start + 1024]
        for i in range(len(block)):
            block[i] = log1p(-block[i])
        for i in range(len(block)):
            total -= block[i]
            block[i] = total


@kernel()
def _merge(first_block: int, stop_block: int, edges: Array, spins: Array, rows: Array) -> None:
    """For each spin, find the first row whose edge lies beyond it."""
    scale = edges[-1] / greater(spins[-1], 1e-300)
    last = edges[-1] * (1 - 2.0**-52)  # rounding must not carry a spin past the last edge
    for block in range(first_block, stop_block):
        start, stop = 4096 * block, lesser(4096 * (block + 1), len(rows))
        for i in range(start, stop):
            spins[i] = lesser(spins[i] * scale, last)
        width = (stop - start) // _LANES
        a, b, c, d = start, start + width, start + 2 * width, start + 3 * width
        a_stop, b_stop, c_stop = b, c, d
        i, j = _search(edges, spins[a]), _search(edges, spins[b])
        k, m = _search(edges, spins[c]), _search(edges, spins[d])
        while a < a_stop and b < b_stop and c < c_stop and d < stop:
            a, i = _advance(edges, spins, rows, a, i)
            b, j = _advance(edges, spins, rows, b, j)
            c, k = _advance(edges, spins, rows, c, k)
            d, m = _advance(edges, spins, rows, d, m)
        for spin, row, end in ((a, i, a_stop), (b, j, b_stop), (c, k, c_stop), (d, m, stop)):
            while spin < end:
                spin, row = _advance(edges, spins, rows, spin, row)


@inline()
def _advance(edges: Array, spins: Array, rows: Array, spin: int, row: int) -> tuple[int, int]:
    rows[np.uint64(spin)] = row
    passed = edges[np.uint64(row)] <= spins[np.uint64(spin)]
    return spin + 1 - passed, row + passed


@inline()
def _search(edges: Array, value: float) -> int:
    low, high = 0, len(edges) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if edges[middle] <= value else (low, middle)
    return low
