"""Newton steps for a smooth SVM with many unknowns, without factorising its Hessian.

A Gram matrix is large in only a few directions. Confined to those, the problem is small, and its
minimum is a good start. In all other directions the Hessian is little more than the penalty. With
that as their preconditioner, conjugate gradients find a step in a few passes over the rows inside
the margin. Where they would take longer than a factorisation, the steps are left to one.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .. import tuning
from .._products import add_transposed, count_parts, dot
from .._runtime import Array, kernel, lesser, read_only, run_ranges, serial_blas, wide_vectors
from ..tall import tall_product
from .hessian import Hessian, solve_factored
from .loss import Point, Problem, curvatures_at
from .rows import ExactSteps

_LOOSEST = 0.1  # the share of a step's promised fall that may be left over
_SETTLED = 1e-3  # a step that promises less of J moves few rows across the margin
_STIFFEST = 1e12  # the curvature of a leading direction, whose rounding swamps the penalty
_BLOCK, _PROBED_ROWS = 16, 96


class Sketch(NamedTuple):
    """A smaller problem, whose unknowns c stand for theta = c @ basis."""

    basis: Array  # orthonormal under the penalty; the bias stays the last unknown
    design: Array  # [row, direction]: the problem's design in that basis

    def shrink(self, problem: Problem) -> Problem:
        """A problem, confined to these directions."""
        ones = np.ones(self.design.shape[1])
        return problem._replace(design=self.design, scale=ones, penalty=ones)


def make_sketch(problem: Problem, n_problems: int) -> Sketch | None:
    """The design's leading directions, by one power step from some of its columns.

    None if the problem is small, or they are so stiff that their rounding would swamp the others.
    """
    n_rows, n_columns = problem.design.shape
    if n_rows < tuning.SKETCH_FROM_ROWS or n_columns < tuning.SKETCH_FROM_UNKNOWNS:
        return None
    rank = tuning.sketch_rank(n_rows, n_columns, n_problems * problem.costs.sum())
    roots = np.sqrt(problem.stiffness)
    scale = (problem.scale / roots)[:, None]
    rows = slice(None, None, max(1, n_rows // (2 * n_columns)))
    sample, costs = problem.design[rows], problem.costs[rows, None]
    # Columns are sampled by weight, because boosting can put most of it on a few.
    shares = np.cumsum(np.abs(scale))
    columns = np.unique(np.searchsorted(shares, (np.arange(rank) + 0.5) / rank * shares[-1]))
    start = _orthonormal(sample[:, columns] * np.sqrt(costs)) * np.sqrt(costs)
    leading = _orthonormal(tall_product(sample.T, start) * scale)
    basis = np.zeros((leading.shape[1] + 1, n_columns + 1))
    basis[:-1, :-1], basis[-1, -1] = leading.T / roots, 1.0
    design = tall_product(problem.design, leading * scale)
    is_sound = design.size and problem.costs @ design[:, 0] ** 2 < _STIFFEST
    return Sketch(basis, read_only(design)) if is_sound else None


def stiff_share(problem: Problem) -> float:
    """In what share of the directions of a few rows the loss outweighs the penalty."""
    sample = problem.design[:: 1 + len(problem.design) // _PROBED_ROWS]
    with np.errstate(all="ignore"), serial_blas(sample.size * len(sample) / 50):
        sample = sample * (problem.scale / np.sqrt(problem.stiffness))
        products = sample @ sample.T * (problem.costs.sum() / len(sample))
        return lapack.dpstrf(products, tol=1.0)[2] / len(sample)


def _orthonormal(columns: Array) -> Array:
    """A basis for the columns, largest first, without what rounding dominates."""
    products = columns.T @ columns
    if not 0 < products.max(initial=0.0) < np.inf:
        return columns[:, :0]
    factor, pivots, rank, _ = lapack.dpstrf(products, tol=1e-11 * products.max())
    mixing = np.zeros((len(products), rank))
    mixing[pivots[:rank] - 1] = np.triu(lapack.dtrtri(factor[:rank, :rank])[0])
    return tall_product(columns, mixing)


class SketchedSteps:
    """The Newton steps of one problem, given the Hessian of its sketch."""

    def __init__(self, problem: Problem, sketch: Sketch, small: Hessian, tol: float) -> None:
        self._problem, self._basis, self._small, self._tol = problem, sketch.basis, small, tol
        self._diagonal = np.append(problem.stiffness, 1.0)
        self._fall = 1.0
        # What the sketch leaves out weighs about as much as its last directions.
        left_out = (problem.costs @ sketch.design[:, -8:] ** 2).sum() / 8
        self._exact = ExactSteps(problem)
        self._iterates = tuning.conjugate_gradients_pay(left_out, len(problem.scale))

    def step(self, point: Point) -> Array:
        """Newton's step from a point. Once the iterations fail, all later steps are exact."""
        if self._iterates and (step := self._iterate(point)) is not None:
            return step
        self._iterates = False
        return self._exact.step(point)

    def _iterate(self, point: Point) -> Array | None:
        """Preconditioned conjugate gradients; None if they do not get there in time."""
        hessian = _Products(self._problem, point.slacks)
        if self._fall > _SETTLED:
            self._factor = self._small.factor(point.slacks)
        step, residual = np.zeros(len(point.theta)), -point.gradient
        direction = self._precondition(residual)
        left_over, gained = residual @ direction, 0.0
        for _ in range(tuning.most_conjugate_gradients(hessian.n_rows, len(self._problem.scale))):
            if not left_over > 0:
                break
            image = hessian.times(direction)
            length = left_over / (direction @ image)
            step += length * direction
            residual -= length * image
            gained += length * left_over
            correction, before = self._precondition(residual), left_over
            left_over = residual @ correction
            self._fall = fall = gained / point.value
            if 0 <= left_over < gained * min(_LOOSEST, max(fall**0.5, self._tol / fall / 10)):
                return step
            direction = correction + left_over / before * direction
        return None

    def _precondition(self, residual: Array) -> Array:
        part = self._basis @ residual
        solved = part.copy()
        solve_factored(self._factor, solved)
        return residual / self._diagonal + (solved - part) @ self._basis


