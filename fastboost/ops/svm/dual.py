"""The norm penalty's dual, by sequential minimal optimisation on a float32 Gram matrix.

With f = K alpha + b, the dual minimises 1/2 alpha' (K + 1 / costs) alpha - y' alpha, where the
alphas sum to 0 and each has its row's sign. Call y - (K + 1 / costs) alpha a row's *wish*: the bias
that would suit it. Each step moves some alpha from a row with a low wish to the row with the
highest, and the end is near when no such pair differs by `tol`. The low row is the one that gains
most, as in Fan, Chen and Lin (2005).
"""

from typing import Any

import numpy as np

from .. import tuning
from .._runtime import Array, greater, inline, kernel, lesser, wide_vectors
from .._runtime.results import all_or_none, map_tasks
from .loss import Solution, Stop

type Single = Any  # a float32, which one float64 in an expression would widen

_BARRED = np.float32(1e30)  # added to a wish, it keeps a row from being chosen
_ZERO, _TINY = np.float32(0), np.float32(1e-30)
_OVERSHOOT = 1.25  # going past each pair's minimum saves a sixth of the steps at a high C
_LARGEST_ERROR = 1e-6  # of float32 sums, generously


def solve_dual(gram: Array, signs: Array, costs: Array, stop: Stop) -> list[Solution] | None:
    """Each plane's theta is alpha, and then the bias. An iteration is a step for every row.

    None if that takes longer than Newton's method would, or needs more digits than float32 has.
    """
    n_rows, lengths = len(gram), gram.diagonal()
    # A row is left out only if it counts for nothing beside the kernel and beside the other rows.
    is_absent = costs < 1e-20 * min(1 / max(float(lengths.max()), 1e-30), costs.max())
    ridges = (1 / np.where(is_absent, 1.0, costs).clip(1e-30)).astype(np.float32)
    diagonal = lengths + ridges
    if not 1e-20 < diagonal.min() <= diagonal.max() < 1e28:
        return None
    most_steps = n_rows * min(stop.max_iter, tuning.most_dual_sweeps(n_rows))
    steps_per_call = 1 + int(tuning.LONGEST_TASK_COST) // n_rows

    def solve(plane: int) -> Solution | None:
        alphas, y = np.zeros(n_rows), signs[plane]
        bars = np.array([(y < 0) | is_absent, (y > 0) | is_absent]) * _BARRED
        wishes, gains, n_steps = y.astype(np.float32), np.empty(n_rows, np.float32), 0
        arguments = gram, ridges, diagonal, y, alphas, wishes, bars, gains, stop.tol
        while True:
            limit = min(steps_per_call, most_steps - n_steps)
            taken, high, low = _take_steps(*arguments, limit)
            n_steps += taken
            if taken < limit or n_steps == most_steps:
                break
        converged, n_iter = high - low < stop.tol, -(-n_steps // n_rows)
        error = _LARGEST_ERROR * np.sqrt(alphas**2 @ lengths * lengths.max())
        if not (error < stop.tol and (converged or n_iter == stop.max_iter)):
            return None
        bias = wishes[alphas != 0].mean(dtype=float) if alphas.any() else y[~is_absent].mean()
        value = float(alphas @ (y + wishes)) / 2
        return Solution(np.append(alphas, bias), value, n_iter, converged)

    return all_or_none(map_tasks(solve, len(signs), len(signs) * n_rows * (100 + n_rows / 2)))


@kernel()
def _take_steps(
    gram: Array,
    ridges: Array,
    diagonal: Array,
    signs: Array,
    alphas: Array,
    wishes: Array,
    bars: Array,
    gains: Array,
    tol: float,
    limit: int,
) -> tuple[int, float, float]:
    """Returns the number of steps taken, and the highest and lowest wish that could move.

    `bars[0]` is huge where a row's alpha cannot rise, and `bars[1]` where it cannot fall.
    """
    wide_vectors()
    i = j = taken = 0
    amount = 0.0
    while True:
        high, low = _shift_wishes(gram[i], gram[j], np.float32(amount), bars, wishes, gains)
        if taken == limit or not tol <= high - low < _BARRED:
            return taken, high, low
        i = _find(gains, high)
        j = _find(gains, _fill_gains(gram[i], diagonal, diagonal[i], high, wishes, bars[1], gains))
        curvature = greater(diagonal[i] + diagonal[j] - 2.0 * gram[i, j], ridges[i] + ridges[j])
        amount = _OVERSHOOT * (wishes[i] - wishes[j]) / curvature
        amount = lesser(amount, -alphas[i]) if signs[i] < 0 else amount
        amount = lesser(amount, alphas[j]) if signs[j] > 0 else amount
        for row, change in ((i, amount), (j, -amount)):
            alphas[row] += change
            wishes[row] -= change * ridges[row]
            bars[0 if signs[row] < 0 else 1, row] = _ZERO if alphas[row] else _BARRED
        taken += 1


@inline("contract", "nnan", "nsz")
def _shift_wishes(
    rising: Array, falling: Array, amount: Single, bars: Array, wishes: Array, candidates: Array
) -> tuple[Single, Single]:
    """Follow a step. `candidates` gets the wishes of the rows whose alpha can rise."""
    wide_vectors()
    high, low, cannot_rise, cannot_fall = -_BARRED, _BARRED, bars[0], bars[1]
    for row in range(len(wishes)):
        wish = wishes[row] - amount * (rising[row] - falling[row])
        wishes[row], candidates[row] = wish, wish - cannot_rise[row]
        high, low = greater(high, candidates[row]), lesser(low, wish + cannot_fall[row])
    return high, low


@inline("contract", "nnan", "nsz")
def _fill_gains(
    products: Array,
    diagonal: Array,
    own: Single,
    high: Single,
    wishes: Array,
    bars: Array,
    gains: Array,
) -> Single:
    """What the dual gains if each row gives to the one with the wish `high`. Returns the most."""
    wide_vectors()
    most = _ZERO
    for row in range(len(wishes)):
        lead = greater(high - wishes[row] - bars[row], _ZERO)
        curvature = own + diagonal[row] - products[row] - products[row]
        gains[row] = lead * lead / greater(curvature, _TINY)
        most = greater(most, gains[row])
    return most


@inline()
def _find(values: Array, wanted: Single) -> int:
    """The last place of a value, or 0. Without a branch, the loop vectorises."""
    wide_vectors()
    found = np.int32(0)
    for place in range(len(values)):
        found = greater(found, np.int32(place) if values[place] == wanted else np.int32(0))
    return int(found)
