"""The table stored a second time, row by row, as lists of bins.

Features are grouped into *panels* whose histograms fit in cache. A panel that is mostly common
values is *ragged*: it leaves them out. Any other has a bin for every cell.
"""

import numpy as np

from ... import tuning
from ..._runtime import (
    Array,
    Bundle,
    get_num_threads,
    greater,
    kernel,
    lesser,
    record_type,
    run_ranges,
    run_tasks,
    task_count,
)
from .columns import NEW_BIN, ROW, Columns, run_edges

_PANEL = record_type(
    [
        ("first_feature", np.int64),  # it holds the features from here
        ("stop_feature", np.int64),  # up to here
        ("start", np.int64),  # its first entry in `bins`
        ("ragged", np.int64),  # its row of `row_starts`, or -1 if it has a bin for every cell
    ]
)
_TILE = 256  # rows that are transposed together


class Panels(Bundle):
    layout: Array  # [panel] of _PANEL
    bins: Array  # each panel's rows in turn; a bin is counted from the panel's first
    row_starts: Array  # [ragged panel, row]: where its bins start, counted from the panel's start


def count_entries(columns: Columns) -> Array:
    """Each feature's cells that do not hold its common value."""
    features = columns.features
    return features["stop"] - features["start"] - (features["common"] >= 0)


def make_panels(columns: Columns, n_rows: int) -> Panels:
    entries = count_entries(columns)
    bin_type = tuning.bin_type(n_rows, int(entries.sum()), len(columns.bin_start))
    edges = _cut_panels(columns, entries, n_rows, np.iinfo(bin_type).max)
    layout = np.zeros(len(edges) - 1, _PANEL)
    layout["first_feature"], layout["stop_feature"] = edges[:-1], edges[1:]
    n_entries, n_cells = np.add.reduceat(entries, edges[:-1]), np.diff(edges) * n_rows
    is_ragged = n_entries < tuning.RAGGED_BELOW * n_cells
    sizes = np.where(is_ragged, n_entries, n_cells)
    layout["start"] = sizes.cumsum() - sizes
    layout["ragged"] = np.where(is_ragged, is_ragged.cumsum() - 1, -1)
    ragged, cost = np.flatnonzero(is_ragged), tuning.scatter_cost(int(entries.sum()))
    panels = Panels(
        layout, np.empty(sizes.sum(), bin_type), np.zeros((len(ragged), n_rows + 1), np.uint32)
    )
    run_tasks(lambda i: _fill_ragged(columns, panels, int(ragged[i])), len(ragged), cost)
    if not is_ragged.all():
        _fill_full(columns, panels, n_rows)
    return panels


def _fill_full(columns: Columns, panels: Panels, n_rows: int) -> None:
    """A few columns at a time are laid out alone, where scattered writes stay in cache."""
    n_features, layout = len(columns.features), panels.layout
    width = min(max(n_features // 4, get_num_threads()), n_features)
    by_column = np.empty((width, n_rows), panels.bins.dtype)
    cost = tuning.scatter_cost(by_column.size)
    for first in range(0, n_features, width):
        some = by_column[: n_features - first]
        run_ranges(_fill_columns, len(some), columns, layout, first, some, cost=cost)
        run_ranges(_transpose, n_rows, panels, first, some, cost=cost)


def _cut_panels(columns: Columns, entries: Array, n_rows: int, largest_bin: int) -> list[int]:
    """The first feature of each panel, and the number of features. Panels cost about the same."""
    n_bins = columns.features["n_bins"]
    n_entries, total_bins = int(entries.sum()), len(columns.bin_start)
    threads = min(
        task_count(tuning.root_cost(n_entries, total_bins), len(entries)), get_num_threads()
    )
    multiple = tuning.panel_multiple(n_rows, n_entries, threads)
    wanted = max(tuning.panels_wanted(n_rows, n_entries, total_bins), 3 * total_bins / largest_bin)
    n_panels = multiple * max(1, round(wanted / multiple))
    work = tuning.histogram_costs(entries, n_bins)
    # A panel is full at 1, which keeps its bins within their dtype and its entries within 32 bits.
    fullness = np.maximum(
        work * (n_panels / work.sum()), n_bins / (0.45 * largest_bin) + entries / 2**30
    )
    return run_edges((fullness.cumsum() - fullness / 2).astype(np.int64))


@kernel()
def _fill_ragged(columns: Columns, panels: Panels, index: int) -> None:
    panel = panels.layout[index]
    bins, row_start = panels.bins[panel.start :], panels.row_starts[panel.ragged]
    # Make each entry the end of its row. Filling backwards then leaves it the start.
    for column in range(panel.first_feature, panel.stop_feature):
        feature = columns.features[column]
        for position in range(feature.start, feature.stop):
            row_start[columns.order[position] & ROW] += position != feature.common
    for row in range(1, len(row_start)):
        row_start[row] += row_start[row - 1]
    first_bin = columns.features[panel.first_feature].first_bin
    for column in range(panel.stop_feature - 1, panel.first_feature - 1, -1):
        feature = columns.features[column]
        for own in range(feature.first_bin, feature.first_bin + feature.n_bins):
            entries = columns.order[columns.bin_start[own] : columns.bin_stop[own]]
            for i in range(len(entries) if own - feature.first_bin != feature.common_bin else 0):
                row = entries[i] & ROW
                row_start[row] -= 1
                bins[row_start[row]] = own - first_bin


@kernel()
def _fill_columns(
    first: int, stop: int, columns: Columns, layout: Array, offset: int, by_column: Array
) -> None:
    """Fill `by_column[first:stop]` with the bins of the features `offset` further on."""
    for index in range(len(layout)):
        panel = layout[index]
        first_bin = columns.features[panel.first_feature].first_bin
        last = lesser(offset + stop, panel.stop_feature) if panel.ragged < 0 else 0
        for column in range(greater(offset + first, panel.first_feature), last):
            feature, cells = columns.features[column], by_column[column - offset]
            for row in range(len(cells) if feature.common >= 0 else 0):
                cells[row] = feature.first_bin + feature.common_bin - first_bin
            entries = columns.order[feature.start : feature.stop]
            own = feature.first_bin - first_bin - 1
            for i in range(len(entries)):
                own += entries[i] & NEW_BIN != 0
                if feature.start + i != feature.common:
                    cells[entries[i] & ROW] = own


@kernel()
def _transpose(first: int, stop: int, panels: Panels, offset: int, by_column: Array) -> None:
    """Copy the rows from `first` to `stop` of those columns into their panels."""
    for index in range(len(panels.layout)):
        panel = panels.layout[index]
        width = panel.stop_feature - panel.first_feature
        low = greater(offset, panel.first_feature)
        high = lesser(offset + len(by_column), panel.stop_feature)
        for start in range(first, stop if panel.ragged < 0 and low < high else first, _TILE):
            for column in range(low, high):
                cells = by_column[column - offset, start:]
                bins = panels.bins[panel.start + start * width + column - panel.first_feature :]
                for i in range(lesser(_TILE, stop - start)):
                    bins[np.uint64(i * width)] = cells[i]
