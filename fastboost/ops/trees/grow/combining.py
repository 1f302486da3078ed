"""Completing a pair of histograms: reading what is left, adding stripes, and subtracting."""

import numpy as np

from ..._runtime import Array, add_lanes, inline, lesser, spliced, wide_vectors
from ..._runtime.switch import switch
from .bin_rows import BinRows
from .candidates import Search
from .growth import Growth, target_scale
from .histograms import Histograms, cells_of, fill_stripe, place_of_stripe
from .problem import Problem
from .resolutions import Resolutions


@spliced
def complete_histograms(
    growth: Growth,
    problem: Problem,
    histograms: Histograms,
    inside: BinRows,
    search: Search,
    first_node: int,
    stop_node: int,
) -> None:
    """Of two siblings, or the root. Unless they were read ahead, a task has whole panels."""
    first, stop, reading = search.first_feature, search.stop_feature, inside.reading
    for node in range(first_node, stop_node):
        state = growth.states[node]
        firsts = reading.resolutions.first_bins[state.resolution]
        if state.n_stripes >= growth.level[0].ahead_from:
            for stripe in range(1, state.n_stripes):
                place = place_of_stripe(state, stripe, firsts[-1])
                _add_stripe(problem, histograms, firsts, state.place, place, first, stop)
            continue
        for index in range(len(reading.panels.layout)):
            panel = reading.panels.layout[index]
            low, high = panel.first_feature, panel.stop_feature
            for stripe in range(state.n_stripes if first <= low < stop else 0):
                place = place_of_stripe(state, lesser(stripe, 1), 0)  # reused, to stay in cache
                fill_stripe(growth, problem, histograms, reading, node, stripe, index, place)
                if stripe:
                    _add_stripe(problem, histograms, firsts, state.place, place, low, high)
    for node in range(first_node, stop_node):
        if growth.states[node].subtracted:
            _subtract(inside, growth, problem, histograms, node, first, stop)


@inline()
def _add_stripe(
    problem: Problem,
    histograms: Histograms,
    first_bins: Array,
    target: int,
    source: int,
    first: int,
    stop: int,
) -> None:
    """Add the histogram at one place to another, for the features from `first` to `stop`."""
    wide_vectors()
    line = histograms.cells[cells_of(problem, first_bins, target, first, stop)]
    stripe = histograms.cells[cells_of(problem, first_bins, source, first, stop)]
    for i in range(len(line)):
        line[i] += stripe[i]


def _subtract_sibling(
    inside: BinRows,
    growth: Growth,
    problem: Problem,
    histograms: Histograms,
    node: int,
    first: int,
    stop: int,
) -> None:
    """Make a node's histogram its parent's less its sibling's, for some features."""
    wide_vectors()
    resolutions = inside.reading.resolutions
    own, rest = growth.states[node], growth.states[node + 1 if node % 2 else node - 1]
    whole, firsts = growth.states[own.parent], resolutions.first_bins[own.resolution]
    line = histograms.cells[cells_of(problem, firsts, own.place, first, stop)]
    sibling = histograms.cells[cells_of(problem, firsts, rest.place, first, stop)]
    _copy_parent(growth, problem, histograms, resolutions, node, first, stop)
    if not problem.is_regression:
        for i in range(len(line)):
            line[i] -= sibling[i]
        return
    # A node's two classes stand for the ends of its range of targets, which are shares of this one.
    scale = target_scale(own)
    a, b = (whole.low - own.low) * scale, (whole.high - own.low) * scale
    c, d = (rest.low - own.low) * scale, (rest.high - own.low) * scale
    for index in range(len(line) // 4):
        i = 4 * index
        weight, part, squares = _restate(line[i], line[i + 1], line[i + 3], a, b)
        less = _restate(sibling[i], sibling[i + 1], sibling[i + 3], c, d)
        line[i], line[i + 1] = weight - less[0] - (part - less[1]), part - less[1]
        line[i + 2], line[i + 3] = line[i + 2] - sibling[i + 2], squares - less[2]


_subtract = switch("is_for_stumps", [_subtract_sibling, lambda *_: None])


@inline()
def _restate(
    first: float, second: float, squares: float, low: float, high: float
) -> tuple[float, float, float]:
    """A bin's weight, and its sums times s and s**2, once 0 and 1 become `low` and `high`."""
    weight, width = first + second, high - low
    squares = low * low * weight + 2 * low * width * second + width * width * squares
    return weight, low * first + high * second, squares


@spliced
def _copy_parent(
    growth: Growth,
    problem: Problem,
    histograms: Histograms,
    resolutions: Resolutions,
    node: int,
    first: int,
    stop: int,
) -> None:
    """Give a node its parent's histogram, at its own resolution."""
    wide_vectors()
    own, cells = growth.states[node], histograms.cells
    whole = growth.states[own.parent]
    firsts, finer = resolutions.first_bins[own.resolution], resolutions.first_bins[whole.resolution]
    line = cells[cells_of(problem, firsts, own.place, first, stop)]
    parent = cells[cells_of(problem, finer, whole.place, first, stop)]
    if own.resolution == whole.resolution:
        for i in range(len(line)):
            line[i] = parent[i]
        return
    for i in range(len(line)):
        line[i] = 0.0
    finest = resolutions.first_fine[whole.resolution, finer[first] : finer[stop]]
    merged, offset = resolutions.merged[own.resolution], firsts[first]
    for index in range(len(finest)):
        i, width = index * problem.bin_width, problem.bin_width
        target = np.uint64((merged[finest[index]] - offset) * width)
        if problem.is_regression:
            add_lanes(line, target, (parent[i], parent[i + 1], parent[i + 2], parent[i + 3]))
            continue
        add_lanes(line, target, (parent[i], parent[i + 1]))
        for channel in range(2, width):
            line[target + np.uint64(channel)] += parent[i + channel]
