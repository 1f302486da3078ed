"""Newton's step from a system with one equation for each row inside the margin.

Scale the unknowns so that the penalty is the identity, and let R hold the rows that have curvature,
each times its root. The Hessian is I + R'R, and by Woodbury's identity its inverse is
I - R'(I + RR')^-1 R. Few rows stay inside the margin, so I + RR' is far the smaller matrix. The
rows' products with each other never change, and each is computed once.
"""

import copy
import math
from typing import Self

import numpy as np

from .. import tuning
from .._products import add_transposed, dot
from .._runtime import Array, Bundle, inline, kernel, wide_vectors
from .._runtime.blas import LOWER, dpotrf, new_error_code
from ..tall import fill_inner_products
from .hessian import Hessian, solve_with
from .loss import Point, Problem, curvatures_at

_STIFFEST = 1e14  # the subtraction above loses as many digits as the matrix's trace has


class _Known(Bundle):
    """The rows met so far, each in a *slot*."""

    slots: Array  # [row]: its slot, or -1
    rows: Array  # [slot, unknown]: the design's row, in the scaled unknowns
    products: Array  # [slot, later slot]: their rows' inner product
    units: Array  # [unknown]: what makes its penalty 1


class _Scratch(Bundle):
    """The memory for one step."""

    active: Array  # the slots with curvature, ascending
    roots: Array  # of the curvatures: by slot, and then packed like `active`
    factor: Array  # Cholesky's; flat, since its size changes
    vectors: Array  # [2, slot]: the right-hand sides for the gradient and for the bias
    failure: Array  # LAPACK's code


class ExactSteps:
    """Newton's steps, from the rows' system or the Hessian itself, whichever is smaller."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        n_rows, n_unknowns = problem.design.shape
        most_rows = int(tuning.ROW_SYSTEM_MOST_ROWS_PER_UNKNOWN * n_unknowns)
        self._most_rows = n_rows if n_rows <= n_unknowns else most_rows
        if n_unknowns < tuning.ROW_SYSTEM_FROM_UNKNOWNS:
            self._most_rows = 0
        self._hessian: Hessian | None = None
        self._system: _RowSystem | None = None

    def include_all_rows(self) -> None:
        """Form the matrix of a first step, so that copies need not."""
        ones = np.ones(len(self._problem.signs))
        if len(ones) <= self._most_rows:
            self._rows().include(ones)
        else:
            self._columns().update(ones)

    def copy(self) -> Self:
        """Only after `include_all_rows`."""
        twin = copy.copy(self)
        twin._hessian = self._hessian and self._hessian.copy()
        twin._system = self._system and self._system.copy()
        return twin

    def step(self, point: Point) -> Array:
        """Newton's step from a point."""
        if self._most_rows:
            curvatures = curvatures_at(self._problem, point.slacks)
            is_few = 0 < np.count_nonzero(curvatures) <= self._most_rows
            if is_few and (step := self._rows().solve(curvatures, point.gradient)) is not None:
                return step
        return self._columns().step(point)

    def _rows(self) -> _RowSystem:
        self._system = self._system or _RowSystem(self._problem)
        return self._system

    def _columns(self) -> Hessian:
        self._hessian = self._hessian or Hessian(self._problem)
        return self._hessian


