"""The objective J, with its value and gradient from one pass over the matrix.

A `Problem` states it as f = design (scale a) + b with the penalty 1/2 sum penalty a^2. That covers
the full kernel, sampled centres, and the linear kernel function's d + 1 unknowns.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as checks
from .._products import add_transposed, count_parts, multiply
from .._runtime import Array, exp, inline, kernel, lesser, log1p, run_ranges, wide_vectors
from .line_search import NEWTON_STRETCH, NO_STRETCH, choose_factor, search_line

HINGE_BETA = 1e12  # p then differs from the hinge by less than 1e-12
_NEGLIGIBLE = 1e-12  # of the mean curvature


class Problem(NamedTuple):
    """One two-class smooth SVM."""

    design: Array  # [row, unknown], read-only
    scale: Array  # [unknown]: the factor on its column of the design
    penalty: Array  # [unknown]: the factor on half its square
    signs: Array  # [row]: its label, -1 or +1
    costs: Array  # [row]: C times its weight
    beta: float  # the sharpness of p

    @property
    def stiffness(self) -> Array:
        """The penalty, made positive: an unknown without one has no effect either."""
        return self.penalty + (self.scale == 0)


class Point(NamedTuple):
    """The objective at `theta`."""

    theta: Array  # the unknowns, and then the bias
    value: float  # J
    gradient: Array  # of J, by theta
    slacks: Array  # [row]: 1 less its margin y f


class Solution(NamedTuple):
    """Where a solver stopped.

    Attributes
    ----------
    theta : ndarray of shape (n_unknowns,)
        The point. The smooth SVM's is a coefficient for each row, and then the bias.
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


class Stop(NamedTuple):
    """When a solver ends."""

    tol: float  # a step that promises a smaller share of J is the last
    max_iter: int  # the most steps


class Line(NamedTuple):
    """The objective along a step. Slacks are linear along it, so a search needs no matrix."""

    costs: Array  # [row]
    beta: float
    slacks: Array  # [row]: at the start
    ends: Array  # [row]: the slacks after a whole step
    penalty: tuple[float, float, float]  # its coefficients as a polynomial in the step's length


def ssvm_objective(
    theta: ArrayLike,
    K: ArrayLike,
    y: ArrayLike,
    *,
    C: float = 1.0,
    beta: float = 100.0,
    sample_weight: ArrayLike | None = None,
) -> tuple[float, Array]:
    """Evaluate the smooth SVM's objective and its gradient.

    With row weights s and p(z) = ln(1 + exp(beta z)) / beta, the objective is
    J = 1/2 sum s a^2 + C/2 sum s p(1 - y f)^2, where f = K (s y a) + b are the decision values.

    Parameters
    ----------
    theta : array-like of shape (n_rows + 1,)
        (a_1, ..., a_n, b): a coefficient for each row, and then the bias.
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

    Returns
    -------
    value : float
        The objective.
    gradient : ndarray of shape (n_rows + 1,)
        Its derivatives by `theta`.

    Examples
    --------
    >>> from fastboost import ops
    >>> value, gradient = ops.ssvm_objective([0, 0, 0], [[1, 0], [0, 1]], [1, -1])
    >>> value, gradient.tolist()
    (1.0, [-1.0, -1.0, 0.0])
    """
    problem = kernel_problem(K, y, C, beta, sample_weight)
    unknowns = checks.as_floats(theta, "theta", 1).copy()
    checks.check_length(unknowns, "theta", len(problem.scale) + 1)
    point = evaluate(problem, unknowns)
    if not math.isfinite(point.value):
        checks.check_finite(unknowns, "theta")
        checks.check_finite(problem.design, "K")
        raise ValueError("the objective overflows: theta, K or C is too large")
    return point.value, point.gradient


