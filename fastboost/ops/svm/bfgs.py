"""The BFGS update of an inverse Hessian, as the rank-two change that it is."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as checks
from .._products import dot, multiply
from .._runtime import Array, inline, kernel, run_ranges, wide_vectors

PATIENCE = 200  # steps, after which the smooth SVM's BFGS asks for the true Hessian

_LEAST_COSINE = 1e-10  # below it, the curvature along the step is not safely positive


def bfgs_update(H: Array, step: ArrayLike, gradient_change: ArrayLike) -> None:
    """Apply the BFGS update to an inverse Hessian, in place.

    `H` becomes (I - r s g') H (I - r g s') + r s s', where s is the step, g the gradient's change
    and r = 1 / g's. It is left as it is unless g's is safely positive.

    Parameters
    ----------
    H : ndarray of shape (n, n)
        Symmetric, contiguous and float64.
    step : array-like of shape (n,)
        The new point less the old one.
    gradient_change : array-like of shape (n,)
        The new gradient less the old one.

    Returns
    -------
    None
        The result is in `H`.

    Examples
    --------
    >>> from fastboost import ops
    >>> import numpy as np
    >>> H = np.eye(2)
    >>> ops.bfgs_update(H, [1, 0], [4, 0])
    >>> H.tolist()
    [[0.25, 0.0], [0.0, 1.0]]
    """
    s = checks.as_floats(step, "step", 1).copy()
    g = checks.as_floats(gradient_change, "gradient_change", 1).copy()
    checks.check_length(g, "gradient_change", len(s))
    if isinstance(H, np.ndarray) and H.flags.fnc:
        H = H.T
    checks.check_output(H, "H", (len(s), len(s)))
    if not update_inverse_hessian(np.asarray(H), s, g):
        for array, name in ((s, "step"), (g, "gradient_change"), (H, "H")):
            checks.check_finite(array, name)


def update_inverse_hessian(H: Array, step: Array, change: Array) -> bool:
    """`bfgs_update` without its checks. Returns whether `H` changed."""
    partner = symmetric_product(H, change)
    if not _make_partner(step, change, partner):
        return False
    run_ranges(_add_rank_two, len(H), H, step, partner, cost=H.size / 4)
    return True


def symmetric_product(H: Array, vector: Array) -> Array:
    """H @ vector, on the pool's threads and so without waking BLAS's."""
    product = np.empty(len(H))
    run_ranges(_multiply_rows, -(-len(H) // 4), H, vector, product, cost=H.size / 4)
    return product


@kernel()
def _multiply_rows(first: int, stop: int, H: Array, vector: Array, out: Array) -> None:
    wide_vectors()
    multiply(H[4 * first : 4 * stop], vector, out[4 * first :])


@inline()
def make_partner(step: Array, change: Array, product: Array) -> bool:
    """Turn H g into the vector u for which the update is H + s u' + u s'."""
    wide_vectors()
    curvature = dot(step, change)
    if not curvature > _LEAST_COSINE * math.sqrt(dot(step, step)) * math.sqrt(dot(change, change)):
        return False
    along_step = (1 + dot(change, product) / curvature) / 2
    for i in range(len(step)):
        product[i] = (along_step * step[i] - product[i]) / curvature
    return math.isfinite(dot(product, step))


@inline()
def add_rank_two(first: int, stop: int, H: Array, step: Array, partner: Array) -> None:
    wide_vectors()
    for row in range(stop - 1, first - 1, -1):  # the last rows are still in cache
        line, s, u = H[row], step[row], partner[row]
        for column in range(len(line)):
            line[column] += s * partner[column] + u * step[column]  # unfused, so H stays symmetric


_make_partner, _add_rank_two = kernel()(make_partner), kernel()(add_rank_two)


@inline()
def proves_minimum(gradient: Array, penalty: Array, size: float, tol: float) -> bool:
    """Whether the smooth SVM's J, of about `size`, cannot fall by the share `tol` any more.

    The penalty makes J strongly convex, so gradient^2 / penalty bounds the fall still to come.
    """
    fall = gradient[len(penalty)] * gradient[len(penalty)] / (size if size < 1 else 1.0)
    for i in range(len(penalty)):
        fall += gradient[i] * gradient[i] / penalty[i] if penalty[i] > 0 else 0.0
    return fall <= tol * size
