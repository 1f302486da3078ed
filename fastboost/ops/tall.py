"""Products with tall matrices: blocks of rows go to single-threaded BLAS on the pool's threads.

BLAS's own threads would keep spinning after each call, and take the cores from our kernels.
"""

from collections.abc import Iterator

import numpy as np

from ._runtime import (
    Array,
    get_num_threads,
    kernel,
    read_only,
    run_ranges,
    run_tasks,
    serial_blas,
    task_count,
    wide_vectors,
)

_BLOCK_CELLS = 2**17


def tall_product(tall: Array, small: Array) -> Array:
    """tall @ small"""
    out = np.empty((len(tall), small.shape[1]))
    cost = tall.size * (small.shape[1] / 30 + 0.2)
    with serial_blas(cost):
        run_ranges(lambda a, b: np.matmul(tall[a:b], small, out=out[a:b]), len(tall), cost=cost)
    return out


def tall_gram(tall: Array, weights: Array, scale: Array) -> Array:
    """The sum of weight * a a' over rows of positive weight, where a = (scale * row, 1)."""
    rows, size = np.flatnonzero(weights > 0), len(scale) + 1
    cost = len(rows) * size * (size / 50 + 1)
    n_parts = max(1, min(task_count(cost, len(rows)), 2**26 // size**2, get_num_threads()))
    sums = [np.zeros((size, size)) for _ in range(n_parts)]

    def add_part(part: int) -> None:
        share = rows[len(rows) * part // n_parts : len(rows) * (part + 1) // n_parts]
        for block in weighted_blocks(tall, share, weights, scale):
            sums[part] += block.T @ block

    with serial_blas(cost):
        run_tasks(add_part, n_parts, cost)
    for part in sums[1:]:
        sums[0] += part
    return sums[0]


def weighted_blocks(tall: Array, rows: Array, weights: Array, scale: Array) -> Iterator[Array]:
    """Yield sqrt(weight) * (scale * row, 1) for these rows, a cache-sized block at a time."""
    height = max(_BLOCK_CELLS // (len(scale) + 1), 1024)
    room = np.empty((min(height, len(rows)), len(scale) + 1))
    for start in range(0, len(rows), height):
        block = rows[start : start + height]
        _gather(read_only(tall), block, read_only(weights), scale, room)
        yield room[: len(block)]


@kernel()
def _gather(tall: Array, rows: Array, weights: Array, scale: Array, out: Array) -> None:
    wide_vectors()
    for i in range(len(rows)):
        root, line = np.sqrt(weights[rows[i]]), tall[rows[i]]
        for column in range(len(line)):
            value = root * line[column] * scale[column]
            out[i, column] = value if abs(value) > 1e-140 else 0.0  # denormal products are slow
        out[i, len(line)] = root
