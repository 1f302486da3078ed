"""Newton's method and BFGS for the smooth SVM, both with Armijo's line search.

Both start at zero and stop when the fall in J that a Newton step predicts is below `tol` * J.
With many unknowns, Newton's method first solves a sketch of the problem.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from .. import _checks as checks
from .. import tuning
from .._runtime import Array, run_tasks, serial_blas
from .bfgs import symmetric_product, update_inverse_hessian
from .hessian import Hessian
from .loss import Point, Problem, armijo_step, evaluate, kernel_problem
from .rows import ExactSteps
from .sketch import Sketch, SketchedSteps, make_sketch

SOLVERS = ("newton", "bfgs")

_ROUNDING = 1e-7  # a predicted fall below this share of J may be lost in the rounding of f
_ROUGH = 1e-3  # the tolerance for a starting point
_BFGS_PATIENCE = 200


class Solution(NamedTuple):
    """Where a solver of the smooth SVM stopped.

    Attributes
    ----------
    theta : ndarray of shape (n_rows + 1,)
        A coefficient for each row, and then the bias. `solve_ssvm` turns it into decision values.
    value : float
        The objective there.
    n_iter : int
        The number of steps taken.
    converged : bool
        False if the steps ran out, or if rounding hid the minimum.
    """

    theta: Array
    value: float
    n_iter: int
    converged: bool


class _Stop(NamedTuple):
    """When a solver ends."""

    tol: float  # a step that promises a smaller share of J is the last
    least_value: float  # added to J in that share, since J may fall towards 0
    max_iter: int  # the most steps


def solve_ssvm(
    K: ArrayLike,
    y: ArrayLike,
    *,
    C: float = 1.0,
    beta: float = 100.0,
    sample_weight: ArrayLike | None = None,
    solver: str = "newton",
    tol: float = 1e-12,
    max_iter: int = 2000,
) -> Solution:
    """Train a smooth SVM, by minimising `ssvm_objective`.

    The result's `theta` is (a_1, ..., a_n, b): a coefficient for each training row, and then the
    bias. A row x has the decision value f(x) = sum_i s_i y_i a_i k(x, x_i) + b, where s are the row
    weights and k is the kernel function. It belongs to class +1 if f(x) > 0. For a table, that is
    ``gram(X_new, X) @ (sample_weight * y * theta[:-1]) + theta[-1]``.

    Parameters
    ----------
    K : array-like of shape (n_rows, n_rows)
        The Gram matrix.
    y : array-like of shape (n_rows,)
        The labels, -1 and +1.
    C : float, default=1.0
        The weight of the loss.
    beta : float, default=100.0
        The higher, the closer the smooth loss is to the squared hinge.
    sample_weight : array-like of shape (n_rows,), optional
        Non-negative; all 1 by default.
    solver : {"newton", "bfgs"}, default="newton"
        Both find the same minimum.
    tol : float, default=1e-12
        Stop when a Newton step promises to lower the objective by less than this share.
    max_iter : int, default=2000
        The most steps.

    Returns
    -------
    Solution
        With `theta`, `value`, `n_iter` and `converged`. Nothing warns, so check the last.

    Examples
    --------
    >>> from fastboost import ops
    >>> import numpy as np
    >>> X, y = np.array([[0.0], [1.0], [3.0], [4.0]]), np.array([-1, -1, 1, 1])
    >>> theta, value, n_iter, converged = ops.solve_ssvm(ops.gram(X, kernel="rbf"), y)
    >>> converged
    True
    >>> decisions = ops.gram([[0.5], [3.5]], X, kernel="rbf") @ (y * theta[:-1]) + theta[-1]
    >>> np.sign(decisions).tolist()
    [-1.0, 1.0]
    """
    checks.check_choice(solver, "solver", SOLVERS)
    tol, max_iter = checks.as_real(tol, "tol", above=0.0), checks.as_count(max_iter, "max_iter")
    problem = kernel_problem(K, y, C, beta, sample_weight)
    check_solver_fits(0, len(problem.scale), "SmoothSVC's n_centers gives a smaller problem")
    checks.check_finite(problem.design, "K")
    return minimize([problem], solver, tol, max_iter)[0]


def check_solver_fits(n_new_rows: int, n_unknowns: int, remedy: str) -> None:
    """Either solver holds about five square matrices, beside any design yet to be built."""
    n_bytes = 8.0 * n_unknowns * (n_new_rows + 5 * n_unknowns)
    checks.check_fits(n_bytes, f"a smooth SVM with {n_unknowns:,} unknowns", remedy)


def minimize(problems: Sequence[Problem], solver: str, tol: float, max_iter: int) -> list[Solution]:
    """Solve problems that differ only in their signs. `solve_ssvm` explains the options."""
    n_rows, n_columns = problems[0].design.shape
    solutions: dict[int, Solution] = {}

    def solve(index: int) -> None:
        problem = problems[index]
        with np.errstate(all="ignore"):
            # With one class J falls towards 0 for ever, so `tol` also gets an absolute meaning.
            total = float(problem.costs.sum())
            is_one_class = abs(problem.costs @ problem.signs) > (1 - 1e-12) * total
            least = total / 2 * (1e-20 if is_one_class else 1e-200)
            solutions[index] = method(problem, _Stop(tol, least, max_iter))

    with serial_blas(n_rows * n_columns**2 / 50), np.errstate(all="ignore"):
        method = _prepare_newton(problems) if solver == "newton" else _bfgs
        is_shared = tuning.solves_side_by_side(n_rows, n_columns)
        run_tasks(solve, len(problems), cost=len(problems) * n_rows * n_columns * 4 * is_shared)
    return [solutions[index] for index in range(len(problems))]


def _prepare_newton(problems: Sequence[Problem]) -> Callable[[Problem, _Stop], Solution]:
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


def _sketched_newton(problem: Problem, sketch: Sketch, hessian: Hessian, stop: _Stop) -> Solution:
    small = sketch.shrink(problem)
    rough = _newton(small, hessian, _origin(small), stop._replace(tol=_ROUGH))
    start = evaluate(problem, rough.theta @ sketch.basis)
    return _newton(problem, SketchedSteps(problem, sketch, hessian, stop.tol), start, stop)


def _newton(
    problem: Problem, steps: Hessian | ExactSteps | SketchedSteps, point: Point, stop: _Stop
) -> Solution:
    tol, least, max_iter = stop
    for iteration in range(1, max_iter + 1):
        direction = steps.step(point)
        slope = float(direction @ point.gradient)
        fall = -slope / (point.value + least)
        # To stretch a tiny step would only magnify the rounding in its slacks.
        following = armijo_step(problem, point, direction, slope, stretch=fall > _ROUNDING)
        point = following or point
        if fall <= tol or following is None:
            # Where the design's huge values cancel, the slacks carried along are fiction.
            value = evaluate(problem, point.theta).value
            uncertainty = max(abs(fall), abs(value - point.value) / (value + least))
            return Solution(point.theta, value, iteration, uncertainty <= max(tol, _ROUNDING))
    return Solution(point.theta, point.value, max_iter, False)


def _bfgs(problem: Problem, stop: _Stop) -> Solution:
    """BFGS from H = I. On badly scaled input its H can stall or promise too little, so unless the
    gradient itself proves that the minimum is reached, H restarts from the true inverse Hessian.
    """
    tol, least, max_iter = stop
    point, hessian = _origin(problem), Hessian(problem)
    H, exact_at, restart_at = np.eye(len(point.theta)), -1, _BFGS_PATIENCE
    # The penalty makes J strongly convex, so gradient^2 / penalty bounds the fall still to come.
    compliance = 1 / np.where(problem.penalty > 0, problem.penalty, np.inf)
    for iteration in range(max_iter):
        direction = -symmetric_product(H, point.gradient)
        slope = float(direction @ point.gradient)
        size = point.value + least
        is_small, is_exact = -slope <= tol * size, exact_at == iteration
        if is_small and not is_exact:
            squares = point.gradient**2
            if squares[:-1] @ compliance + squares[-1] / min(1.0, size) <= tol * size:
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
            H, exact_at, restart_at = root @ root.T, iteration + 1, iteration + _BFGS_PATIENCE // 10
    return Solution(point.theta, point.value, max_iter, False)
