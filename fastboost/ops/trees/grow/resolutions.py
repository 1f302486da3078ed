"""The bins again at coarser *resolutions*, so that a small node's histogram is small too.

Resolution 0 has the bins of `Columns`, and each later one merges neighbours of the one before.
Missing values, common values and categories are never merged.
"""

from collections.abc import Iterator

import numpy as np

from ... import tuning
from ..._runtime import Array, Bundle
from .columns import Columns
from .panels import Panels, count_entries


class Resolutions(Bundle):
    most_rows: Array  # [resolution]: the largest node that it suits
    first_bins: Array  # [resolution, feature]; and the number of all its bins
    common_bins: Array  # [resolution, feature]: counted from the feature's first, or -1
    first_fine: Array  # [resolution, bin]: the first of the finest bins in it; and their number
    is_mixed: Array  # [resolution, bin]: whether it holds more than one value
    merged: Array  # [resolution, finest bin]: the bin that it is part of
    merged_in_panel: Array  # the same, counted from the panel's first


def make_resolutions(columns: Columns, panels: Panels, n_rows: int, count: int) -> Resolutions:
    """Up to `count` of them: those that have clearly fewer bins than the one before."""
    features, n_bins = columns.features, len(columns.bin_start)
    starts, most_rows = [np.ones(n_bins, bool)], [n_rows]
    entries_per_row = count_entries(columns).sum() / n_rows
    for coarseness, is_start in _coarser_starts(columns, n_rows, count):
        if np.count_nonzero(is_start) < tuning.LEAST_MERGING * np.count_nonzero(starts[-1]):
            starts.append(is_start)
            wanted = tuning.bins_for_rows(n_rows) / coarseness
            most_rows.append(tuning.rows_for_bins(wanted, entries_per_row))
    merged = np.cumsum(starts, axis=1, dtype=np.uint32) - np.uint32(1)
    first_bins = np.c_[merged[:, features["first_bin"]], merged[:, -1] + 1].astype(np.int64)
    commons = merged[:, features["first_bin"] + features["common_bin"]] - first_bins[:, :-1]
    first_fine = np.full((len(starts), n_bins + 1), n_bins, np.uint32)
    is_mixed = np.zeros(merged.shape, bool)
    for index, is_start in enumerate(starts):
        firsts = np.flatnonzero(is_start)
        first_fine[index, : len(firsts)] = firsts
        is_mixed[index, merged[index, columns.bin_mixed | ~is_start]] = True
    panel_bins = np.append(features["first_bin"][panels.layout["first_feature"]], n_bins)
    bases = np.repeat(merged[:, panel_bins[:-1]], np.diff(panel_bins), axis=1)
    return Resolutions(
        np.array(most_rows, np.int64),
        np.ascontiguousarray(first_bins),
        np.ascontiguousarray(np.where(features["common_bin"] < 0, -1, commons)),
        first_fine,
        is_mixed,
        merged,
        (merged - bases).astype(panels.bins.dtype, order="C"),
    )


def _coarser_starts(columns: Columns, n_rows: int, count: int) -> Iterator[tuple[int, Array]]:
    """For 2, 4, 8, ... times wider bins, whether each of the finest starts one."""
    if count == 1:
        return
    features = columns.features

    def of_bins(field: Array) -> Array:
        return np.repeat(field, features["n_bins"])

    start, length = of_bins(features["start"]), of_bins(features["stop"] - features["start"])
    wanted = of_bins(tuning.bins_for_rows(features["stop"] - features["start"]))
    # As in `_cut_bins`, they narrow towards both ends.
    middles = ((columns.bin_start + columns.bin_stop) / 2 - start) / length
    places = (np.arcsin(np.sqrt(middles)) * (2 / np.pi) * wanted).astype(np.int64)
    is_fixed = of_bins(features["categorical"]) | (columns.bin_start == start)
    is_fixed |= columns.bin_start == of_bins(features["missing"])
    is_fixed |= np.isin(columns.bin_start - of_bins(features["common"]), (0, 1))
    sizes = of_bins(features["n_bins"])
    for shift in range(1, count):
        if tuning.bins_for_rows(n_rows) < tuning.FEWEST_BINS << shift:
            return
        is_start = is_fixed | (sizes <= np.maximum(1.5 * wanted / 2**shift, tuning.FEWEST_BINS))
        is_start[1:] |= places[1:] >> shift != places[:-1] >> shift
        yield 2**shift, is_start
