import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import fastboost
from fastboost import reference

from ....strategies import awkward_table, awkward_weights, noisy_labels, rngs
from ...paths import force
from .trees import assert_same_splits, check_successive_trees, new_grower


def _targets(rng, X, n_classes):
    labels = noisy_labels(rng, X, n_classes or 3).astype(np.uint8)
    return labels if n_classes else labels + rng.standard_normal(len(X))


@settings(max_examples=250)
@given(
    rngs,
    st.sampled_from([2, 5, 30, 200, 1500, 9000]),
    st.integers(1, 6),
    st.sampled_from([2, 3, 7, None]),
    st.sampled_from([1, 2, 3, 6, 8]),
    st.sampled_from(["gini", "error"]),
    st.sampled_from([1, 4]),
    st.booleans(),
)
def test_successive_trees_match_the_reference(
    rng, n, d, n_classes, depth, criterion, min_leaf, is_sparse
):
    X, weights = awkward_table(rng, n, d, missing=True), awkward_weights(rng, n)
    check_successive_trees(
        rng,
        X,
        _targets(rng, X, n_classes),
        weights,
        n_classes,
        sparse.csr_array(X) if is_sparse else X,
        max_depth=depth,
        criterion=criterion if n_classes else "gini",
        min_samples_leaf=min_leaf,
    )


PATHS = {
    "sweeps below the root": {"histogram_room": lambda *_: 0},
    "short batches": {"histogram_room": lambda *_: 900, "SWEEP_BATCH": 16, "GATHERED_ROWS": 7},
    "nodes in parts": {"histogram_room": lambda *_: 0, "node_parts": lambda *_: 5},
    "histograms throughout": {"histogram_room": lambda *_: 10**6},
    "streamed sums": {"STREAMED_FROM_SHARE": 0.0},
    "gathered sums": {"STREAMED_FROM_SHARE": 2.0},
    "marks": {"MOST_MARKED": 10**6},
    "walks": {"MOST_MARKED": 0},
    "stripes": {"row_chunks": lambda *_: 8, "stripe_rows": lambda *_: 20},
    "coarse bins": {"rows_for_bins": lambda *_: 10**6, "FEWEST_BINS": 2},
    "rows from positions": {"ROWS_PER_POSITION": 0.0},
    "rows from ranks": {"ROWS_PER_POSITION": 1e9, "MOST_SORTED": 10**6},
    "too many rows to sort": {"ROWS_PER_POSITION": 1e9, "MOST_SORTED": 2},
    "few grades": {"MOST_GRADES": 3},
    "ragged panels": {"RAGGED_BELOW": 2.0},
    "full panels": {"RAGGED_BELOW": 0.0},
    "many panels": {"panels_wanted": lambda *_: 6},
    "wide bins": {"BINS_PER_ROOT": 0.1},
    "a bin for each value": {"BINS_PER_ROOT": 1e3},
    "short scans": {"EDGES_IN_CACHE": 3, "SHORTLIST": 0},
    "no common values": {"COMMON_IN_SAMPLE": 99},
    "only common values": {"COMMON_IN_SAMPLE": 1},
    "NumPy's sort": {"INSERTION_MOVES": 0, "SORT_CHUNK_CELLS": 1},
    "radix sort": {"FEW_CATEGORIES": 0},
    "threads by nodes": {"SHARED_FROM_COST": 1, "node_parts_pay": lambda *_: True},
    "threads by features": {"SHARED_FROM_COST": 1, "node_parts_pay": lambda *_: False},
}


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("n_classes", [2, 3, None])
def test_every_path_matches_the_reference(rng, monkeypatch, path, n_classes):
    force(monkeypatch, **{"histogram_room": lambda *_: 10**6} | PATHS[path])
    X, counts = awkward_table(rng, 1500, 9, missing=True), np.zeros(9, int)
    is_sparse = path in ("marks", "walks")
    if not is_sparse:
        X[:, -1], counts[-1] = rng.integers(12, size=1500), 12
    targets, weights = _targets(rng, X, n_classes), rng.random(1500)
    table = sparse.csr_array(X) if is_sparse else X
    check_successive_trees(
        rng, X, targets, weights, n_classes, table, max_depth=6, n_categories=counts
    )


