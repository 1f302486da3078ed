"""The smooth SVM's objective, with its value and gradient from one pass over the matrix.

With labels y = ±1, row weights s, theta = (a, b) and p(z) = ln(1 + exp(beta z)) / beta:

    f = K (s y a) + b          J = 1/2 sum s a^2 + C/2 sum s p(1 - y f)^2

A `Problem` generalises this to f = design (scale a) + b with the penalty 1/2 sum penalty a^2,
which also covers sampled centres, and the linear kernel function's d + 1 unknowns.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as checks
from .._products import add_transposed, count_parts, multiply
from .._runtime import Array, exp, inline, kernel, lesser, log1p, run_ranges, wide_vectors

ARMIJO = 1e-4
_MOST_TRIES = 200
_UNSEEN = 1e-13  # a fall below this share of J is lost in its rounding, at any length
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
    return (slack if slack > 0 else 0.0) + log1p(tail) / beta, (1.0 if slack > 0 else tail) / (
        1 + tail
    )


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
            for row in range(len(rows)):
                slack = block_slacks[row]
                plus, slope = _smooth_plus(slack, problem.beta)
                loss += costs[row] * plus * plus + 0 * slack  # a slack that is not finite shows
                pulls[row] = -signs[row] * costs[row] * plus * slope
                pull += pulls[row]
            add_transposed(rows, pulls, part)
        part[n_columns], part[n_columns + 1] = pull, loss / 2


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


def armijo_step(
    problem: Problem, here: Point, direction: Array, slope: float, stretch: bool = False
) -> Point | None:
    """Halve the step until the objective falls enough; None if it never does.

    With `stretch`, a whole step that ends still going downhill is lengthened. Slacks are linear
    along the step, so neither search touches the matrix.
    """
    there = evaluate(problem, here.theta + direction)
    is_enough = there.value <= here.value + ARMIJO * slope
    is_too_short = is_enough and stretch and there.gradient @ direction < 0.1 * slope
    is_too_long = not is_enough and -slope > _UNSEEN * here.value
    if is_too_short or is_too_long:
        slacks = np.empty(len(here.slacks))
        length = _search_line(problem, here, there, slope, is_enough, slacks)
        there = evaluate(problem, here.theta + length * direction, slacks)
    return there if there.value < here.value else None


@kernel()
def _search_line(
    problem: Problem, here: Point, there: Point, slope: float, lengthens: bool, slacks: Array
) -> float:
    """Returns the step's length, and leaves its slacks in `slacks`."""
    wide_vectors()
    length, least = 1.0, there.value
    for _ in range(_MOST_TRIES):
        trial = length * (1.3 if lengthens else 0.5)
        value = _value_between(problem, here, there, trial)
        if lengthens and not value < least:
            break
        length, least = trial, value
        if not lengthens and value <= here.value + ARMIJO * length * slope:
            break
    for row in range(len(slacks)):
        slacks[row] = _between(here.slacks[row], there.slacks[row], length)
    return length


@inline("reassoc", "contract")
def _value_between(problem: Problem, here: Point, there: Point, length: float) -> float:
    wide_vectors()
    value = 0.0
    for i in range(len(problem.penalty)):
        value += problem.penalty[i] * _between(here.theta[i], there.theta[i], length) ** 2
    for row in range(len(problem.costs)):
        slack = _between(here.slacks[row], there.slacks[row], length)
        value += problem.costs[row] * _smooth_plus(slack, problem.beta)[0] ** 2
    return value / 2


@inline()
def _between(start: float, stop: float, share: float) -> float:
    return start + share * (stop - start)


@kernel("contract", "reassoc")
def fill_curvatures(problem: Problem, slacks: Array, curvatures: Array) -> None:
    """The second derivative of each row's loss, or 0 where it is too small to steer a step."""
    wide_vectors()
    total = 0.0
    for row in range(len(slacks)):
        curvature = problem.costs[row] * _curvature(slacks[row], problem.beta)
        curvatures[row], total = curvature, total + curvature
    least = _NEGLIGIBLE * total / len(slacks)
    for row in range(len(slacks)):
        curvatures[row] *= curvatures[row] > least


@inline("contract")
def _curvature(slack: float, beta: float) -> float:
    plus, slope = _smooth_plus(slack, beta)
    return slope * (slope + beta * plus * (1 - slope))
