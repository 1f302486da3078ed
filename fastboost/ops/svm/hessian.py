"""The smooth SVM's Hessian, penalty + A' diag(curvatures) A, kept up to date between steps.

Most rows' curvature is either C s or zero and stays so from one Newton step to the next. Only rows
whose curvature has moved are added or taken out, which leaves every term within a few per cent
of its true value, and that is enough for Newton's method to gain two digits a step.
"""

from typing import Self

import numpy as np

from .._runtime import Array, inline, kernel, wide_vectors
from .._runtime.blas import LOWER, PLAIN, TRANSPOSED, dpotrf, dtrsv, new_error_code
from ..tall import add_outer_products
from .loss import Point, Problem, curvatures_at

_QR_ROWS = 1024
DRIFT = 0.02  # how far a row's curvature may be from the one that a matrix holds
_LEAST_PIVOT = 1e-11  # of its diagonal entry; below it, Cholesky's factor has few digits left


class Hessian:
    """One problem's Hessian. Only the upper triangles of its matrices mean anything."""

    def __init__(self, problem: Problem) -> None:
        self._problem, size = problem, len(problem.scale) + 1
        self._counted = np.zeros(len(problem.costs))  # the curvatures that the matrix holds
        self._matrix, self._factor = np.zeros((size, size)), np.zeros((size, size))
        self._is_sound = False

    def copy(self) -> Self:
        """A twin for a problem that differs only in its signs."""
        twin = type(self)(self._problem)
        twin._counted[:], twin._matrix[:] = self._counted, self._matrix
        twin._is_sound = self._is_sound
        return twin

    def update(self, slacks: Array) -> None:
        """Bring the matrix to these slacks."""
        changes = curvatures_at(self._problem, slacks)
        if _choose_changes(self._counted, changes) or not self._is_sound:
            changes = self._counted
            self._matrix.fill(0.0)
            self._matrix.flat[:: len(self._matrix) + 1] = self._diagonal
        add_outer_products(self._problem.design, changes, self._problem.scale, self._matrix)
        self._is_sound = True

    def factor(self, slacks: Array) -> Array:
        """A triangular R with R'R the Hessian at these slacks. The next call overwrites it."""
        self.update(slacks)
        self._is_sound = _factorize(self._matrix, self._factor, new_error_code())
        return self._factor if self._is_sound else self._factor_by_qr()

    def step(self, point: Point) -> Array:
        """Newton's step from a point."""
        step = -point.gradient
        solve_factored(self.factor(point.slacks), step)
        return step

    @property
    def _diagonal(self) -> Array:
        # The bias has no penalty, and needs a last resort.
        return np.concatenate((self._problem.stiffness, [1e-30 * self._problem.costs.max()]))

    def _factor_by_qr(self) -> Array:
        """Slower, but it never squares the matrix, so it keeps twice the digits."""
        factor, active = np.diag(np.sqrt(self._diagonal)), np.flatnonzero(self._counted)
        for start in range(0, len(active), _QR_ROWS):
            rows = active[start : start + _QR_ROWS]
            block = np.insert(
                self._problem.design[rows] * self._problem.scale, len(factor) - 1, 1.0, 1
            )
            block *= np.sqrt(self._counted[rows, None])
            factor = np.asarray(np.linalg.qr(np.vstack((block, factor)), mode="r"))
        return np.ascontiguousarray(factor)


@inline()
def factorize(matrix: Array, factor: Array, failure: Array) -> bool:
    """Whether Cholesky's factor exists, and has digits left."""
    wide_vectors()
    size = len(matrix)
    for row in range(size):
        source, target = matrix[row, row:], factor[row, row:]
        for column in range(len(source)):
            target[column] = source[column]
    dpotrf(LOWER, size, factor, size, failure)
    is_sound = failure[0] == 0
    for row in range(size):
        is_sound &= factor[row, row] * factor[row, row] > _LEAST_PIVOT * matrix[row, row]
    return is_sound


_factorize = kernel()(factorize)


@kernel()
def solve_factored(factor: Array, vector: Array) -> None:
    """Replace a vector by the solution x of R'R x = vector."""
    solve_with(factor, len(factor), len(factor), vector)


@inline()
def solve_with(factor: Array, size: int, stride: int, vector: Array) -> None:
    """`solve_factored` inside a compiled kernel, for a factor with its rows `stride` apart."""
    dtrsv(LOWER, PLAIN, PLAIN, size, factor, stride, vector, 1)
    dtrsv(LOWER, TRANSPOSED, PLAIN, size, factor, stride, vector, 1)


@kernel()
def _choose_changes(counted: Array, curvatures: Array) -> bool:
    """Bring `counted` close to `curvatures`, which are replaced by the changes made.

    Returns whether summing afresh takes fewer rows than those changes.
    """
    wide_vectors()
    n_active = n_changed = 0
    for row in range(len(curvatures)):
        curvature = curvatures[row]
        moved = abs(curvature - counted[row]) > DRIFT * curvature
        curvatures[row] = curvature - counted[row] if moved else 0.0
        counted[row] = curvature if moved else counted[row]
        n_active += curvature > 0
        n_changed += moved
    return n_active <= n_changed
