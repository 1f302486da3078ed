"""A dense table stored a third time, so that a row's place in any sorted column can be looked up.

A cell's *rank* is the position at which its value first occurs, counted from the column's start.
So equal values have equal ranks. A category's rank is its bin, counted from the column's first.

Look-ups are scattered, and cost what the cache misses. So each cell also has a *grade* of one byte,
its bin with the lowest bits dropped, which nearly always answers the question.
"""

from typing import Any

import numpy as np

from ... import tuning
from ..._runtime import Array, Bundle, inline, kernel, run_ranges
from .columns import NEW_BIN, NEW_VALUE, ROW, Columns

MISSING_GRADE = 255  # of numeric features


class Ranks(Bundle):
    exact: Array  # [feature, row]
    grades: Array  # [feature, row]
    shifts: Array  # [feature]: how many bits its grades drop; empty if the table has no ranks


NO_RANKS = Ranks(np.zeros((0, 0), np.uint32), np.zeros((0, 0), np.uint8), np.zeros(0, np.int64))


def rank_cells(columns: Columns, n_rows: int) -> Ranks:
    shape, last_bins = (len(columns.features), n_rows), columns.features["n_bins"] - 1
    shifts = np.frexp(last_bins // tuning.MOST_GRADES)[1].astype(np.int64)
    ranks = Ranks(np.empty(shape, np.uint32), np.empty(shape, np.uint8), shifts)
    cost = 2 * tuning.scatter_cost(ranks.exact.size)
    run_ranges(_rank_columns, len(shifts), columns, ranks, cost=cost)
    return ranks


@inline()
def next_rank(rank: int, entry: Any, index: int, is_categorical: bool) -> int:
    """The rank of the entry of `order` at this index, given that of the one before."""
    fresh = rank + 1 if is_categorical else index
    return fresh if entry >= NEW_VALUE else rank


@kernel()
def _rank_columns(first: int, stop: int, columns: Columns, ranks: Ranks) -> None:
    for column in range(first, stop):
        feature, shift = columns.features[column], ranks.shifts[column]
        exact, grades, rank, own_bin = ranks.exact[column], ranks.grades[column], -1, -1
        for row in range(len(exact) if feature.common >= 0 else 0):
            exact[row], grades[row] = feature.common - feature.start, feature.common_bin >> shift
        entries, is_categorical = columns.order[feature.start : feature.stop], feature.categorical
        missing = len(entries) if is_categorical else feature.missing - feature.start
        for i in range(len(entries)):
            rank, row = next_rank(rank, entries[i], i, is_categorical), entries[i] & ROW
            own_bin += entries[i] & NEW_BIN != 0
            exact[row], grades[row] = rank, own_bin >> shift if i < missing else MISSING_GRADE
