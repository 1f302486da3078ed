"""One table gives one answer, in whatever dtype and layout it comes."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from fastboost.ops.trees.predict import reading, voting

from ...paths import force
from .forests import check_votes, random_forest, sum_votes


def _with_long_indices(X):
    matrix = sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


_LAYOUTS = {
    "C": np.ascontiguousarray,
    "F": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "rows of F": lambda X: np.asfortranarray(np.vstack((X, X)))[: len(X)],
    "CSR": sparse.csr_array,
    "CSR of int64": _with_long_indices,
}
each_layout = pytest.mark.parametrize("layout", _LAYOUTS)


@pytest.fixture
def _small_bands(monkeypatch):
    monkeypatch.setattr(reading, "_BAND_CELLS", 500)
    monkeypatch.setattr(reading, "_MOST_BAND_CELLS", 900)


@pytest.mark.usefixtures("_small_bands")
@each_layout
@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u8", "i4", "i2", "u1", "?"])
@pytest.mark.parametrize("narrowing", [0, 10**9])
def test_every_kind_of_table_follows_the_paths(monkeypatch, rng, layout, dtype, narrowing):
    force(monkeypatch, NARROW_FROM_COLUMNS_PER_FEATURE=narrowing, SHARED_FROM_COST=100)
    for sizes, n_rows in (([1] * 9, 1700), ([5, 1], 1700), ([1], 1), ([5], 0)):
        forest, X = random_forest(rng, sizes, 4), rng.integers(5, size=(n_rows, 7)).astype(dtype)
        forest.nodes["feature"] *= 2
        for check in (True, False):
            check_votes(rng, forest, _LAYOUTS[layout](X), check=check)


def test_no_dtype_or_layout_compiles_anything_new(rng):
    forest, X = random_forest(rng, [5, 1], 4), rng.integers(5, size=(20, 3))
    sum_votes(forest, X.astype(float))
    before = len(voting.vote_rows.signatures)
    for convert in _LAYOUTS.values():
        for dtype in "dfbBhHiIlLqQ?":
            sum_votes(forest, convert(X.astype(dtype)))
    assert len(voting.vote_rows.signatures) == before


@pytest.mark.usefixtures("_small_bands")
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        (np.float64, [1e17, -1e17, 1, 0.1, 0, np.nan]),
        (np.float32, [1e9, -1e9, 1, 1e-8, 0]),
        (np.int8, [127, -128, 2]),
        (np.uint8, [255, 2]),
        (np.int64, [2**62, -(2**62), 1]),
        (bool, [True, False]),
    ],
)
def test_duplicate_and_unsorted_entries_add_up_as_in_toarray(rng, dtype, values, index_type):
    starts = np.append(0, np.cumsum(rng.integers(12, size=600)))
    data, columns = (
        rng.choice(np.array(values, dtype), starts[-1]),
        rng.integers(3, size=starts[-1]),
    )
    X = sparse.csr_array((data.copy(), columns.astype(index_type), starts.astype(index_type)))
    check_votes(rng, random_forest(rng, [1] * 30 + [6], 3), X)
    np.testing.assert_array_equal(X.data, data)
    np.testing.assert_array_equal(X.indices, columns)


@pytest.mark.usefixtures("_small_bands")
@each_layout
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("column", [0, 4])
def test_infinity_is_refused_by_its_column(rng, layout, dtype, column):
    forest, X = random_forest(rng, [1, 1], 2), np.ones((1300, 5), dtype)
    X[1298, 1], X[1299, column] = np.nan, -np.inf
    with pytest.raises(ValueError, match=f"contains infinity in column {column}"):
        sum_votes(forest, _LAYOUTS[layout](X))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_duplicates_that_add_up_to_infinity_are_refused(rng, dtype):
    X = sparse.csr_array((np.full(2, np.finfo(dtype).max), [0, 0], [0, 2]), shape=(1, 3))
    with pytest.raises(ValueError, match="infinity in column 0"):
        sum_votes(random_forest(rng, [1], 2), X)


@pytest.mark.parametrize("layout", ["C", "strided", "CSR", "CSR of int64"])
def test_a_table_is_never_converted_whole(rng, layout):
    forest, X = random_forest(rng, [1], 2), _LAYOUTS[layout](np.ones((200_000, 30), np.int32))
    sum_votes(forest, X[:9])  # compiling allocates too
    tracemalloc.start()
    sum_votes(forest, X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000 * 30 * 8 / 3
