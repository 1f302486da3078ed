"""Deep ensembles are predicted by ranks, and checked here against following each row's path."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fastboost.ops.trees.predict import ranks

from ....strategies import rngs
from ...paths import always, count_calls, force
from .forests import check_votes, random_forest, table_with_gaps


def _check(rng, sizes, n_values, n_rows, n_columns, convert=np.asarray):
    forest, X = random_forest(rng, sizes, n_values), table_with_gaps(rng, n_rows, n_values)
    with pytest.MonkeyPatch.context() as monkeypatch:
        force(monkeypatch, ranks_pay=always)
        calls = count_calls(monkeypatch, ranks, "prepare_ranks")
        check_votes(rng, forest, convert(X), n_columns)
    assert calls


@settings(max_examples=30)
@given(
    rngs,
    st.sampled_from([8, 60, 255, 256, 700]),
    st.sampled_from([1, 2, 253, 254, 255, 508, 5000]),
    st.sampled_from([1, 170, 511, 512, 1100]),
    st.sampled_from([1, 3]),
    st.sampled_from([np.asarray, sparse.csr_array]),
)
def test_votes_equal_those_along_the_paths(rng, most_splits, n_values, n_rows, n_columns, convert):
    sizes = [most_splits, 0, 1, *rng.integers(most_splits, size=12)]
    _check(rng, sizes, n_values, n_rows, n_columns, convert)


@pytest.mark.parametrize("n_splits", [255, 1000])
def test_a_feature_with_more_thresholds_than_two_bytes_count(rng, n_splits):
    _check(rng, [n_splits] * (230_000 // n_splits), 10**7, 300, 1)


@pytest.mark.parametrize(
    ("n_trees", "n_rows", "is_ranked"), [(15, 200, True), (15, 1, False), (1, 200, False)]
)
def test_many_rows_and_deep_trees_go_by_ranks(monkeypatch, rng, n_trees, n_rows, is_ranked):
    calls = count_calls(monkeypatch, ranks, "prepare_ranks")
    check_votes(rng, random_forest(rng, [60] * n_trees, 9), table_with_gaps(rng, n_rows, 9))
    assert bool(calls) == is_ranked