def kernel_problem(
    K: ArrayLike, y: ArrayLike, C: float, beta: float, sample_weight: ArrayLike | None
) -> Problem:
    """Check everything but the values of `K`, which the first evaluation reveals."""
    matrix = checks.as_floats(K, "K", 2)
    if not 0 < len(matrix) == matrix.shape[1]:
        raise ValueError(f"K must be square and not empty, got shape {matrix.shape}")
    signs = checks.as_signs(y, "y", len(matrix)).copy()
    weights = checks.as_weights(sample_weight, "sample_weight", len(matrix)).copy()
    C, beta = checks.as_real(C, "C", above=0.0), checks.as_real(beta, "beta", above=0.0)
    return Problem(matrix, weights * signs, weights, signs, C * weights, beta)


def evaluate(problem: Problem, theta: Array, slacks: Array | None = None) -> Point:
    """The objective at `theta`. With known slacks, only the rows inside the margin are read."""
    n_rows, n_columns = problem.design.shape
    parts = np.empty((count_parts(n_rows, n_columns), 2 * n_columns + 66))
    is_known, gradient = slacks is not None, np.empty(n_columns + 1)
    slacks = np.empty(n_rows) if slacks is None else slacks
    cost = n_rows * (n_columns / 4 + 4)
    run_ranges(_sum_parts, len(parts), problem, theta, slacks, is_known, parts, cost=cost)
    value = _join_parts(problem.scale, problem.penalty, theta, parts, gradient)
    return Point(theta, value, gradient, slacks)


@inline("contract")
def _smooth_plus(slack: float, beta: float) -> tuple[float, float]:
    """p(slack) and its slope. Tails below 1e-20 are cut, so that far-off rows drop out."""
    scaled = abs(beta * slack)
    tail = exp(-scaled if scaled < 46 else -math.inf)
    plus = (slack if slack > 0 else 0.0) + log1p(tail) * (1 / beta)
    return plus, (1.0 if slack > 0 else tail) / (1 + tail)


@inline("reassoc", "contract")
def fill_pulls(
    signs: Array, costs: Array, beta: float, slacks: Array, pulls: Array
) -> tuple[float, float]:
    """A row's *pull* is dJ/df. Returns the rows' loss, and the sum of their pulls."""
    wide_vectors()
    loss = total = 0.0
    for row in range(len(slacks)):
        plus, slope = _smooth_plus(slacks[row], beta)
        loss += costs[row] * plus * plus + 0 * slacks[row]  # a slack that is not finite shows
        pulls[row] = -signs[row] * costs[row] * plus * slope
        total += pulls[row]
    return loss / 2, total


