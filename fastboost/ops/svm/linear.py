"""The linear kernel function's problem in d + 1 unknowns, under the penalty on the coefficients.

The plane is w = X' S y a. For any L with L L' = X' S X, setting w = L u turns the penalty into
1/2 |u|^2. L comes from the standardised columns, with the means kept apart, so that columns such as
timestamps cost no accuracy.
"""

import math

import numpy as np

from .. import tuning
from .._runtime import Array, Bundle, bind, greater, kernel, read_only, serial_blas
from .._runtime.blas import LOWER, new_error_code
from .._runtime.lapack import VECTORS, dgeqp3, dsyevd
from ..tall import add_outer_products, tall_product

_CONSTANT = 1e-24  # a standardised column's variance


class _Basis(Bundle):
    """What finding L takes. LAPACK reads each matrix as its transpose."""

    offsets: Array  # [feature]: its mean over its scale
    factors: Array  # [feature]: its squared scale
    total: Array  # of the weights, as its one entry
    products: Array  # of the rows with a 1 appended, weighted; only the upper triangle
    basis: Array  # [feature, unknown]: L, for the standardised columns
    root: Array  # [feature, feature + 1]: a wider matrix that would serve as L
    variances: Array  # [axis]; later the reflectors' factors
    work: Array
    integers: Array  # LAPACK's scratch, and then its pivots, of either width
    failure: Array


class LinearDesign:
    """Standardised rows, and the design that they make under each round's weights."""

    def __init__(self, rows: Array, means: Array, scales: Array) -> None:
        size = len(scales)
        self._rows, self._ones, self.basis = rows, np.ones(size), np.empty((size, size))
        self._space = _Basis(
            means / scales,
            scales**2,
            np.empty(1),
            np.empty((size + 1, size + 1)),
            self.basis,
            np.empty((size, size + 1)),
            np.empty(size),
            np.empty(2 * size * (size + 40) + 64),
            np.empty(10 * size + 8, np.int32),
            new_error_code(),
        )
        self._fill_basis = bind(_fill_basis, self._space)
        self._is_tiny = rows.size * size < tuning.LINEAR_BLAS_FROM_PRODUCTS
        self._design = np.empty(rows.shape if self._is_tiny else (0, 0))
        self._frozen_design = read_only(self._design)

    def under(self, weights: Array, total: float) -> Array:
        """For `total` times weights that sum to 1. The next call overwrites it, and `basis`."""
        rows, products = self._rows, self._space.products
        self._space.total[0] = total
        if self._is_tiny:
            _fill_products(rows, weights, products)
            self._fill_basis()
            _fill_design(rows, self.basis, self._design)
            return self._frozen_design
        with serial_blas(rows.size * len(products) / 50):
            products.fill(0.0)
            add_outer_products(rows, weights, self._ones, products)
            self._fill_basis()
            return read_only(tall_product(rows, self.basis))


@kernel()
def _fill_basis(space: _Basis) -> None:
    products, root, work, pivots = space.products, space.root, space.work, space.integers
    size, gain, factors = len(root), math.sqrt(space.total[0]), space.basis[0]
    for i in range(size):
        for j in range(i, size):
            products[i, j] -= products[i, size] * products[j, size]
        root[i, 0] = (space.offsets[i] + products[i, size]) * space.factors[i]
        # The axes' rounding must not give a spread to a constant column, whose factor may be huge.
        factors[i] = space.factors[i] if products[i, i] > _CONSTANT else 0.0
    scratch = work, len(work), pivots, len(pivots) // 2
    dsyevd(VECTORS, LOWER, size, products, size + 1, space.variances, *scratch, space.failure)
    for axis in range(size):
        spread = math.sqrt(greater(space.variances[axis], 0.0))
        for i in range(size):
            root[i, axis + 1] = products[axis, i] * spread * factors[i]
    # Pivoting grades the basis by size, which a Newton step is indifferent to.
    for i in range(2 * size):
        pivots[i] = 0
    dgeqp3(size + 1, size, root, size + 1, pivots, space.variances, work, len(work), space.failure)
    width = 1 if pivots[1] else 2  # pivots count from 1, so a 0 is the top half of 64 bits
    for i in range(size):
        line = space.basis[pivots[width * i] - 1]
        for j in range(size):
            line[j] = gain * root[i, j] if j <= i else 0.0


@kernel("reassoc", "contract")
def _fill_products(rows: Array, weights: Array, products: Array) -> None:
    size = rows.shape[1]
    for i in range(size):
        for j in range(i, size + 1):
            total = 0.0
            for row in range(len(rows)):
                total += weights[row] * rows[row, i] * (rows[row, j] if j < size else 1.0)
            products[i, j] = total


@kernel("contract")
def _fill_design(rows: Array, basis: Array, design: Array) -> None:
    for j in range(len(basis)):
        for i in range(len(basis)):
            factor = basis[i, j]
            for row in range(len(rows)):
                design[row, j] = (design[row, j] if i else 0.0) + factor * rows[row, i]