class _Products:
    """The Hessian at some slacks, as a function of a vector."""

    def __init__(self, problem: Problem, slacks: Array) -> None:
        self._problem, self._stiffness = problem, problem.stiffness
        self._curvatures = curvatures = curvatures_at(problem, slacks)
        self.n_rows, n_columns = int(np.count_nonzero(curvatures)), len(problem.scale)
        self.cost = self.n_rows * n_columns / 6
        n_parts = min(4, count_parts(self.n_rows, n_columns))
        self._parts = np.empty((n_parts, n_columns + 1 + _BLOCK))

    def times(self, vector: Array) -> Array:
        design, scale, parts = self._problem.design, self._problem.scale, self._parts
        arguments = (design, self._curvatures, vector[:-1] * scale, vector[-1], parts)
        run_ranges(_sum_products, len(parts), *arguments, cost=self.cost)
        image = parts[:, : len(vector)].sum(axis=0)
        image[:-1] = image[:-1] * scale + self._stiffness * vector[:-1]
        return image


@kernel()
def _sum_products(
    first: int,
    stop: int,
    design: Array,
    curvatures: Array,
    vector: Array,
    bias: float,
    parts: Array,
) -> None:
    """Each part sums curvature * (row . vector + bias) * (row, 1) over its rows."""
    wide_vectors()
    n_rows, n_columns = design.shape
    for index in range(first, stop):
        part, end = parts[index], n_rows * (index + 1) // len(parts)
        pulls = part[n_columns + 1 :]
        for column in range(n_columns + 1):
            part[column] = 0.0
        for start in range(n_rows * index // len(parts), end, _BLOCK):
            rows = design[start : lesser(start + _BLOCK, end)]
            for row in range(len(rows)):
                curvature = curvatures[start + row]
                pulls[row] = curvature * (dot(rows[row], vector) + bias) if curvature else 0.0
                part[n_columns] += pulls[row]
            add_transposed(rows, pulls, part)
