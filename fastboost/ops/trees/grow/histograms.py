"""The weight of each class in each bin of each node, filled as `plans.py` has decided.

A node of many rows is read in *stripes* of chunks, each into a histogram of its own, so that
threads can share it. Their number does not depend on the threads, and they are added up in order.
"""

from typing import Any

import numpy as np

from ... import tuning
from ..._runtime import (
    Array,
    Bundle,
    add_lanes,
    aligned_zeros,
    inline,
    kernel,
    lesser,
    prefetch,
    spliced,
    wide_vectors,
)
from .growth import Growth, is_for_stumps, target_scale, target_share
from .panels import Panels
from .problem import Problem
from .resolutions import Resolutions
from .segments import Segments, gather_rows
from .workspace import Workspace

_LOOKAHEAD = 32
_CLEARING = 100  # a stripe's cost apart from its rows, in rows


class Histograms(Bundle):
    """The root's histogram, a room for each of the last two levels' and the stripes, end to end."""

    sums: Array  # [place, channel]: a node's bins start at its `place`
    cells: Array  # the same memory, flat
    root_bins: int
    room: int  # the most bins in one level
    stripes_start: int
    stripe_rows: int  # the fewest rows in a stripe, where there are several
    row_cost: float  # of reading one
    bin_cost: float  # of scanning one
    node_cost: float  # of searching a node, apart from those
    amounts: Array  # [leaf of the last tree, class]: what multiple of a row's weight the root adds
    kept: Array  # [channel]: what multiple of the last root to start from; repeated, to vectorise
    rounding: Array  # [class]: bounds the error of the root


class Reading(Bundle):
    """Where a task finds a node's rows, and their bins."""

    segments: Segments
    panels: Panels
    resolutions: Resolutions
    rows: Array  # scratch


