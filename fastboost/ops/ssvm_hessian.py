"""The smooth SVM's Hessian, penalty + A' diag(curvatures) A, kept up to date between steps.

Most rows' curvature is either C s or zero and stays so from one Newton step to the next. Only rows
whose curvature has moved are added or taken out, which leaves every term within a few per cent
of its true value, and that is enough for Newton's method to gain two digits a step.
"""

import numpy as np
from scipy.linalg import lapack

from ._runtime import Array, kernel, wide_vectors
from .ssvm_loss import Point, Problem, fill_curvatures
from .tall import tall_gram, weighted_blocks

_DRIFT = 0.02
_NEGLIGIBLE = 1e-12  # of the mean curvature
_LEAST_PIVOT = 1e-11  # of its diagonal entry; below it, Cholesky's factor has few digits left


class Hessian:
    """Updates replace its arrays and never change them, so a shallow copy is independent."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._counted = np.zeros(len(problem.costs))  # the curvatures that the matrix holds
        self._matrix: Array | None = None

    def update(self, slacks: Array) -> Array:
        """Bring the matrix to these slacks, and return it."""
        self._counted, changes = self._counted.copy(), np.empty(len(slacks))
        fill_curvatures(self._problem, slacks, changes)
        if _choose_changes(self._counted, changes) or self._matrix is None:
            matrix = self._outer_products(self._counted)
            matrix.flat[:: len(matrix) + 1] += self._diagonal()
        else:
            matrix = self._outer_products(changes)
            matrix += self._matrix
            if changes.min() < 0:
                matrix -= self._outer_products(-changes)
        self._matrix = matrix
        return matrix

    def factor(self, slacks: Array) -> Array:
        """An upper triangular R with R'R the Hessian at these slacks; below it is junk."""
        matrix = self.update(slacks)
        factor, failed = lapack.dpotrf(matrix.T, lower=True, clean=False)
        if failed or not (factor.diagonal() ** 2 > _LEAST_PIVOT * matrix.diagonal()).all():
            self._matrix = None
            return self._factor_by_qr(self._counted)
        return factor.T

    def step(self, point: Point) -> Array:
        """Newton's step from a point."""
        return -solve_factored(self.factor(point.slacks), point.gradient)

    def _diagonal(self) -> Array:
        # The bias has no penalty, and needs a last resort.
        return np.append(self._problem.stiffness, 1e-30 * self._problem.costs.max())

    def _outer_products(self, curvatures: Array) -> Array:
        return tall_gram(self._problem.design, curvatures, self._problem.scale)

    def _factor_by_qr(self, curvatures: Array) -> Array:
        """Slower, but it never squares the matrix, so it keeps twice the digits."""
        factor, rows = np.diag(np.sqrt(self._diagonal())), np.flatnonzero(curvatures)
        for block in weighted_blocks(self._problem.design, rows, curvatures, self._problem.scale):
            factor = np.asarray(np.linalg.qr(np.vstack((block, factor)), mode="r"))
        return factor


def solve_factored(factor: Array, vector: Array) -> Array:
    return lapack.dpotrs(factor.T, vector, lower=True)[0]


@kernel()
def _choose_changes(counted: Array, curvatures: Array) -> bool:
    """Bring `counted` close to `curvatures`, which are replaced by the changes made.

    Returns whether summing afresh takes fewer rows than those changes.
    """
    wide_vectors()
    negligible = 0.0
    for curvature in curvatures:
        negligible += curvature * (_NEGLIGIBLE / len(curvatures))
    n_active = n_changed = 0
    for row in range(len(curvatures)):
        curvature = curvatures[row] if curvatures[row] > negligible else 0.0
        moved = abs(curvature - counted[row]) > _DRIFT * curvature
        curvatures[row] = curvature - counted[row] if moved else 0.0
        counted[row] = curvature if moved else counted[row]
        n_active += curvature > 0
        n_changed += moved
    return n_active <= n_changed