@kernel("reassoc", "contract")
def _sum_parts(
    first: int,
    stop: int,
    problem: Problem,
    theta: Array,
    slacks: Array,
    is_known: bool,
    parts: Array,
) -> None:
    """Each part holds design.T @ dJ/df, the sum of dJ/df, the loss, and scratch for the rest."""
    wide_vectors()
    n_rows, n_columns = problem.design.shape
    height = 64 if n_columns < 128 else 32 if n_columns < 1024 else 8
    for index in range(first, stop):
        part, loss, pull = parts[index], 0.0, 0.0
        direction, bias = part[n_columns + 66 :], theta[n_columns]
        for column in range(n_columns):
            part[column], direction[column] = 0.0, theta[column] * problem.scale[column]
        end = n_rows * (index + 1) // len(parts)
        for start in range(n_rows * index // len(parts), end, height):
            block = slice(start, lesser(start + height, end))
            rows, signs, costs = problem.design[block], problem.signs[block], problem.costs[block]
            block_slacks, pulls = slacks[block], part[n_columns + 2 :]
            if not is_known:
                multiply(rows, direction, pulls)
                for row in range(len(rows)):
                    block_slacks[row] = 1 - signs[row] * (pulls[row] + bias)
            block_loss, block_pull = fill_pulls(signs, costs, problem.beta, block_slacks, pulls)
            loss, pull = loss + block_loss, pull + block_pull
            add_transposed(rows, pulls, part)
        part[n_columns], part[n_columns + 1] = pull, loss


@kernel()
def _join_parts(scale: Array, penalty: Array, theta: Array, parts: Array, gradient: Array) -> float:
    wide_vectors()
    n_columns, total = len(scale), parts[0]
    for part in range(1, len(parts)):
        for column in range(n_columns + 2):
            total[column] += parts[part, column]
    value, gradient[n_columns] = total[n_columns + 1], total[n_columns]
    for column in range(n_columns):
        value += penalty[column] * theta[column] ** 2 / 2
        gradient[column] = penalty[column] * theta[column] + scale[column] * total[column]
    return value


@inline("reassoc")
def least_value(signs: Array, costs: Array) -> float:
    """What to add to J before taking a share of it: with one class, J falls towards 0 for ever."""
    wide_vectors()
    total = balance = 0.0
    for row in range(len(costs)):
        total, balance = total + costs[row], balance + signs[row] * costs[row]
    return total / 2 * (1e-20 if abs(balance) > (1 - 1e-12) * total else 1e-200)


def armijo_step(
    problem: Problem, here: Point, direction: Array, slope: float, stretch: bool = False
) -> Point | None:
    """The point that the line search finds; None if the objective never falls.

    With `stretch`, a whole step that ends still going downhill is lengthened.
    """
    there = evaluate(problem, here.theta + direction)
    is_downhill = stretch and there.gradient @ direction < 0.1 * slope
    rule = NEWTON_STRETCH._replace(share=0.0) if is_downhill else NO_STRETCH
    factor = choose_factor(here.value, slope, there.value, rule)
    if factor != 1:
        length = _search_between(problem, here, there, direction, slope, factor)
        there = evaluate(problem, here.theta + length * direction, there.slacks)
    return there if there.value < here.value else None


@kernel()
def _search_between(
    problem: Problem, here: Point, there: Point, direction: Array, slope: float, factor: float
) -> float:
    """Returns the step's length, and leaves its slacks in place of `there`'s."""
    wide_vectors()
    penalty = penalty_along(problem.penalty, here.theta, direction)
    line = Line(problem.costs, problem.beta, here.slacks, there.slacks, penalty)
    length = search_line(value_along, line, here.value, slope, there.value, factor)[0]
    for row in range(len(here.slacks)):
        there.slacks[row] = between(here.slacks[row], there.slacks[row], length)
    return length


@inline()
def penalty_along(penalty: Array, theta: Array, direction: Array) -> tuple[float, float, float]:
    constant = linear = square = 0.0
    for i in range(len(penalty)):
        constant += penalty[i] * theta[i] * theta[i]
        linear += penalty[i] * theta[i] * direction[i]
        square += penalty[i] * direction[i] * direction[i]
    return constant / 2, linear, square / 2


@inline("reassoc", "contract")
def value_along(line: Line, length: float) -> float:
    wide_vectors()
    loss = 0.0
    for row in range(len(line.costs)):
        plus = _smooth_plus(between(line.slacks[row], line.ends[row], length), line.beta)[0]
        loss += line.costs[row] * plus * plus
    constant, linear, square = line.penalty
    return loss / 2 + constant + length * (linear + length * square)


@inline()
def between(start: float, stop: float, share: float) -> float:
    return start + share * (stop - start)


def curvatures_at(problem: Problem, slacks: Array) -> Array:
    curvatures = np.empty(len(slacks))
    _fill_curvatures(problem.costs, problem.beta, slacks, curvatures)
    return curvatures


@inline("contract", "reassoc")
def fill_curvatures(costs: Array, beta: float, slacks: Array, curvatures: Array) -> None:
    """The second derivative of each row's loss, or 0 where it is too small to steer a step."""
    wide_vectors()
    total = 0.0
    for row in range(len(slacks)):
        curvature = costs[row] * _curvature(slacks[row], beta)
        curvatures[row], total = curvature, total + curvature
    least = _NEGLIGIBLE * total / len(slacks)
    for row in range(len(slacks)):
        curvatures[row] *= curvatures[row] > least


_fill_curvatures = kernel("contract", "reassoc")(fill_curvatures)


@inline("contract")
def _curvature(slack: float, beta: float) -> float:
    plus, slope = _smooth_plus(slack, beta)
    return slope * (slope + beta * plus * (1 - slope))
