"""A small problem's whole loop in one compiled call, where Python would take most of the time.

The design is held transposed, with the bias as one more unknown, so that every pass runs along the
rows however few the unknowns are.
"""

import numpy as np

from .._products import add_transposed, dot, multiply
from .._runtime import Array, Bundle, bind, greater, inline, kernel, wide_vectors
from .._runtime.blas import new_error_code
from .bfgs import PATIENCE, add_rank_two, make_partner, proves_minimum
from .hessian import factorize, solve_with
from .line_search import NEWTON_STRETCH, NO_STRETCH, ROUNDING, choose_factor, search_line
from .loss import (
    Line,
    Solution,
    Stop,
    fill_curvatures,
    fill_pulls,
    least_value,
    penalty_along,
    value_along,
)

_CONVERGED, _OUT_OF_STEPS, _STUCK = range(3)


class _Space(Bundle):
    """The problem, and all the memory that its solution takes."""

    columns: Array  # [unknown, row]: the scaled design, and then ones
    penalty: Array  # [unknown], without the bias
    costs: Array  # [row]
    signs: Array  # [plane, row]
    beta: float
    tol: float
    max_iter: int
    bfgs_steps: int  # the most, before Newton's method takes over
    points: Array  # [here or there, theta or gradient, unknown]
    slacks: Array  # [here or there, row]
    direction: Array  # [unknown]
    partner: Array  # [unknown]: for BFGS's update
    by_row: Array  # [2, row]: scratch
    matrix: Array  # BFGS's inverse Hessian, or Newton's Hessian
    factor: Array  # Cholesky's
    failure: Array  # LAPACK's code


class SmallSolver:
    """Keeps its memory from one round of boosting to the next."""

    def __init__(
        self, signs: Array, n_unknowns: int, beta: float, is_newton: bool, stop: Stop
    ) -> None:
        self.n_unknowns, size, n_rows = n_unknowns, n_unknowns + 1, signs.shape[1]
        self._space = _Space(
            columns=np.ones((size, n_rows)),
            penalty=np.empty(n_unknowns),
            costs=np.empty(n_rows),
            signs=signs,
            beta=beta,
            tol=stop.tol,
            max_iter=stop.max_iter,
            bfgs_steps=0 if is_newton else PATIENCE,
            points=np.empty((2, 2, size)),
            slacks=np.empty((2, n_rows)),
            direction=np.empty(size),
            partner=np.empty(size),
            by_row=np.empty((2, n_rows)),
            matrix=np.empty((size, size)),
            factor=np.empty((size, size)),
            failure=new_error_code(),
        )
        self._planes = [bind(_minimize, self._space, plane) for plane in range(len(signs))]

    def solve(
        self, design: Array, scale: Array, penalty: Array, costs: Array
    ) -> list[Solution] | None:
        """None if rounding has stopped a solution."""
        space = self._space
        space.penalty[:], space.costs[:] = penalty, costs
        _transpose(design, scale, space.columns)
        solutions = []
        for minimize in self._planes:
            value, n_iter, outcome = minimize()
            if outcome == _STUCK:
                return None
            theta = space.points[0, 0].copy()
            solutions.append(Solution(theta, value, n_iter, outcome == _CONVERGED))
        return solutions


@kernel()
def _transpose(design: Array, scale: Array, columns: Array) -> None:
    for column in range(len(scale)):
        for row in range(len(design)):
            value = design[row, column] * scale[column]
            columns[column, row] = 0.0 if abs(value) < 1e-140 else value  # denormals are slow


@kernel()
def _minimize(space: _Space, plane: int) -> tuple[float, int, int]:
    """Returns J, the number of steps and the outcome. Theta is left in `points[0, 0]`."""
    wide_vectors()
    signs, theta, gradient = space.signs[plane], space.points[0, 0], space.points[0, 1]
    least, bfgs_steps, tol = least_value(signs, space.costs), space.bfgs_steps, space.tol
    for i in range(len(theta)):
        theta[i] = space.direction[i] = 0.0
        for j in range(len(theta)):
            space.matrix[i, j] = i == j
    value = _try_step(space, signs, 0.0)
    _take_step(space)
    if not value + dot(gradient, gradient) < np.inf:
        return value, 0, _STUCK
    for iteration in range(space.max_iter):
        is_newton, size = iteration >= bfgs_steps, value + least
        if not _find_direction(space, is_newton):
            return value, iteration, _STUCK
        slope = dot(space.direction, gradient)
        is_small = -slope <= tol * size
        if is_small and not is_newton and proves_minimum(gradient, space.penalty, size, tol):
            return value, iteration, _CONVERGED
        lower = _search(space, signs, value, slope, is_newton and -slope > ROUNDING * size)
        has_fallen = lower < value
        if has_fallen:
            if not is_newton:
                _update_estimate(space)
            _take_step(space)
            value = lower
        if is_newton and (is_small or not has_fallen):
            is_close = abs(slope) <= greater(tol, ROUNDING) * size
            return value, iteration + 1, _CONVERGED if is_close else _STUCK
        if not has_fallen:  # BFGS has stalled
            bfgs_steps = 0
    return value, space.max_iter, _OUT_OF_STEPS


