"""Centres for a kernel function that the user gives: as a callable, or as a matrix."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _checks as checks
from ._runtime import Array, read_only
from .gram_matrix import Centers, KernelFunction

PRECOMPUTED, CALLABLE = "precomputed", "callable"


class _GivenCenters(Centers):
    def __init__(self, points: Array, function: KernelFunction) -> None:
        self.points, self.function = read_only(points), function

    def fill(self, X: Array, out: Array, symmetric: bool = False) -> None:
        height = 1 + 2**22 // len(self.points)  # which bounds the temporary arrays
        for start in range(0, len(X), height):
            with np.errstate(over="ignore"):
                self.fill_rows(X[start : start + height], out[start : start + height])


class PrecomputedCenters(_GivenCenters):
    """A row holds the kernel function's values, so a centre's one coordinate is its column."""

    def fill_rows(self, X: Array, out: Array, first_center: int = 0) -> None:
        out[:] = X.take(self.points[:, 0].astype(np.intp), axis=1)


class CallableCenters(_GivenCenters):
    """`call(X, Y)` gives the matrix for two tables. One thread calls it at a time."""

    def __init__(
        self, points: Array, function: KernelFunction, call: Callable[[Array, Array], Any]
    ) -> None:
        super().__init__(points, function)
        self.call, self._lock = call, threading.Lock()

    def fill_rows(self, X: Array, out: Array, first_center: int = 0) -> None:
        with self._lock:  # it gets copies, which it is free to change
            result = self.call(np.array(X, np.float64, order="C"), self.points.copy())
            values = checks.as_finite(result, "what the kernel function returned", 2)
            if values.shape != out.shape:
                raise ValueError(
                    f"the kernel function must return shape {out.shape}, a value for each pair of "
                    f"rows of its two tables, and returned {values.shape}"
                )
            out[:] = values


def make_centers(
    points: Array, function: KernelFunction, call: Any = None, dtype: Any = np.float64
) -> Centers:
    """Centres of the class that a kernel function's name asks for."""
    if function.name == PRECOMPUTED:
        return PrecomputedCenters(points, function)
    if function.name == CALLABLE:
        return CallableCenters(points, function, call)
    return Centers(points, function, dtype)
