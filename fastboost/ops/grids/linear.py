"""The votes of linear learners on a grid, in time learners * rows + pixels.

Each class of a linear learner is convex, so it takes one stretch of a grid row. Only the pixels
where the choice changes are marked, and a running sum then spreads the votes along the row.
"""

import math
from typing import NamedTuple

import numpy as np

from .._runtime import Array, fma, greater, inline, kernel, lesser, read_only, wide_vectors
from ..reweighting import index_type


class _Planes(NamedTuple):
    """Linear learners, as seen from a grid."""

    coef: Array  # [learner, plane, feature]
    intercept: Array  # [learner, plane]
    folded: Array  # [learner, plane, 3]: the slopes along the two axes, and all the rest
    tolerance: Array  # [learner]: a lead this small may be rounding
    at: Array  # [feature]: its value all over the grid; 0 for the two axes
    x_feature: int  # the one that varies along a grid row
    y_feature: int  # the one that varies between rows


class LinearGrid:
    """Votes along ascending `xs`, with the features off the two axes fixed by `at`."""

    def __init__(
        self, coef: Array, intercept: Array, at: Array, features: tuple[int, int], xs: Array
    ) -> None:
        self._xs, self._at = read_only(xs), at.copy()
        self._at[list(features)] = 0.0
        self._folded = np.dstack((coef[..., list(features)], intercept + coef @ self._at))
        self._arguments = (read_only(coef), read_only(intercept), self._folded)
        self._features = features
        self._size = np.abs(intercept) + np.abs(coef) @ np.abs(self._at)
        self._size += np.abs(self._folded[..., 0]) * np.abs(xs[[0, -1]]).max()

    def decision_values(self, ys: Array) -> Array:
        """Decision values [plane, pixel] of the first learner."""
        along_x, along_y, rest = self._folded[0].T[..., None, None]
        return ((ys[:, None] * along_y + rest) + self._xs * along_x).reshape(len(rest), -1)

    def votes(self, ys: Array, alphas: Array) -> Array:
        """The sums of the votes, [y, x, score column]."""
        scores = np.zeros((len(ys), len(self._xs), self._folded.shape[1]))
        _mark_changes(self._planes(ys), read_only(alphas), self._xs, read_only(ys), scores)
        _spread(scores)
        return scores

    def choices(self, ys: Array) -> Array:
        """The classes [y, x] that the first learner picks."""
        choices = np.empty((len(ys), len(self._xs)), index_type(self._folded.shape[1]))
        _fill_choices(self._planes(ys), self._xs, read_only(ys), choices)
        return choices

    def _planes(self, ys: Array) -> _Planes:
        size = self._size + np.abs(self._folded[..., 1]) * np.abs(ys).max()
        tolerance = size.max(axis=1) * (len(self._at) + 4) * 2.0**-50
        return _Planes(*self._arguments, tolerance, self._at, *self._features)


@kernel()
def _mark_changes(planes: _Planes, alphas: Array, xs: Array, ys: Array, scores: Array) -> None:
    last = len(xs) - 1
    for learner in range(len(alphas)):
        alpha, earlier, latest = alphas[learner], 0, 0
        for row in range(len(ys)):
            y, pixel = ys[row], 0
            choice = _choose(planes, learner, xs[0], y)
            final = _choose(planes, learner, xs[last], y)
            _mark(scores, row, 0, choice, alpha)
            while choice != final:
                # The first change moves steadily from row to row, so its place can be guessed.
                guess = 2 * latest - earlier if pixel == 0 else (pixel + last) // 2
                high = _find_change(planes, learner, xs, y, pixel, choice, guess)
                if pixel == 0:
                    earlier, latest = latest, high
                _mark(scores, row, high, choice, -alpha)
                binary = scores.shape[2] == 1
                pixel, choice = high, final if binary else _choose(planes, learner, xs[high], y)
                _mark(scores, row, pixel, choice, alpha)


@kernel()
def _fill_choices(planes: _Planes, xs: Array, ys: Array, choices: Array) -> None:
    wide_vectors()
    guess = 0
    for row in range(len(ys)):
        y, start = ys[row], 0
        final = _choose(planes, 0, xs[len(xs) - 1], y)
        while start < len(xs):
            choice, stop = _choose(planes, 0, xs[start], y), len(xs)
            if choice != final:
                stop = guess = _find_change(planes, 0, xs, y, start, choice, guess)
            stretch = choices[row, start:stop]
            for pixel in range(len(stretch)):
                stretch[pixel] = choice
            start = stop


@inline()
def _find_change(
    planes: _Planes, learner: int, xs: Array, y: float, low: int, choice: int, guess: int
) -> int:
    """The first pixel past `low` with another class than `choice`, which the last pixel has."""
    high, stride = len(xs) - 1, 1
    probe = lesser(greater(guess, low + 1), high - 1)
    while high - low > 1:
        if _choose(planes, learner, xs[np.uint64(probe)], y) == choice:
            low, probe = probe, probe + stride
        else:
            high, probe = probe, probe - stride
        stride = lesser(2 * stride, len(xs) - 1)
        probe = probe if low < probe < high else (low + high) // 2
    return high


@inline()
def _mark(scores: Array, row: int, pixel: int, choice: int, alpha: float) -> None:
    if scores.shape[2] == 1:
        scores[row, np.uint64(pixel), 0] += alpha if choice else -alpha
    else:
        scores[row, np.uint64(pixel), np.uint64(choice)] += alpha


@inline()
def _choose(planes: _Planes, learner: int, x: float, y: float) -> int:
    """A learner's class at a point. Close calls are settled exactly as `predict` computes them."""
    n_planes = planes.folded.shape[1]
    if n_planes == 1:
        value = _quick_value(planes, learner, 0, x, y)
        if abs(value) <= planes.tolerance[learner]:
            value = _exact_value(planes, learner, 0, x, y)
        return int(value > 0)
    for exact in (False, True):
        choice, highest, second = 0, -math.inf, -math.inf
        for plane in range(n_planes):
            if exact:
                value = _exact_value(planes, learner, plane, x, y)
            else:
                value = _quick_value(planes, learner, plane, x, y)
            choice = plane if value > highest else choice
            highest, second = greater(highest, value), greater(second, lesser(highest, value))
        if highest - second > planes.tolerance[learner]:
            break
    return choice


@inline()
def _quick_value(planes: _Planes, learner: int, plane: int, x: float, y: float) -> float:
    folded = planes.folded
    return fma(
        folded[learner, plane, 0], x, fma(folded[learner, plane, 1], y, folded[learner, plane, 2])
    )


@inline()
def _exact_value(planes: _Planes, learner: int, plane: int, x: float, y: float) -> float:
    value = planes.intercept[learner, plane]
    for j in range(len(planes.at)):
        cell = x if j == planes.x_feature else y if j == planes.y_feature else planes.at[j]
        value = fma(planes.coef[learner, plane, j], cell, value)
    return value


@kernel()
def _spread(scores: Array) -> None:
    """Running sums along the rows. Four at a time hide each other's latency."""
    last = len(scores) - 1
    for row in range(0, len(scores), 4):
        p, q = scores[row], scores[lesser(row + 1, last)]
        r, s = scores[lesser(row + 2, last)], scores[lesser(row + 3, last)]
        for column in range(scores.shape[2]):
            a = b = c = d = 0.0
            for pixel in range(scores.shape[1]):
                a, b = a + p[pixel, column], b + q[pixel, column]
                c, d = c + r[pixel, column], d + s[pixel, column]
                p[pixel, column], q[pixel, column], r[pixel, column], s[pixel, column] = a, b, c, d
