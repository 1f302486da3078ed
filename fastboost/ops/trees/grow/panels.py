"""The table stored a second time, row by row, as lists of bins.

Features are grouped into *panels* whose histograms fit in cache. A panel belongs to one thread and
its rows are added in ascending order, so the sums do not depend on the number of threads.
"""

from itertools import pairwise

import numpy as np

from ... import tuning
from ..._runtime import Array, Bundle, kernel, run_tasks, task_count
from .columns import ROW, Columns, run_edges


class Panel(Bundle):
    first_feature: int  # it holds the features from here
    stop_feature: int  # up to here
    first_bin: int  # and so the bins from here
    stop_bin: int  # up to here
    bins: Array  # each row's bins in turn, counted from `first_bin`, without common bins
    row_start: Array  # [row]: where its bins start; empty unless the panel is ragged
    is_ragged: bool  # whether some row lacks a bin for some feature


def feature_costs(columns: Columns) -> Array:
    """Of filling and scanning each feature's histogram, relative to the others."""
    features = columns.features
    return tuning.histogram_costs(features["stop"] - features["start"], features["n_bins"])


def make_panels(columns: Columns, n_rows: int) -> list[Panel]:
    """Panels of about equal cost, and equally many for each thread."""
    features = columns.features
    entries = features["stop"] - features["start"] - (features["common"] >= 0)
    n_entries, total_bins, n_bins = int(entries.sum()), len(columns.bin_start), features["n_bins"]
    threads = task_count(tuning.root_cost(n_entries, total_bins), len(features))
    wanted = tuning.panels_wanted(n_rows, n_entries, total_bins)
    n_panels = threads * max(1, round(wanted / threads))
    work = feature_costs(columns)
    # A panel is full at 1, which keeps its bins within 16 bits and its entries within 32.
    fullness = np.maximum(work * (n_panels / work.sum()), n_bins / 30_000 + entries / 2**30)
    edges = run_edges((fullness.cumsum() - fullness / 2).astype(np.int64))
    first_bins = [*features["first_bin"][edges[:-1]].tolist(), total_bins]
    panels = []
    for i, (first, stop) in enumerate(pairwise(edges)):
        bins = np.empty(entries[first:stop].sum(), np.uint16)
        ragged = len(bins) < n_rows * (stop - first) or features["common"][first:stop].max() >= 0
        row_start = np.zeros(n_rows + 1 if ragged else 0, np.uint32)
        panels.append(
            Panel(first, stop, first_bins[i], first_bins[i + 1], bins, row_start, bool(ragged))
        )
    run_tasks(lambda i: _fill_panel(columns, panels[i]), len(panels), tuning.panel_cost(n_entries))
    return panels


@kernel()
def _fill_panel(columns: Columns, panel: Panel) -> None:
    row_start, width = panel.row_start, panel.stop_feature - panel.first_feature
    if panel.is_ragged:  # make each entry the end of its row; filling backwards leaves the start
        for column in range(panel.first_feature, panel.stop_feature):
            feature = columns.features[column]
            for position in range(feature.start, feature.stop):
                row_start[columns.order[position] & ROW] += position != feature.common
        for row in range(1, len(row_start)):
            row_start[row] += row_start[row - 1]
    for column in range(panel.stop_feature - 1, panel.first_feature - 1, -1):
        feature = columns.features[column]
        for index in range(feature.first_bin, feature.first_bin + feature.n_bins):
            if index - feature.first_bin == feature.common_bin:
                continue
            entries = columns.order[columns.bin_start[index] : columns.bin_stop[index]]
            for i in range(len(entries)):
                row = entries[i] & ROW
                if panel.is_ragged:
                    row_start[row] -= 1
                    panel.bins[row_start[row]] = index - panel.first_bin
                else:
                    panel.bins[row * width + column - panel.first_feature] = index - panel.first_bin