@pytest.mark.parametrize("n_classes", [2, 3, None])
@pytest.mark.parametrize(("n_features", "depth"), [(1, 12), (5, 1), (5, 8), (30, 5)])
def test_no_bit_of_a_tree_depends_on_the_threads(rng, monkeypatch, n_classes, n_features, depth):
    force(monkeypatch, SHARED_FROM_COST=1, row_chunks=lambda *_: 8, stripe_rows=lambda *_: 200)
    X, weights = awkward_table(rng, 3000, n_features, missing=True), rng.random(3000) ** 8
    X[:, 15:] *= rng.random((3000, 1)) < 0.2  # panels are then ragged or not, as threads cut them
    targets, trees = _targets(rng, X, n_classes), set()
    for n_threads in (1, 2, 3, 16):
        fastboost.set_num_threads(n_threads)
        tree = new_grower(X, n_classes, max_depth=depth).grow(targets, weights)
        trees.add((tree.nodes.tobytes(), tree.values.tobytes()))
    assert len(trees) == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("light", "threshold"), [(1e-300, -0.5), (0.0, 1.0)])
def test_a_common_value_of_any_weight_is_a_neighbour(form, light, threshold):
    X, weights = np.r_[-1, np.zeros(20), 3][:, None], np.r_[1, np.full(20, light), 1]
    tree = new_grower(form(X), 2, max_depth=1).grow(X[:, 0] > 0, weights)
    assert tree.nodes["threshold"][0] == threshold


@pytest.mark.parametrize("far", [1e3, 1e9])
def test_an_outlying_target_costs_the_other_rows_no_accuracy(rng, far):
    X, weights = rng.standard_normal((6000, 4)), np.ones(6000)
    targets = np.sin(X).sum(1) + far * (X[:, 0] > 2.5)
    expected = reference.grow_tree(X, targets, weights, n_classes=None, max_depth=4)
    assert_same_splits(new_grower(X, None, max_depth=4).grow(targets, weights), expected)


def test_a_full_tree_routes_sparse_rows_as_dense_ones(rng):
    X, labels = awkward_table(rng, 5000, 6, missing=True), rng.integers(2, size=5000)
    dense, thin = (new_grower(table, 2, max_depth=None) for table in (X, sparse.csr_array(X)))
    assert len(dense.grow(labels, np.ones(5000)).nodes) > 1000
    thin.grow(labels, np.ones(5000))
    np.testing.assert_array_equal(thin.leaves, dense.leaves)


@given(rngs, st.sampled_from([2, 3, None]), st.sampled_from([2, 7]), st.sampled_from([3, 6]))
def test_leaves_keep_their_least_size_however_light_the_rows(rng, n_classes, min_leaf, depth):
    X, counts = awkward_table(rng, 300, 4, missing=True), [0, 0, 0, 20]
    X[:, -1] = np.where(rng.random(300) < 0.1, np.nan, rng.integers(20, size=300))
    grower = new_grower(X, n_classes, counts, max_depth=depth, min_samples_leaf=min_leaf)
    grower.grow(_targets(rng, X, n_classes), 10 ** rng.uniform(-30, 0, 300))
    assert np.unique_counts(grower.leaves).counts.min() >= min_leaf


@pytest.mark.slow
def test_a_tree_of_more_nodes_than_two_bytes_can_number(rng):
    X, labels = rng.random((200_000, 2)), rng.integers(2, size=200_000)
    grower = new_grower(X, 2, max_depth=None)
    tree = grower.grow(labels, np.ones(len(X)))
    assert len(tree.nodes) > 2**16
    np.testing.assert_array_equal(tree.values.argmax(axis=1)[grower.leaves], labels)


@pytest.mark.slow
def test_a_huge_sparse_table_is_not_cut_into_panels_of_empty_rows(rng):
    n = 200_000
    X = sparse.csr_array((np.ones(n), (np.arange(n), rng.integers(1, n, n))), (n, n)).tolil()
    X[:5000, 0] = 1 + rng.random((5000, 1))
    labels = X[:, [0]].toarray().ravel() > 1.5
    grower = new_grower(X, 2, max_depth=2)
    tree = grower.grow(labels, np.ones(n))
    np.testing.assert_array_equal(tree.values.argmax(axis=1)[grower.leaves], labels)
    assert grower._table.panels.row_starts.size <= (fastboost.get_num_threads() + 1) * (n + 1)
