"""One step of Newton's method in the row space, on the rows of a working set."""

import math

import numpy as np

from .._products import add_transposed, dot
from .._runtime import Array, Bundle, greater, inline, record_type, wide_vectors
from .._runtime.blas import LOWER, PLAIN, TRANSPOSED, dpotrf, dsyrk, new_error_code
from .._runtime.lapack import RIGHT, dtrsm
from .hessian import DRIFT, solve_with
from .line_search import NEWTON_STRETCH, NO_STRETCH, ROUNDING, choose_factor, search_line
from .loss import Line, between, fill_curvatures, fill_pulls, value_along

# The factor's rows are ordered by the first of these that their slack exceeds.
_DEPTHS = (1.0, 0.4, 0.15, 0.06, 0.0, -math.inf)
_STATE = record_type(
    [("n_members", int), ("n_factored", int), ("bias", float), ("penalty", float), ("value", float)]
)


class WorkingSet(Bundle):
    """The problem on some of the rows, its *members*. Only the start of each array is in use."""

    beta: float
    state: Array  # one record: the number of members and of factored ones, and b, the penalty and J
    signs: Array  # [member]
    costs: Array  # [member]
    alphas: Array  # [member]
    slacks: Array  # [member]
    ends: Array  # [member]: the slacks after a whole step
    residuals: Array  # [member]: alpha plus its pull, which is 0 at the minimum
    curvatures: Array  # [member]
    step: Array  # [member]: in alpha
    change: Array  # [member]: Q step
    counted: Array  # [member]: the curvature that the factor holds, or 0
    order: Array  # [place]: the members in the factor
    roots: Array  # [place]: of their curvatures
    sides: Array  # [2, place]: right-hand sides, for the residuals and for the bias
    factor: Array  # [place, later place], flat: Cholesky's, of I + roots Q roots
    failure: Array  # LAPACK's code

    @classmethod
    def allocate(cls, n_rows: int, beta: float, factor: Array) -> WorkingSet:
        by_place = np.empty(n_rows, np.uint32), np.empty(n_rows), np.empty((2, n_rows))
        arrays = [*np.empty((10, n_rows)), *by_place, factor, new_error_code()]
        return cls(beta, np.zeros(1, _STATE), *arrays)


@inline()
def take_step(members: WorkingSet, products: Array, least: float) -> tuple[float, bool]:
    """Returns the share of J that the step promised, NaN if there is none, and whether J fell.

    `products` is Q among the members.
    """
    wide_vectors()
    state, size = members.state[0], len(products)
    alphas, slacks, ends = members.alphas[:size], members.slacks[:size], members.ends[:size]
    total_pull = _evaluate(members, size)
    if not _refactor(members, products):
        return math.nan, False
    bias_step = _find_step(members, products)
    step, change, start = members.step[:size], members.change[:size], state.value
    slope = dot(change, members.residuals) + total_pull * bias_step
    linear, square, promise = dot(alphas, change), dot(step, change) / 2, -slope / (start + least)

    line = Line(members.costs[:size], members.beta, slacks, ends, (state.penalty, linear, square))
    whole = value_along(line, 1.0)
    factor = choose_factor(
        start, slope, whole, NEWTON_STRETCH if promise > ROUNDING else NO_STRETCH
    )
    length, value = search_line(value_along, line, start, slope, whole, factor)
    # A fall too small to see is still taken: it sets the alphas of rows that have left to 0.
    if value < start or (length == 1 and value <= start * (1 + 1e-14)):
        for i in range(size):
            alphas[i] += length * step[i]
            slacks[i] = between(slacks[i], ends[i], length)
        state.bias += length * bias_step
        state.penalty += length * (linear + length * square)
        state.value = value
    return promise, value < start


