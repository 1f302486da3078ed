"""BFGS for a user's own objective, on the smooth SVM's update and line search."""

import math
import reprlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as checks
from .._runtime import Array
from .bfgs import symmetric_product, update_inverse_hessian
from .line_search import ROUNDING, Stretch, choose_factor, search_line
from .loss import Solution

type Objective = Callable[[Array], tuple[float, ArrayLike]]

# A step that has hardly begun to level off shows no curvature, and the update needs some.
_STRETCH = Stretch(0.95, 2.0)


class _Point(NamedTuple):
    x: Array
    value: float
    gradient: Array


def minimize_bfgs(
    objective: Objective, x0: ArrayLike, *, tol: float = 1e-12, max_iter: int = 10_000
) -> Solution:
    """Find a local minimum of a smooth function, by BFGS with Armijo's line search.

    Parameters
    ----------
    objective : callable
        From a vector x to the value there and its gradient. It may return the value infinity
        outside its domain, which shortens the step. NaN raises a ValueError.
    x0 : array-like of shape (n,)
        The starting point. The solver keeps an n × n matrix.
    tol : float, default=1e-12
        A step is negligible if it lowers the value by less than this share, or moves no unknown
        by this share of its greatest size so far. Two such steps in a row end the search.
    max_iter : int, default=10000
        The most steps.

    Returns
    -------
    Solution
        With the point `theta`, `value`, `n_iter` and `converged`. Nothing warns, so check the last:
        it is False if the steps ran out, or ended on a slope, as they do under a wrong gradient.

    Examples
    --------
    >>> from fastboost import ops
    >>> def bowl(x):
    ...     return ((x - [1, 2]) ** 2).sum(), 2 * (x - [1, 2])
    >>> solution = ops.minimize_bfgs(bowl, [0, 0])
    >>> solution.theta.round(6).tolist(), solution.converged
    ([1.0, 2.0], True)
    """
    if not callable(objective):
        raise ValueError(f"objective must be a function of x, got {objective!r}")
    tol, max_iter = checks.as_real(tol, "tol", above=0.0), checks.as_count(max_iter, "max_iter")
    start = checks.as_finite(x0, "x0", 1).copy()
    if not len(start):
        raise ValueError("x0 must not be empty")
    checks.check_fits(8.0 * len(start) ** 2, "BFGS's matrix", "use a limited-memory method")
    here = _evaluate(objective, start)
    if here.value == math.inf:
        raise ValueError("objective returned infinity at x0")

    H, has_curvature = np.empty((len(start), len(start))), False
    sizes = np.abs(start)
    for iteration in range(max_iter):
        if not here.gradient.any():
            return Solution(here.x, here.value, iteration, True)
        direction = -symmetric_product(H, here.gradient) if has_curvature else _downhill(here)
        there = _search(objective, here, direction)
        step, change = there.x - here.x, there.gradient - here.gradient
        is_negligible = here.value - there.value <= tol * abs(here.value)
        here, sizes = there, np.maximum(sizes, np.abs(there.x))
        if is_negligible or (np.abs(step) <= tol * sizes).all():
            if not has_curvature:
                converged = _is_level(objective, here, sizes.max(), max(tol, ROUNDING))
                return Solution(here.x, here.value, iteration + 1, converged)
            has_curvature = False  # H may be wrong, so a step down the gradient has the last word
        elif has_curvature:
            update_inverse_hessian(H, step, change)
        else:
            has_curvature = _start_matrix(H, step, change)
    return Solution(here.x, here.value, max_iter, False)


def _downhill(point: _Point) -> Array:
    return point.gradient / -np.abs(point.gradient).max()


def _start_matrix(H: Array, step: Array, change: Array) -> bool:
    """Give H the scale of the curvature along a first step, if that has any."""
    H.fill(0.0)
    with np.errstate(all="ignore"):
        np.fill_diagonal(H, (step @ change) / (change @ change))
    return update_inverse_hessian(H, step, change)


def _search(objective: Objective, here: _Point, direction: Array) -> _Point:
    """The point that the line search finds, or `here` if the objective never falls."""
    slope, tried = float(direction @ here.gradient), {}
    if not -math.inf < slope < 0:
        return here

    def value_at(direction: Array, length: float) -> float:
        tried[length] = _evaluate(objective, here.x + length * direction)
        return tried[length].value

    whole = value_at(direction, 1.0)
    factor = choose_factor(here.value, slope, whole, _STRETCH)
    length, value = search_line(value_at, direction, here.value, slope, whole, factor)
    return tried[length] if value < here.value else here


def _is_level(objective: Objective, point: _Point, size: float, tol: float) -> bool:
    """Whether the gradient, by its change over a tiny step, agrees that little is left to gain."""
    if not point.gradient.any():
        return True
    step = _downhill(point) * tol * (size or 1.0)
    slope = float(step @ point.gradient)
    beyond = _evaluate(objective, point.x + step)
    end_slope = float(step @ beyond.gradient)
    if beyond.value == math.inf or not end_slope > slope:
        return False
    return end_slope >= 0 or slope / (end_slope - slope) * slope <= tol * abs(point.value)


def _evaluate(objective: Objective, x: Array) -> _Point:
    """Copies keep an objective that writes to its argument, or reuses its result, from harm."""
    result: Any = objective(x.copy())
    try:
        value, gradient = result
        value = float(value)
    except TypeError, ValueError:
        raise ValueError(
            f"objective must return a number and a gradient, got {reprlib.repr(result)}"
        ) from None
    if value == math.inf:
        return _Point(x, value, np.zeros(len(x)))
    if not math.isfinite(value):
        advice = "it has no minimum" if value < 0 else "return infinity outside its domain"
        kind = "-infinity" if value < 0 else "NaN"
        raise ValueError(f"objective returned {kind} at x = {reprlib.repr(x.tolist())}; {advice}")
    gradient = checks.as_finite(gradient, "the objective's gradient", 1)
    checks.check_length(gradient, "the objective's gradient", len(x))
    return _Point(x, value, gradient.copy())
