"""Which rows a pilot is fitted to.

They are chosen by a hash of their values. That needs no seed, and keeps repeated rows together, so
that an integer weight is still a repeated row.
"""

from typing import Any

import numpy as np
from scipy import sparse

from ..data import count_rows, take_rows
from ..learners.protocol import Task
from ..ops._runtime import Array, run_bands

_FEWEST_ROWS = 20
_FEW_CELLS, _OFTEN = 200, 5  # distinct rows, and how often each is repeated
_BAND_CELLS = 2**15


def choose_pilot_rows(task: Task, enough_rows: float) -> Array | None:
    """A mask; None if the table has `enough_rows` distinct rows, or a pilot cannot help."""
    n_rows = len(task.targets)
    if n_rows >= enough_rows > 0:  # a part of the table usually settles it
        probe = take_rows(task.X, slice(None, None, max(1, int(n_rows / enough_rows / 1.5))))
        if len(np.unique(_hash_rows(probe))) >= enough_rows:
            return None
    _, firsts, cells = np.unique(_hash_rows(task.X), return_index=True, return_inverse=True)
    n_cells = len(firsts)
    if not _FEWEST_ROWS <= n_cells < enough_rows or _repeats_itself(task, cells, n_cells):
        return None
    # Half of a small table, a quarter of most, and an eighth of a large one.
    size = max(min(n_cells / 2, 500), min(n_cells / 4, 5000), n_cells / 8)
    labels = np.zeros(n_cells, task.targets.dtype)
    np.maximum.at(labels, cells, task.targets)
    places = np.empty(n_cells)
    places[np.argsort(labels, kind="stable")] = np.arange(n_cells)  # evenly from each class
    return (places * (size / n_cells) % 1 < size / n_cells)[cells]


def _repeats_itself(task: Task, cells: Array, n_cells: int) -> bool:
    """Whether new rows will mostly be rows already seen, which held-out rows would belie."""
    if n_cells < _FEW_CELLS and max(task.total_weight, len(cells)) >= _OFTEN * n_cells:
        return True
    some_label = np.empty(n_cells, task.targets.dtype)
    some_label[cells] = task.targets
    is_mixed = np.bincount(cells, task.targets != some_label[cells]) > 0
    return bool(task.weights @ is_mixed[cells] > 0.5)


def _hash_rows(X: Any) -> Array:
    """Equal values give equal hashes, in any dtype and layout, dense or sparse."""
    n_rows = count_rows(X)
    is_numbers = (isinstance(X, np.ndarray) or sparse.issparse(X)) and X.dtype.kind in "fiub"
    if not is_numbers or X.ndim != 2:  # another library's table, whose rows count as distinct
        return _scramble(np.arange(n_rows))
    factors = _scramble(np.arange(1, X.shape[1] + 1)) | np.uint64(1)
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
