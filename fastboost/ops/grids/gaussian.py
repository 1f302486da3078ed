"""The decision values of Gaussian kernel learners on a grid, by matrix products alone.

exp(-gamma |x - z|^2) is a product of one factor per axis, so a grid needs no exponential per
pixel. Along a row every factor is also smooth: a few dozen Chebyshev points fix it to rounding
error. Decision values are computed at those points and interpolated, however many the centres.
"""

import math

import numpy as np

from .. import tuning
from .._runtime import Array
from ..gram_matrix import Centers, KernelFunction
from .expansions import ExpansionGrid


class GaussianGrid(ExpansionGrid):
    """Decision values along ascending `xs`, with the features off the two axes fixed by `at`.

    `coef` is [learner, plane, centre] and `intercept` is [learner, plane].
    """

    def __init__(
        self,
        centers: Centers,
        coef: Array,
        intercept: Array,
        at: Array,
        features: tuple[int, int],
        xs: Array,
    ) -> None:
        super().__init__(intercept, len(xs), len(centers.points))
        function, points = centers.function, centers.points
        offsets = np.delete(points - at, features, axis=1)
        self._coef = coef * np.exp(-function.gamma * (offsets**2).sum(axis=1))
        # Positions count from the first pixel, so that nodes stay distinct on a narrow axis.
        nodes, self._interpolation = _chebyshev(xs - xs[0], function.gamma, len(points))
        self._along_x = _factors(points[:, features[0]] - xs[0], nodes, function)
        self._y_centers, self._function = points[:, features[1]], function

    def _along_y(self, ys: Array) -> Array:
        return _factors(ys, self._y_centers, self._function)

    def _decisions(self, learners: slice, along_y: Array) -> Array:
        weighted = self._coef[learners, :, None] * along_y
        decisions = weighted.reshape(-1, along_y.shape[1]) @ self._along_x
        decisions += np.repeat(self._intercept[learners], len(along_y))[:, None]
        return decisions if self._interpolation is None else decisions @ self._interpolation


def _factors(values: Array, others: Array, function: KernelFunction) -> Array:
    factors = np.exp(-function.gamma * (values[:, None] - others) ** 2)
    factors[factors < 1e-100] = 0.0  # denormal products are slow
    return factors


def _chebyshev(xs: Array, gamma: float, n_centers: int) -> tuple[Array, Array | None]:
    """Nodes, and the matrix that interpolates from them to `xs`, if that saves work."""
    # The Chebyshev coefficients of exp(-a t^2) on [-1, 1] fall like exp(-k^2 / 4a).
    needed = 12.2 * math.sqrt(gamma) * xs[-1] / 2 + 11
    if not tuning.interpolation_pays(needed, n_centers, len(xs)):
        return xs, None
    count = math.ceil(needed)
    nodes = (1 - np.cos(np.linspace(0, np.pi, count))) / 2
    weights = (-1.0) ** np.arange(count)
    weights[[0, -1]] /= 2
    gaps = xs / xs[-1] - nodes[:, None]
    terms = weights[:, None] / np.where(gaps == 0, 1e-50, gaps)  # the barycentric formula
    return nodes * xs[-1], terms / terms.sum(axis=0)
