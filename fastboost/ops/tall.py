"""Products with tall matrices: blocks of rows go to single-threaded BLAS on the pool's threads.

BLAS's own threads would keep spinning after each call, and take the cores from the pool.
"""

import math

import numpy as np

from . import tuning
from ._runtime import (
    Array,
    get_num_threads,
    kernel,
    read_only,
    run_bands,
    run_ranges,
    run_tasks,
    serial_blas,
    task_count,
    wide_vectors,
)
from ._runtime.blas import LOWER, PLAIN, dsyrk
from .gram_matrix import mirror_band

_BLOCK_CELLS = 2**17
_BAND = 96


def tall_product(tall: Array, small: Array) -> Array:
    """tall @ small"""
    out = np.empty((len(tall), small.shape[1]))
    cost = tall.size * (small.shape[1] / 30 + 0.2)
    with serial_blas(cost):
        run_ranges(lambda a, b: np.matmul(tall[a:b], small, out=out[a:b]), len(tall), cost=cost)
    return out


def fill_inner_products(rows: Array, first: int, out: Array) -> None:
    """Fill the upper triangle of out = rows @ rows.T, from column `first` on."""
    cost = (len(rows) ** 2 - first**2) * rows.shape[1] / 60
    height = _BAND if cost > tuning.ROW_PRODUCT_BANDS_FROM_COST else len(rows)
    starts = range(first, len(rows), height)

    def fill_band(index: int) -> None:
        start = starts[-1 - index]  # the longest first
        stop = min(start + height, len(rows))
        np.matmul(rows[:stop], rows[start:stop].T, out=out[:stop, start:stop])

    with serial_blas(cost):
        run_tasks(fill_band, len(starts), cost)


def row_products(rows: Array, weights: Array) -> Array:
    """rows @ diag(weights) @ rows.T, of which half is computed and half copied."""
    out, cost = np.empty((len(rows), len(rows))), rows.size * len(rows) / 60
    height = max(_BAND, len(rows) // 12) if cost > tuning.ROW_PRODUCT_BANDS_FROM_COST else len(rows)

    def fill_band(band: slice) -> None:
        with np.errstate(all="ignore"):
            weighted = rows[band] * weights
            weighted[np.abs(weighted) < 1e-140] = 0.0  # denormals are slow
            np.matmul(weighted, rows[band.start :].T, out=out[band, band.start :])
        mirror_band(out, band.start, band.stop)

    with serial_blas(cost):
        run_bands(fill_band, len(rows), height, cost)
    return out


def add_outer_products(tall: Array, weights: Array, scale: Array, out: Array) -> None:
    """Add weight * a a' for each row to the upper triangle of `out`, with a = (scale * row, 1)."""
    rows, size = weights.nonzero()[0], len(out)
    cost = len(rows) * size * (size / 50 + 1)
    n_parts = max(1, min(task_count(cost, len(rows)), 2**26 // size**2, get_num_threads()))
    sums = [out, *np.zeros((n_parts - 1, size, size))]
    height = max(_BLOCK_CELLS // size, 1024)
    arguments = read_only(tall), read_only(weights), scale

    def add_part(part: int) -> None:
        share = rows[len(rows) * part // n_parts : len(rows) * (part + 1) // n_parts]
        scratch = np.empty((min(height, len(share)), size))
        for start in range(0, len(share), height):
            _add_block(share[start : start + height], *arguments, scratch, sums[part])

    with serial_blas(cost):
        run_tasks(add_part, n_parts, cost)
    for part in sums[1:]:
        out += part


@kernel()
def _add_block(
    rows: Array, tall: Array, weights: Array, scale: Array, scratch: Array, out: Array
) -> None:
    wide_vectors()
    size = len(out)
    for sign in (1.0, -1.0):
        count = 0
        for row in rows:
            if sign * weights[row] > 0:
                root, line, scaled = math.sqrt(sign * weights[row]), tall[row], scratch[count]
                for column in range(len(line)):
                    value = root * line[column] * scale[column]
                    scaled[column] = value if abs(value) > 1e-140 else 0.0  # denormals are slow
                scaled[len(line)] = root
                count += 1
        if count:
            dsyrk(LOWER, PLAIN, size, count, sign, scratch, size, 1.0, out, size)
