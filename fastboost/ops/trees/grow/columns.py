"""A table as the split search reads it: each column sorted once and cut into bins.

`order` lists each column's rows by ascending value, missing values last. An index into it is a
*position*, and a *bin* is a range of positions. Bins never limit where a split may fall; they
only let the search skip ranges that cannot hold the best one.

A column's *common* value, such as the zeros of a sparse or one-hot column, is listed once, as a
placeholder with a bin of its own. Its weight is what the other bins leave of the total.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import tuning
from ..._runtime import (
    Array,
    Bundle,
    bits_of,
    inline,
    kernel,
    lesser,
    read_only,
    record_type,
    run_ranges,
    run_tasks,
)

ROW = np.uint32(2**30 - 1)  # the bits of an entry of `order` that hold the row
NEW_VALUE = np.uint32(2**31)  # set where the value differs from the one before
NEW_BIN = np.uint32(2**30)  # set where a bin starts
MAX_CATEGORIES = 2**15

_SAMPLE = 24  # rows that are inspected for a common value

FEATURE = record_type(
    [
        ("start", np.int64),  # the column's first position
        ("stop", np.int64),  # one past its last
        ("missing", np.int64),  # the position of the first missing value, or `stop`
        ("common", np.int64),  # the position of the placeholder, or -1
        ("first_bin", np.int64),  # among the bins of all columns
        ("n_bins", np.int64),  # missing values, if there are any, fill the last
        ("common_bin", np.int64),  # counted from `first_bin`, or -1
        ("categorical", np.bool_),  # if so, it has a bin for each value and no common one
    ],
    align=True,
)


class Columns(Bundle):
    features: Array  # [column] of FEATURE
    order: Array  # [position]: its row, with two flags in the highest bits
    bin_start: Array  # [bin]: its first position
    bin_stop: Array  # [bin]: one past its last
    bin_mixed: Array  # [bin]: whether it holds more than one value


class _Chunk(Bundle):
    """Some columns' entries, end to end."""

    features: Array  # [column] of FEATURE
    values: Array  # [entry], unsorted
    starts: Array  # [column]: its first entry; and the end of the last
    keys: Array  # [entry]: scratch for sorting
    sparse: bool  # if so, the common value is 0


