"""A table's distinct rows, in an order from which calibration takes even samples.

The order needs no seed, ignores that of the table, and keeps repeated rows together, so that an
integer weight is still a repeated row.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ..data import Shard, count_rows
from ..ops._runtime import Array, run_bands

_BAND_CELLS = 2**15


class DistinctRows(NamedTuple):
    """The groups of equal rows, numbered in the order of their hashes."""

    firsts: Array  # [group]: its first row
    groups: Array  # [row]

    @classmethod
    def of(cls, X: Any) -> Self:
        _, firsts, groups = np.unique(_hash_rows(X), return_index=True, return_inverse=True)
        return cls(firsts, groups)

    def ranks(self, labels: Array, keys: Array | None) -> Array:
        """[row]: its group's place when they are ordered by class, and then by `keys[row]`.

        Without keys the hashes decide, which depend on how the table describes a row. An SVM's
        decision values are the same for the rows themselves and for their Gram matrix.
        """
        group_labels = np.zeros(len(self.firsts), labels.dtype)
        np.maximum.at(group_labels, self.groups, labels)
        order = np.lexsort([group_labels] if keys is None else [keys[self.firsts], group_labels])
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return ranks[self.groups]


def count_distinct_rows(X: Any) -> int:
    """Several times quicker than finding their groups."""
    hashes = np.sort(_hash_rows(X))
    return int(np.count_nonzero(hashes[1:] != hashes[:-1])) + (len(hashes) > 0)


def _hash_rows(X: Any, first_column: int = 0) -> Array:
    """Equal values give equal hashes, in any dtype and layout, dense or sparse."""
    if isinstance(X, Shard):
        return X.add_up(_hash_rows(X.values, X.features.start))
    n_rows = count_rows(X)
    is_numbers = (isinstance(X, np.ndarray) or sparse.issparse(X)) and X.dtype.kind in "fiub"
    if not is_numbers or X.ndim != 2:  # another library's table, whose rows count as distinct
        return _scramble(np.arange(n_rows))
    factors = _scramble(first_column + np.arange(1, X.shape[1] + 1)) | np.uint64(1)
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
        return sparse.csr_array((_scramble(X.data), X.indices, X.indptr), X.shape) @ factors
    hashes = np.empty(n_rows, np.uint64)

    def hash_band(rows: slice) -> None:
        hashes[rows] = np.einsum("ij,j", _scramble(X[rows]), factors)

    run_bands(hash_band, n_rows, 1 + _BAND_CELLS // X.shape[1], cost=3 * X.size)
    return hashes


def _scramble(values: Array) -> Array:
    """Well-mixed 64-bit words, and 0 for 0."""
    doubles = np.add(values, 0.0, dtype=np.float64)  # which also turns -0.0 into 0.0
    doubles[np.isnan(doubles)] = np.inf
    words = doubles.view(np.uint64)
    words ^= words >> 32
    words *= np.uint64(0x9E3779B97F4A7C15)
    words ^= words >> 29
    return words
