"""Which loop solves a problem, and the public `solve_ssvm`."""

from numpy.typing import ArrayLike

from .. import _checks as checks
from .. import tuning
from .._runtime import Array
from .large import solve_large
from .loss import Problem, Solution, Stop, kernel_problem
from .row_space import solve_by_rows
from .sketch import stiff_share
from .small import SmallSolver

SOLVERS = ("newton", "bfgs")


class Solver:
    """Solves a problem for each row of `signs`, again and again as designs and costs change."""

    def __init__(self, signs: Array, beta: float, method: str, stop: Stop) -> None:
        self._signs, self._beta, self._method, self._stop = signs, beta, method, stop
        self._small: SmallSolver | None = None

    def solve(self, design: Array, scale: Array, penalty: Array, costs: Array) -> list[Solution]:
        """The arguments are a `Problem`'s. `design` must be read-only."""
        (n_rows, n_unknowns), is_newton = design.shape, self._method == "newton"
        solutions = None
        if tuning.is_small_svm(n_rows, n_unknowns, is_newton):
            if not (self._small and self._small.n_unknowns == n_unknowns):
                self._small = SmallSolver(
                    self._signs, n_unknowns, self._beta, is_newton, self._stop
                )
            solutions = self._small.solve(design, scale, penalty, costs)
            if solutions:
                return solutions
        problems = [
            Problem(design, scale, penalty, each, costs, self._beta) for each in self._signs
        ]
        sizes = n_rows, n_unknowns, len(problems), costs.sum()
        if is_newton and tuning.row_space_pays(*sizes, lambda: stiff_share(problems[0])):
            solutions = solve_by_rows(problems, self._stop)
        return solutions or solve_large(problems, self._method, self._stop)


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
    chosen = Solver(problem.signs[None], problem.beta, solver, Stop(tol, max_iter))
    return chosen.solve(problem.design, problem.scale, problem.penalty, problem.costs)[0]


def check_solver_fits(n_new_rows: int, n_unknowns: int, remedy: str) -> None:
    """Either solver holds about five square matrices, beside any design yet to be built."""
    n_bytes = 8.0 * n_unknowns * (n_new_rows + 5 * n_unknowns)
    checks.check_fits(n_bytes, f"a smooth SVM with {n_unknowns:,} unknowns", remedy)