class _RowSystem:
    """The system I + RR' of one problem."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._n_known = problem, 0
        n_rows, n_unknowns = problem.design.shape
        size = min(n_rows, n_unknowns)
        self._known = _Known(
            np.full(n_rows, -1),
            np.empty((size, n_unknowns)),
            np.empty((size, size)),
            problem.stiffness**-0.5,
        )
        self._scratch = self._new_scratch()

    def copy(self) -> Self:
        """Only for a system that knows every row, and so never changes what the two share."""
        twin = copy.copy(self)
        twin._scratch = self._new_scratch()
        return twin

    def include(self, curvatures: Array) -> None:
        known, problem = self._known, self._problem
        if self._n_known == len(curvatures):
            return
        first, stop = _add_rows(problem.design, problem.scale, curvatures, known, self._n_known)
        self._n_known = stop
        if first < stop:
            fill_inner_products(known.rows[:stop], first, known.products)

    def solve(self, curvatures: Array, gradient: Array) -> Array | None:
        self.include(curvatures)
        step = np.empty(len(gradient))
        is_sound = _solve(self._known, self._n_known, curvatures, self._scratch, gradient, step)
        return step if is_sound else None

    def _new_scratch(self) -> _Scratch:
        size = len(self._known.rows)
        return _Scratch(
            np.empty(size, np.uint32),
            np.empty(size),
            np.empty(size * size),
            np.empty((2, size)),
            new_error_code(),
        )


@kernel()
def _add_rows(
    design: Array, scale: Array, curvatures: Array, known: _Known, n_known: int
) -> tuple[int, int]:
    """Give a slot to every row with curvature, and return the range of the new slots."""
    wide_vectors()
    n_new = 0
    for row in range(len(design)):
        n_new += (curvatures[row] > 0) & (known.slots[row] < 0)
    if n_known + n_new > len(known.rows):
        n_known = 0
        for row in range(len(design)):
            known.slots[row] = -1
    slot = n_known
    for row in range(len(design)):
        if curvatures[row] > 0 and known.slots[row] < 0:
            source, target = design[row], known.rows[slot]
            for column in range(len(source)):
                value = source[column] * scale[column] * known.units[column]
                target[column] = value if abs(value) > 1e-140 else 0.0  # denormals are slow
            known.slots[row], slot = slot, slot + 1
    return n_known, slot


@kernel()
def _solve(
    known: _Known, n_known: int, curvatures: Array, scratch: _Scratch, gradient: Array, step: Array
) -> bool:
    """False if the system is too stiff to trust."""
    wide_vectors()
    size, units = _factorize(known, n_known, curvatures, scratch), known.units
    if size < 0:
        return False
    pulls, shifts = scratch.vectors[0, :size], scratch.vectors[1, :size]
    for column in range(len(units)):
        step[column] = gradient[column] * units[column]
    for i in range(size):
        slot = scratch.active[i]
        pulls[i], shifts[i] = scratch.roots[i] * dot(known.rows[slot], step), scratch.roots[i]
    solve_with(scratch.factor, size, size, pulls)
    solve_with(scratch.factor, size, size, shifts)
    # The bias has no penalty, so it is what makes the rows' pulls balance its gradient.
    bias = (dot(pulls, scratch.roots) - gradient[len(units)]) / dot(shifts, scratch.roots)
    by_slot = scratch.factor[:n_known]  # the factor has done its work
    for slot in range(n_known):
        by_slot[slot] = 0.0
    for i in range(size):
        by_slot[scratch.active[i]] = scratch.roots[i] * (bias * shifts[i] - pulls[i])
    add_transposed(known.rows[:n_known], by_slot, step)
    for column in range(len(units)):
        step[column] *= -units[column]
    step[len(units)] = bias
    return True


@inline()
def _factorize(known: _Known, n_known: int, curvatures: Array, scratch: _Scratch) -> int:
    """Returns the number of rows with curvature, or -1."""
    wide_vectors()
    active, roots, size, trace = scratch.active, scratch.roots, 0, 0.0
    for row in range(len(curvatures)):
        if known.slots[row] >= 0:
            roots[known.slots[row]] = math.sqrt(curvatures[row])
    for slot in range(n_known):
        active[size], roots[size] = slot, roots[slot]
        size += roots[slot] > 0
    for i in range(size):
        products, line, root = known.products[active[i]], scratch.factor[i * size + i :], roots[i]
        later, later_roots = active[i:size], roots[i:]
        for j in range(len(later)):
            line[j] = root * later_roots[j] * products[later[j]]
        trace += line[0]
        line[0] += 1.0
    if not trace < _STIFFEST:
        return -1
    dpotrf(LOWER, size, scratch.factor, size, scratch.failure)
    return -1 if scratch.failure[0] else size
