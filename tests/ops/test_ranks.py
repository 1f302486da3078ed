"""Deep ensembles are predicted by ranks, and checked here against following each row's path."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fastboost.ops.trees.grow.growth import NODE
from fastboost.ops.trees.predict.forest import Forest

from ..strategies import rngs

N_FEATURES = 3


def _random_tree(rng, n_splits, n_values):
    nodes = np.zeros(2 * n_splits + 1, NODE)
    nodes["threshold"], nodes["missing_left"], nodes["category_set"] = np.inf, 1, -1
    node = -1
    for split in range(n_splits):
        node += 1 + (node + 1 < 2 * split and rng.random() < 0.3)
        threshold = rng.integers(n_values) if rng.random() < 0.98 else rng.choice([-np.inf, np.inf])
        nodes[node] = threshold, 0, rng.integers(N_FEATURES), 2 * split + 1, -1, rng.integers(2)
    return nodes


def _follow_paths(nodes, X):
    places = np.zeros(len(X), int)
    while nodes["child"][places].any():
        at = nodes[places]
        values = X[np.arange(len(X)), at["feature"]]
        left = np.where(np.isnan(values), at["missing_left"], values <= at["threshold"])
        places = np.where(at["child"], at["child"] + 1 - left, places)
    return places


def _check(rng, sizes, n_values, n_rows, n_columns, convert=np.asarray):
    trees = [_random_tree(rng, size, n_values) for size in sizes]
    roots = np.cumsum([0, *map(len, trees)])
    forest = Forest(np.concatenate(trees), roots, np.zeros((0, 0), np.uint8))
    X = rng.integers(-1, 2 * n_values + 1, (n_rows, N_FEATURES)) / 2
    X[rng.random(X.shape) < 0.1] = np.nan
    votes, scores = rng.standard_normal((roots[-1], n_columns)), np.zeros((n_rows, n_columns))
    forest.add_votes(convert(X), votes, np.zeros(len(trees), np.int64), scores)
    assert forest._ranking is not None
    paths = (votes[root + _follow_paths(t, X)] for root, t in zip(roots, trees, strict=False))
    assert (scores == sum(paths)).all()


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