@inline()
def _evaluate(members: WorkingSet, size: int) -> float:
    """Set the value, the residuals and the curvatures. Returns the sum of the pulls."""
    wide_vectors()
    state, residuals, curvatures = members.state[0], members.residuals, members.curvatures
    slacks = members.slacks[:size]
    loss, total = fill_pulls(members.signs, members.costs, members.beta, slacks, residuals)
    fill_curvatures(members.costs, members.beta, slacks, curvatures)
    for i in range(size):
        residuals[i] = members.alphas[i] + (residuals[i] if curvatures[i] > 0 else 0.0)
    state.value = state.penalty + loss
    return total


@inline()
def _refactor(members: WorkingSet, products: Array) -> bool:
    """Bring the factor to the curvatures. It is kept up to the first row whose own has moved."""
    wide_vectors()
    order, roots, factor, stride = members.order, members.roots, members.factor, len(products) | 1
    kept, n_factored = _order_rows(members, len(products))
    if kept == n_factored:
        return True
    for place in range(n_factored):
        first = greater(place, kept)
        source, line = products[order[place]], factor[place * stride + first :]
        later, later_roots, root = order[first:n_factored], roots[first:], roots[place]
        for j in range(len(later)):
            line[j] = root * later_roots[j] * source[later[j]]
        line[0] += place >= kept
    side, corner, n_new = factor[kept:], factor[kept * stride + kept :], n_factored - kept
    if kept:
        dtrsm(RIGHT, LOWER, TRANSPOSED, PLAIN, n_new, kept, 1.0, factor, stride, side, stride)
        dsyrk(LOWER, PLAIN, n_new, kept, -1.0, side, stride, 1.0, corner, stride)
    dpotrf(LOWER, n_new, corner, stride, members.failure)
    return members.failure[0] == 0


@inline()
def _order_rows(members: WorkingSet, size: int) -> tuple[int, int]:
    """List the rows with curvature. Returns how many keep their place, and how many there are.

    Rows deep inside the margin come first, because their curvature is the least likely to move.
    """
    state, order = members.state[0], members.order
    counted, curvatures, kept = members.counted, members.curvatures, 0
    while kept < state.n_factored:
        if abs(curvatures[order[kept]] - counted[order[kept]]) > DRIFT * curvatures[order[kept]]:
            break
        kept += 1
    for place in range(kept, state.n_factored):
        counted[order[place]] = 0.0
    count = kept
    for depth in _DEPTHS:
        for i in range(size):
            if (counted[i] == 0) & (curvatures[i] > 0) & (members.slacks[i] > depth):
                counted[i], order[count] = curvatures[i], i
                members.roots[count], count = math.sqrt(curvatures[i]), count + 1
    state.n_factored = count
    return kept, count


@inline()
def _find_step(members: WorkingSet, products: Array) -> float:
    """Set `step`, `change` and `ends`, and return the bias's step.

    Newton's equations are step + curvatures (Q step + bias's step) = -residuals, and the alphas
    must sum to 0. A row without curvature thus loses its alpha, and the factor gives the rest.
    """
    wide_vectors()
    size, n_factored = len(products), members.state[0].n_factored
    step, change, inside, excess = members.step, members.change, members.ends, 0.0
    order, roots = members.order[:n_factored], members.roots[:n_factored]
    pulls, shifts = members.sides[0], members.sides[1]
    for i in range(size):
        step[i] = 0.0 if members.counted[i] else -members.residuals[i]
        change[i], inside[i], excess = 0.0, 0.0, excess + members.alphas[i] + step[i]
    add_transposed(products, step, change)
    for place in range(n_factored):
        i, root = order[place], roots[place]
        pulls[place], shifts[place] = -members.residuals[i] / root - root * change[i], root
    for side in range(2 if n_factored else 0):
        solve_with(members.factor, n_factored, size | 1, members.sides[side])
    bias_step = (dot(roots, pulls) + excess) / dot(roots, shifts) if n_factored else 0.0
    for place in range(n_factored):
        i = order[place]
        step[i] = inside[i] = roots[place] * (pulls[place] - bias_step * shifts[place])
    add_transposed(products, inside, change)
    for i in range(size):
        members.ends[i] = members.slacks[i] - members.signs[i] * (change[i] + bias_step)
    return bias_step