def sort_columns(X: Any, categorical: Array, names: Sequence[Any]) -> tuple[Columns, Array]:
    """Sort and bin a dense array of any real dtype and layout, or a SciPy sparse one.

    Also returns the array that `value_at` reads.
    """
    n_rows, n_features = X.shape
    if n_rows > ROW:
        raise ValueError(f"X has {n_rows:,} rows, and trees take at most {ROW:,}")
    sparse = not isinstance(X, np.ndarray)
    if sparse:
        X = X.tocsc(copy=True)
        X.sum_duplicates()
        values = np.insert(X.data.astype(np.float64, copy=False), X.indptr[1:], 0.0)
        rows = np.insert(X.indices, X.indptr[1:], 0).astype(np.uint32)
        starts = X.indptr + np.arange(n_features + 1)
    else:
        values, starts = X, np.arange(n_features + 1) * n_rows
    features = np.zeros(n_features, FEATURE)
    features["start"], features["categorical"] = starts[:-1], categorical
    order = np.empty(starts[-1], np.uint32)
    edges = run_edges(starts[:-1] // tuning.SORT_CHUNK_CELLS)

    def sort_chunk(index: int) -> None:
        first, stop = edges[index : index + 2]
        cells = slice(starts[first], starts[stop])
        if sparse:
            entries = values[cells]
        else:
            entries = np.ascontiguousarray(X[:, first:stop].T, dtype=np.float64).ravel()
        local_starts = starts[first : stop + 1] - starts[first]
        keys = np.empty(len(entries), np.uint64)
        chunk = _Chunk(features[first:stop], read_only(entries), local_starts, keys, sparse)
        if (infinite := _pack_keys(chunk, tuning.COMMON_IN_SAMPLE)) >= 0:
            raise ValueError(f"X contains infinity in column {names[first + infinite]!r}")
        _sort_keys(chunk, order)
        if sparse:
            _resolve_entries(chunk.features, order, values, rows, keys.view(np.float64))

    run_tasks(sort_chunk, len(edges) - 1, tuning.sorting_cost(len(order)))
    features["first_bin"] = features["n_bins"].cumsum() - features["n_bins"]
    n_bins = features["n_bins"].sum()
    columns = Columns(
        features,
        order,
        np.empty(n_bins, np.int64),
        np.empty(n_bins, np.int64),
        np.zeros(n_bins, bool),
    )
    run_ranges(_index_bins, n_features, columns, cost=len(order))
    return columns, read_only(values)


def run_edges(groups: Array) -> list[int]:
    """Where each run of equal numbers starts, and where the last one stops."""
    return [0, *((groups[1:] != groups[:-1]).nonzero()[0] + 1).tolist(), len(groups)]


@inline()
def value_at(values: Array, columns: Columns, feature: int, position: int) -> float:
    """The value at a position: dense tables are read in place, sparse ones from a sorted copy."""
    if values.ndim == 1:
        return values[position]
    return np.float64(values[columns.order[position] & ROW, feature])


def _sort_keys(chunk: _Chunk, order: Array) -> None:
    """Sort keys that pack a value's leading bits above its index: 4 times faster than argsort."""
    counts = chunk.features["stop"] - chunk.features["start"]
    for start, count in zip(chunk.starts.tolist(), counts.tolist(), strict=False):
        chunk.keys[start : start + count].sort()
    column, moves = 0, tuning.INSERTION_MOVES
    while (column := _finish_sorting(chunk, order, column, moves)) < len(counts):
        # Too many values agree in their leading bits: sort this column by whole values.
        start = chunk.starts[column]
        keys = chunk.keys[start : start + counts[column]]
        keys &= _index_mask(chunk.starts[column + 1] - start)
        keys[:] = keys[np.argsort(chunk.values[start:][keys])]
    _cut_bins(chunk.features, order, tuning.BINS_PER_ROOT, tuning.MOST_BINS)


@inline()
def _index_mask(length: int) -> np.uint64:
    mask = 1
    while mask < length:
        mask = 2 * mask + 1
    return np.uint64(mask)


@inline()
def _common_value(values: Array, least_count: int) -> float:
    """The commonest value in a sample, or NaN if it occurs too seldom."""
    common, most = math.nan, least_count - 1
    for i in range(_SAMPLE):
        value, count = values[i * len(values) // _SAMPLE], 0
        for j in range(_SAMPLE):
            count += values[j * len(values) // _SAMPLE] == value
        if count > most:
            common, most = value, count
    return common


@kernel()
def _pack_keys(chunk: _Chunk, least_common: int) -> int:
    """Fill the keys, without common values. Returns the first column with an infinity, or -1."""
    for column in range(len(chunk.features)):
        feature = chunk.features[column]
        cells = slice(chunk.starts[column], chunk.starts[column + 1])
        values, keys = chunk.values[cells], chunk.keys[cells]
        common = math.nan
        if not feature.categorical:
            common = 0.0 if chunk.sparse else _common_value(values, least_common)
        feature.common = -1  # for now, the placeholder's index
        for index in range(len(values) if common == common else 0):
            if values[index] == common:
                feature.common = index
                break
        placeholder, leading = feature.common, ~_index_mask(len(values))
        count, infinite = 0, False
        for index in range(len(values)):
            value = values[index]
            bits = bits_of(value + 0.0)  # adding 0.0 turns -0.0 into 0.0
            key = np.uint64(bits ^ ((bits >> 63) | (-1 << 63))) if value == value else leading
            keys[np.uint64(count)] = key & leading | np.uint64(index)
            count += (value != common) | (index == placeholder)
            infinite |= abs(value) == math.inf
        if infinite:
            return column
        feature.stop = feature.start + count
    return -1


@kernel()
def _finish_sorting(chunk: _Chunk, order: Array, first_column: int, moves_per_row: int) -> int:
    """Write `order`, after sorting values whose keys tie. Stops at a column with too many."""
    for column in range(first_column, len(chunk.features)):
        feature = chunk.features[column]
        start = chunk.starts[column]
        entries = order[feature.start : feature.stop]
        values, keys = chunk.values[start:], chunk.keys[start:]
        mask = _index_mask(chunk.starts[column + 1] - start)
        budget = moves_per_row * len(entries)
        for i in range(1, len(entries)):
            key, j = keys[i], i
            while (
                j and key ^ keys[j - 1] <= mask and values[key & mask] < values[keys[j - 1] & mask]
            ):
                keys[j], keys[j - 1] = keys[j - 1], key
                j -= 1
            budget -= i - j
            if budget < 0:
                return column
        placeholder, feature.missing = feature.common, feature.stop
        for i in range(len(entries)):
            index = keys[i] & mask
            is_new = i == 0 or keys[i] ^ keys[i - 1] > mask
            is_new = is_new or values[index] > values[keys[i - 1] & mask]
            entries[i] = index | (NEW_VALUE if is_new else np.uint32(0))
            if np.int64(index) == placeholder:
                feature.common = feature.start + i
        while feature.missing > feature.start and math.isnan(
            values[keys[feature.missing - feature.start - 1] & mask]
        ):
            feature.missing -= 1
        if feature.missing < feature.stop:
            order[feature.missing] |= NEW_VALUE
    return len(chunk.features)


@kernel()
def _cut_bins(features: Array, order: Array, bins_per_root: float, most_bins: int) -> None:
    """Mark where bins begin. They narrow towards both ends, where one row changes the gain most."""
    for column in range(len(features)):
        feature = features[column]
        entries = order[feature.start : feature.stop]
        n, n_values = len(entries), 0
        for i in range(n):
            n_values += entries[i] >= NEW_VALUE
        wanted = lesser(bins_per_root * math.sqrt(n) + 2, most_bins)
        one_per_value = feature.categorical or n_values <= wanted
        common, missing = feature.common - feature.start, feature.missing - feature.start
        feature.common_bin, n_bins, start = -1, 0, 0
        while start < n:
            entries[start] |= NEW_BIN
            if start == common:
                feature.common_bin = n_bins
            n_bins += 1
            width = (
                0 if one_per_value else np.int64(math.pi * math.sqrt(start * (n - start)) / wanted)
            )
            limit = common if start <= common else missing
            stop = lesser(start + width, limit)
            while start < stop < n and entries[stop] < NEW_VALUE:  # back to a change of value
                stop -= 1
            if stop <= start:  # one value is wider than a bin: it gets its own
                stop = start + 1
                while stop < n and entries[stop] < NEW_VALUE:
                    stop += 1
            start = stop
        feature.n_bins = n_bins


@kernel()
def _resolve_entries(
    features: Array, order: Array, values: Array, rows: Array, spare: Array
) -> None:
    """For sparse columns, turn entry indices into rows, and put `values` in sorted order."""
    for column in range(len(features)):
        start, stop = features[column].start, features[column].stop
        for position in range(start, stop):
            entry = start + (order[position] & ROW)
            spare[position - start] = values[entry]
            order[position] = order[position] & ~ROW | rows[entry]
        for position in range(start, stop):
            values[position] = spare[position - start]


@kernel()
def _index_bins(first: int, stop: int, columns: Columns) -> None:
    """Fill the bin arrays for some features from the marks in `order`."""
    for column in range(first, stop):
        feature = columns.features[column]
        bin_index = feature.first_bin - 1
        for position in range(feature.start, feature.stop):
            entry = columns.order[position]
            if entry & NEW_BIN:
                bin_index += 1
                columns.bin_start[bin_index] = position
            elif entry & NEW_VALUE:
                columns.bin_mixed[bin_index] = True
            columns.bin_stop[bin_index] = position + 1
