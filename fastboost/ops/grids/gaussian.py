"""The decision values of Gaussian kernel learners on a grid, by matrix products alone.

exp(-gamma |x - z|^2) is a product of one factor per axis, so a grid needs no exponential per
pixel. Along a row every factor is also smooth: a few dozen Chebyshev points fix it to rounding
error. Decision values are computed at those points and interpolated, however many the centres.
"""

import math
from collections.abc import Iterator

import numpy as np

from .. import tuning
from .._runtime import Array, read_only
from ..gram_matrix import Centers, KernelFunction
from ..margins import add_margin_votes

_BLOCK_CELLS = 2**16


class GaussianGrid:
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
        function, points = centers.function, centers.points
        offsets = np.delete(points - at, features, axis=1)
        self._coef = coef * np.exp(-function.gamma * (offsets**2).sum(axis=1))
        self._intercept = intercept
        # Positions count from the first pixel, so that nodes stay distinct on a narrow axis.
        nodes, self._interpolation = _chebyshev(xs - xs[0], function.gamma, len(points))
        self._along_x = _factors(points[:, features[0]] - xs[0], nodes, function)
        self._y_centers, self._function = points[:, features[1]], function
        self._width = len(xs)

    def margins(self, ys: Array) -> Array:
        """Decision values [y, x, plane] of a lone learner."""
        out = np.empty((len(ys), self._width, self._coef.shape[1]))
        for _, rows, decisions in self._blocks(ys):
            out[rows] = decisions.T.reshape(-1, *out.shape[1:])
        return out

    def votes(self, ys: Array, alphas: Array) -> Array:
        """The sums of the votes, [y, x, score column]."""
        n_planes, alphas = self._coef.shape[1], read_only(alphas)
        scores = np.zeros((len(ys), self._width, n_planes))
        for learners, rows, decisions in self._blocks(ys):
            pixels = scores[rows].reshape(-1, n_planes)
            add_margin_votes(decisions, alphas[learners], pixels)
        return scores

    def _blocks(self, ys: Array) -> Iterator[tuple[slice, slice, Array]]:
        """Yield (learners, grid rows, decisions[learner * planes + plane, pixel]), in cache."""
        n_learners, n_planes, n_centers = self._coef.shape
        line = n_planes * max(self._width, n_centers)
        group = max(1, 2 * _BLOCK_CELLS // line)
        height = max(1, 2 * _BLOCK_CELLS // (line * min(group, n_learners)))
        for start in range(0, len(ys), height):
            rows = slice(start, start + height)
            along_y = _factors(ys[rows], self._y_centers, self._function)
            for first in range(0, n_learners, group):
                learners = slice(first, first + group)
                weighted = self._coef[learners, :, None] * along_y
                decisions = weighted.reshape(-1, n_centers) @ self._along_x
                decisions += np.repeat(self._intercept[learners], len(along_y))[:, None]
                if self._interpolation is not None:
                    decisions = decisions @ self._interpolation
                yield learners, rows, decisions.reshape(-1, len(along_y) * self._width)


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