@inline()
def _find_direction(space: _Space, is_newton: bool) -> bool:
    """False if Cholesky's factor has no digits left."""
    wide_vectors()
    gradient, direction, size = space.points[0, 1], space.direction, len(space.direction)
    if is_newton:
        _fill_hessian(space)
        if not factorize(space.matrix, space.factor, space.failure):
            return False
        for i in range(size):
            direction[i] = gradient[i]
        solve_with(space.factor, size, size, direction)
    else:
        multiply(space.matrix, gradient, direction)
    for i in range(size):
        direction[i] = -direction[i]
    return True


@inline()
def _fill_hessian(space: _Space) -> None:
    wide_vectors()
    curvatures, weighted, penalty = space.by_row[0], space.by_row[1], space.penalty
    fill_curvatures(space.costs, space.beta, space.slacks[0], curvatures)
    for i in range(len(space.columns)):
        column = space.columns[i]
        for row in range(len(column)):
            weighted[row] = curvatures[row] * column[row]
        multiply(space.columns[i:], weighted, space.matrix[i, i:])
        if i < len(penalty):
            space.matrix[i, i] += penalty[i] if penalty[i] > 0 else 1.0  # then it has no effect


@inline()
def _search(space: _Space, signs: Array, start: float, slope: float, may_stretch: bool) -> float:
    """Make the point that the line search finds `there`, and return its J."""
    whole = _try_step(space, signs, 1.0)
    factor = choose_factor(start, slope, whole, NEWTON_STRETCH if may_stretch else NO_STRETCH)
    if factor == 1:
        return whole
    penalty = penalty_along(space.penalty, space.points[0, 0], space.direction)
    line = Line(space.costs, space.beta, space.slacks[0], space.slacks[1], penalty)
    return _try_step(space, signs, search_line(value_along, line, start, slope, whole, factor)[0])


@inline()
def _try_step(space: _Space, signs: Array, length: float) -> float:
    """Make the end of a step `there`, and return its J."""
    wide_vectors()
    theta, gradient, slacks = space.points[1, 0], space.points[1, 1], space.slacks[1]
    for i in range(len(theta)):
        theta[i] = space.points[0, 0, i] + length * space.direction[i]
    for row in range(len(slacks)):
        slacks[row] = 0.0
    add_transposed(space.columns, theta, slacks)
    for row in range(len(slacks)):
        slacks[row] = 1 - signs[row] * slacks[row]
    value = fill_pulls(signs, space.costs, space.beta, slacks, space.by_row[0])[0]
    multiply(space.columns, space.by_row[0], gradient)
    for i in range(len(space.penalty)):
        value += space.penalty[i] * theta[i] * theta[i] / 2
        gradient[i] += space.penalty[i] * theta[i]
    return value


@inline()
def _update_estimate(space: _Space) -> None:
    """Uses up `here`, in whose place it leaves the step and the gradient's change."""
    here, there, partner = space.points[0], space.points[1], space.partner
    for i in range(len(partner)):
        here[0, i], here[1, i] = there[0, i] - here[0, i], there[1, i] - here[1, i]
    multiply(space.matrix, here[1], partner)
    if make_partner(here[0], here[1], partner):
        add_rank_two(0, len(partner), space.matrix, here[0], partner)


@inline()
def _take_step(space: _Space) -> None:
    """`there` becomes `here`."""
    wide_vectors()
    here, there = space.points[0], space.points[1]
    for i in range(len(space.direction)):
        here[0, i], here[1, i] = there[0, i], there[1, i]
    slacks, following = space.slacks[0], space.slacks[1]
    for row in range(len(slacks)):
        slacks[row] = following[row]