def new_histograms(
    space: Workspace, resolutions: Resolutions, are_panels_whole: bool
) -> Histograms:
    """`are_panels_whole` says that tasks which share out the root have panels of their own."""
    table, growth, problem = space.table, space.growth, space.example
    n_bins, n_channels, widest = table.n_bins, problem.bin_width, len(growth.nodes) // 4
    last_level = widest * int(resolutions.first_bins[-1, -1])
    room = min(
        tuning.histogram_room(table.n_entries, n_channels, last_level),
        0 if is_for_stumps(growth) else n_bins * widest,
    )
    stripe_rows = tuning.stripe_rows(table.n_rows, table.n_entries, n_bins, n_channels)
    # Those after each node's first. A task that has whole panels needs only one at a time.
    n_stripes = max(table.n_rows // stripe_rows - 1, 0) * (len(growth.chunk_totals) > 1)
    if not room and are_panels_whole:
        n_stripes = min(n_stripes, 1)
    sums = aligned_zeros((n_bins + 2 * room + n_stripes * n_bins, n_channels))
    return Histograms(
        sums,
        sums.ravel(),
        root_bins=n_bins,
        room=room,
        stripes_start=n_bins + 2 * room,
        stripe_rows=stripe_rows,
        row_cost=tuning.fill_cost(table.n_entries / table.n_rows),
        bin_cost=tuning.scan_cost(n_channels),
        node_cost=tuning.node_cost(table.n_features, table.n_categories, problem.n_classes),
        amounts=np.zeros((len(growth.nodes), problem.n_classes)),
        kept=np.zeros(n_channels * 64),
        rounding=np.zeros(n_channels),
    )


@kernel()
def fill_ahead(
    growth: Growth,
    histograms: Histograms,
    reading: Reading,
    task: int,
    n_tasks: int,
    problem: Problem,
) -> None:
    """Fill one task's share of the stripes and panels that are read before the search starts."""
    wide_vectors()
    level, n_panels = growth.level[0], len(reading.panels.layout)
    total = done = 0.0
    for node in range(level.first, level.stop):
        state = growth.states[node]
        if state.n_stripes >= level.ahead_from:
            total += n_panels * (state.n_read + _CLEARING * state.n_stripes)
    for node in range(level.first, level.stop):
        state = growth.states[node]
        for stripe in range(state.n_stripes if state.n_stripes >= level.ahead_from else 0):
            work = state.n_read / state.n_stripes + _CLEARING
            n_bins = reading.resolutions.first_bins[state.resolution, -1]
            place = place_of_stripe(state, stripe, n_bins)
            for panel in range(n_panels):
                if np.int64((done + work / 2) / total * n_tasks) == task:
                    fill_stripe(growth, problem, histograms, reading, node, stripe, panel, place)
                done += work


@inline()
def fill_stripe(
    growth: Growth,
    problem: Problem,
    histograms: Histograms,
    reading: Reading,
    node: int,
    stripe: int,
    index: int,
    place: int,
) -> None:
    """Read one stripe of a node and the panel with this index into the histogram at a place."""
    wide_vectors()
    state, panel, segments = growth.states[node], reading.panels.layout[index], reading.segments
    firsts = reading.resolutions.first_bins[state.resolution]
    line = histograms.cells[
        cells_of(problem, firsts, place, panel.first_feature, panel.stop_feature)
    ]
    if node == 0 and stripe == 0 and not problem.is_regression:
        for start in range(0, len(line), len(histograms.kept)):
            piece = line[start : start + len(histograms.kept)]
            for i in range(len(piece)):
                piece[i] *= histograms.kept[i]
    else:
        for i in range(len(line)):
            line[i] = 0.0
    n_chunks, n_done = len(segments.of) // state.n_stripes, 0
    chunk, stop = stripe * n_chunks, (stripe + 1) * n_chunks
    while chunk < stop:
        count, chunk, n_done = gather_rows(
            segments, problem, node, chunk, stop, n_done, reading.rows
        )
        _add_rows(growth, problem, histograms, reading, node, index, reading.rows[:count], line)


@spliced
def _add_rows(
    growth: Growth,
    problem: Problem,
    histograms: Histograms,
    reading: Reading,
    node: int,
    index: int,
    rows: Array,
    line: Array,
) -> None:
    state, panel = growth.states[node], reading.panels.layout[index]
    resolutions = reading.resolutions
    entries, width = reading.panels.bins[panel.start :], panel.stop_feature - panel.first_feature
    is_ragged, row_starts = panel.ragged >= 0, reading.panels.row_starts
    merged = resolutions.merged_in_panel[state.resolution]
    merged = merged[resolutions.first_bins[0, panel.first_feature] :]
    low, scale, is_finest = state.low, target_scale(state), state.resolution == 0
    count, ragged = 0.0 if node == 0 and histograms.kept[-1] else 1.0, np.uint64(panel.ragged)
    for i in range(0 if is_ragged else lesser(_LOOKAHEAD, len(rows))):
        prefetch(entries, rows[i] * width)
        prefetch(entries, rows[i] * width + width - 1)
    for i in range(len(rows)):
        row, later = rows[i], rows[np.uint64(lesser(i + _LOOKAHEAD, len(rows) - 1))]
        start, length, later_start = row * width, width, later * width
        if is_ragged:
            start = np.int64(row_starts[ragged, row])
            later_start = np.int64(row_starts[ragged, later])
            length = row_starts[ragged, row + np.uint32(1)] - start
        prefetch(entries, later_start)
        prefetch(entries, later_start + lesser(width - 1, 32))
        prefetch(problem.weights, later)
        weight, label, share = problem.weights[row], np.uint64(0), 0.0
        if problem.is_regression:
            prefetch(problem.targets, later)
            share = target_share(problem.targets[row], low, scale)
        else:
            prefetch(problem.labels, later)
            label = np.uint64(problem.labels[row])
            if node == 0:
                weight *= histograms.amounts[growth.node_of_row[row], label]
        if is_finest:
            for j in range(length):
                _add(problem, line, entries[np.uint64(start + j)], label, weight, share, count)
        else:
            for j in range(length):
                own = merged[entries[np.uint64(start + j)]]
                _add(problem, line, own, label, weight, share, count)


@inline()
def _add(
    problem: Problem, line: Array, own: Any, label: Any, weight: float, share: float, count: float
) -> None:
    first, part = np.uint64(problem.bin_width) * own, weight * share
    if problem.is_regression:
        add_lanes(line, first, (weight - part, part, count, part * share))
        return
    line[first + label] += weight
    if problem.min_leaf > 1:
        line[first + np.uint64(problem.n_classes)] += count


@inline()
def place_of_stripe(state: Any, stripe: int, n_bins: int) -> int:
    """A node's first stripe is read into its own histogram."""
    return state.stripe_place + (stripe - 1) * n_bins if stripe else state.place


@inline()
def cells_of(problem: Problem, first_bins: Array, place: int, first: int, stop: int) -> slice:
    """Of the features from `first` to `stop`, in a histogram that starts at `place`."""
    channels = problem.bin_width
    return slice((place + first_bins[first]) * channels, (place + first_bins[stop]) * channels)
