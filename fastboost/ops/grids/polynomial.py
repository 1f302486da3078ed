"""The decision values of polynomial kernel learners on a grid, as polynomials in x and y.

Each centre's (a x + b y + c)^degree is multiplied out, and the centres are summed once. A pixel
then takes degree + 1 products, however many the centres.
"""

import math

import numpy as np

from .._runtime import Array
from ..gram_matrix import Centers
from .expansions import ExpansionGrid


class PolynomialGrid(ExpansionGrid):
    """Decision values along `xs`, with the features off the two axes fixed by `at`.

    `coef` is [learner, plane, centre] and `intercept` is [learner, plane].
    """

    @np.errstate(over="ignore", invalid="ignore")
    def __init__(
        self,
        centers: Centers,
        coef: Array,
        intercept: Array,
        at: Array,
        features: tuple[int, int],
        xs: Array,
    ) -> None:
        points, (_, gamma, degree, coef0) = centers.points, centers.function
        super().__init__(intercept, len(xs), degree + 1)
        slopes = gamma * points[:, features].T
        rest = gamma * (np.delete(points, features, axis=1) @ np.delete(at, features)) + coef0
        # In these units no power of a slope overflows or vanishes, unless the kernel's does.
        self._units = np.abs(slopes).max(axis=1)
        slopes = slopes / np.where(self._units > 0, self._units, 1.0)[:, None]
        a, b, c = (_powers(each, degree + 1) for each in (*slopes, rest))
        self._terms = np.zeros((*intercept.shape, degree + 1, degree + 1))  # of y^j x^i
        for j in range(degree + 1):
            left = degree - j
            ways = [float(math.comb(degree, j) * math.comb(left, i)) for i in range(left + 1)]
            self._terms[..., j, : left + 1] = coef @ (
                a[:, : left + 1] * b[:, j, None] * c[:, left::-1] * ways
            )
        self._terms[..., 0, 0] += intercept
        self._along_x = _powers(xs * self._units[0], degree + 1).T.copy()

    @np.errstate(over="ignore", invalid="ignore")
    def _along_y(self, ys: Array) -> Array:
        return _powers(ys * self._units[1], self._n_terms)

    @np.errstate(over="ignore", invalid="ignore")
    def _decisions(self, learners: slice, along_y: Array) -> Array:
        by_power_of_x = (along_y @ self._terms[learners]).reshape(-1, self._n_terms)
        if not np.isfinite(np.abs(by_power_of_x) @ np.abs(self._along_x).max(axis=1)).all():
            raise ValueError("the grid reaches too far: the polynomial kernel overflows")
        return by_power_of_x @ self._along_x


def _powers(values: Array, count: int) -> Array:
    return np.vander(values, count, increasing=True)
