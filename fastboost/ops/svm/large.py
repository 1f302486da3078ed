"""Newton's method and BFGS for a large problem: Python takes the steps, and shares their work out.

These also take over whatever problem is too badly scaled for a compiled loop.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import lapack

from .. import tuning
from .._runtime import kernel, serial_blas
from .._runtime.results import map_tasks
from .bfgs import PATIENCE, proves_minimum, symmetric_product, update_inverse_hessian
from .hessian import Hessian
from .line_search import ROUNDING
from .loss import Point, Problem, Solution, Stop, armijo_step, evaluate, least_value
from .rows import ExactSteps
from .sketch import Sketch, SketchedSteps, make_sketch

_ROUGH = 1e-3  # the tolerance for a starting point

_least_value, _proves_minimum = kernel("reassoc")(least_value), kernel()(proves_minimum)


def solve_large(problems: Sequence[Problem], method: str, stop: Stop) -> list[Solution]:
    """Solve problems that differ only in their signs."""
    n_rows, n_columns = problems[0].design.shape

    def solve(index: int) -> Solution:
        with np.errstate(all="ignore"):
            return minimize(problems[index], stop)

    is_shared = tuning.solves_side_by_side(n_rows, n_columns)
    cost = 4 * len(problems) * n_rows * n_columns if is_shared else 0
    with serial_blas(n_rows * n_columns**2 / 50), np.errstate(all="ignore"):
        minimize = _prepare_newton(problems) if method == "newton" else _bfgs
        return map_tasks(solve, len(problems), cost)


def _prepare_newton(problems: Sequence[Problem]) -> Callable[[Problem, Stop], Solution]:
    """The problems share a sketch, and the matrix of their first step."""
    first = problems[0]
    if sketch := make_sketch(first, len(problems)):
        hessian = Hessian(sketch.shrink(first))
        hessian.update(np.ones(len(first.signs)))
        return lambda problem, stop: _sketched_newton(problem, sketch, hessian.copy(), stop)
    steps = ExactSteps(first)
    if len(problems) == 1:
        return lambda problem, stop: _newton(problem, steps, _origin(problem), stop)
    steps.include_all_rows()
    return lambda problem, stop: _newton(problem, steps.copy(), _origin(problem), stop)


def _origin(problem: Problem) -> Point:
    origin = evaluate(problem, np.zeros(len(problem.scale) + 1), np.ones(len(problem.signs)))
    if not math.isfinite(origin.value + origin.gradient @ origin.gradient):
        raise ValueError("the objective overflows: the kernel function's values or C are too large")
    return origin


def _sketched_newton(problem: Problem, sketch: Sketch, hessian: Hessian, stop: Stop) -> Solution:
    small = sketch.shrink(problem)
    rough = _newton(small, hessian, _origin(small), stop._replace(tol=_ROUGH))
    start = evaluate(problem, rough.theta @ sketch.basis)
    return _newton(problem, SketchedSteps(problem, sketch, hessian, stop.tol), start, stop)


def _newton(
    problem: Problem, steps: Hessian | ExactSteps | SketchedSteps, point: Point, stop: Stop
) -> Solution:
    (tol, max_iter), least = stop, _least_value(problem.signs, problem.costs)
    for iteration in range(1, max_iter + 1):
        direction = steps.step(point)
        slope = float(direction @ point.gradient)
        fall = -slope / (point.value + least)
        # To stretch a tiny step would only magnify the rounding in its slacks.
        following = armijo_step(problem, point, direction, slope, stretch=fall > ROUNDING)
        point = following or point
        if fall <= tol or following is None:
            # Where the design's huge values cancel, the slacks carried along are fiction.
            value = evaluate(problem, point.theta).value
            uncertainty = max(abs(fall), abs(value - point.value) / (value + least))
            return Solution(point.theta, value, iteration, uncertainty <= max(tol, ROUNDING))
    return Solution(point.theta, point.value, max_iter, False)


def _bfgs(problem: Problem, stop: Stop) -> Solution:
    """BFGS from H = I. On badly scaled input its H can stall or promise too little, so unless the
    gradient itself proves that the minimum is reached, H restarts from the true inverse Hessian.
    """
    (tol, max_iter), least = stop, _least_value(problem.signs, problem.costs)
    point, hessian = _origin(problem), Hessian(problem)
    H, exact_at, restart_at = np.eye(len(point.theta)), -1, PATIENCE
    for iteration in range(max_iter):
        direction = -symmetric_product(H, point.gradient)
        slope = float(direction @ point.gradient)
        size = point.value + least
        is_small, is_exact = -slope <= tol * size, exact_at == iteration
        if (
            is_small
            and not is_exact
            and _proves_minimum(point.gradient, problem.penalty, size, tol)
        ):
            return Solution(point.theta, point.value, iteration, True)
        following = armijo_step(problem, point, direction, slope) if slope < 0 else None
        if following:
            step, change = following.theta - point.theta, following.gradient - point.gradient
            update_inverse_hessian(H, step, change)
            point = following
        if is_exact and 0 <= -slope <= tol * size:
            return Solution(point.theta, point.value, iteration + 1, True)
        if is_exact and following is None:  # the inverse has lost digits that the factor still has
            rest = _newton(problem, hessian, point, stop._replace(max_iter=max_iter - iteration))
            return rest._replace(n_iter=iteration + rest.n_iter)
        if following is None or iteration == restart_at:
            root = np.triu(lapack.dtrtri(hessian.factor(point.slacks))[0])
            H, exact_at, restart_at = root @ root.T, iteration + 1, iteration + PATIENCE // 10
    return Solution(point.theta, point.value, max_iter, False)
