"""A penalty that float64 can feel, for a Gram matrix whose values are huge.

Beside values of 1e20 the penalty on the coefficients is as good as none. The minimum then lies
where huge terms cancel, decision values are rounding noise, and no solver finds it. Damping a
column by a factor t raises its coefficient's penalty by 1 / t^2, which rules such points out.
"""

import math

import numpy as np

from .._runtime import Array

# A column's size is its largest value times the total weight and the root of C.
_DAMPED_SIZE = 1e12  # rounding then moves decision values by about 1e-4 of a margin's width
_HOPELESS_SIZE = 1e30  # no digit of the undamped problem is left, and its squares may overflow


def dampings_to_try(gram: Array, C: float, total_weight: float) -> list[Array]:
    """Factors for the columns of a Gram matrix, in the order in which to try them.

    Parameters
    ----------
    gram : ndarray of shape (n_rows, n_centers)
        The kernel function's values.
    C : float
        The weight of the loss.
    total_weight : float
        The sum of the row weights.

    Returns
    -------
    list of ndarray of shape (n_centers,)
        Ones, unless that is hopeless, and then the damping, if any column needs one.
    """
    largest = np.maximum(gram.max(axis=0), -gram.min(axis=0))
    if not np.isfinite(largest).all():
        raise ValueError("the polynomial kernel overflows: gamma, degree or X is too large")
    most = _DAMPED_SIZE / (math.sqrt(C) * total_weight)
    undamped, damping = np.ones(len(largest)), most / np.maximum(largest, most)
    if damping.min() == 1:
        return [undamped]
    return [damping] if damping.min() < _DAMPED_SIZE / _HOPELESS_SIZE else [undamped, damping]
