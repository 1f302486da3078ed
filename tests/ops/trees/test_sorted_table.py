import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fastboost import ops, reference

from ...strategies import awkward_table, awkward_weights, noisy_labels, rngs


@given(rngs)
def test_one_table_serves_any_labels_and_weights(rng):
    X = awkward_table(rng, 200, 5)
    table, labels = ops.SortedTable(X), np.zeros(200, int)
    for n_classes in (2, 4, 2, 1):
        labels[:], weights = noisy_labels(rng, X, n_classes), awkward_weights(rng, 200)
        expected = reference.best_stump(X, labels, weights)
        assert table.best_stump(labels, weights) == pytest.approx(expected)


def test_trees_match_scikit_learn(rng):
    X, new = rng.standard_normal((2, 2000, 4)).astype(np.float32).astype(float)
    y, weights, table = np.sin(X).sum(1), rng.random(2000), ops.SortedTable(X)
    for targets, criterion, peer in (
        (y, "squared_error", DecisionTreeRegressor),
        (np.sign(y + rng.standard_normal(2000)), "gini", DecisionTreeClassifier),
    ):
        tree = table.grow_tree(targets, weights, criterion=criterion, min_samples_leaf=30)
        expected = peer(max_depth=3, min_samples_leaf=30).fit(X, targets, weights)
        np.testing.assert_allclose(tree.predict(new), expected.predict(new))
        np.testing.assert_array_equal(tree.leaves, tree.apply(X))


@given(
    rngs,
    st.sampled_from(
        [
            np.ndarray.tolist,
            np.asfortranarray,
            np.ma.masked_invalid,
            sparse.coo_array,
            sparse.csc_matrix,
            pl.DataFrame,
            lambda X: pd.DataFrame(X).convert_dtypes(),
        ]
    ),
)
def test_every_container_gives_one_tree(rng, wrap):
    X = awkward_table(rng, 100, 3, missing=True)
    y = noisy_labels(rng, X, 2)
    tree, expected = (ops.SortedTable(table).grow_tree(y) for table in (wrap(X), X))
    np.testing.assert_array_equal(tree.leaves, expected.leaves)
    np.testing.assert_array_equal(tree.predict(wrap(X)), expected.predict(X))


def test_results_and_the_table_outlive_later_changes(rng):
    X, y = rng.random((300, 3)), rng.random(300) < 0.5
    table = ops.SortedTable(X)
    tree, stump = table.grow_tree(y), table.best_stump(y)
    leaves, X[:] = tree.leaves.copy(), 0
    table.grow_tree(~y, rng.random(300))
    np.testing.assert_array_equal(tree.leaves, leaves)
    assert table.best_stump(y) == pickle.loads(pickle.dumps(table)).best_stump(y) == stump


def test_many_searches_at_once(rng):
    X, labels = rng.random((5000, 6)), rng.random((40, 5000)) < 0.5
    table = ops.SortedTable(X)
    with ThreadPoolExecutor(6) as pool:
        stumps = list(pool.map(table.best_stump, labels))
    assert stumps == [ops.best_stump(X, y) for y in labels]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: ops.SortedTable([["a"]]), "real numbers"),
        (lambda table: ops.SortedTable([[np.inf]], names=["age"]), "infinity in column 'age'"),
        (lambda table: ops.SortedTable(np.zeros((0, 2))), "at least one row"),
        (lambda table: ops.SortedTable([[5]], n_categories=[3]), "from 0 to 2"),
        (lambda table: table.best_stump([0, 1]), "shape"),
        (lambda table: table.best_stump([0, 1, np.nan]), "NaN"),
        (lambda table: table.best_stump([0, 1, 1], [1, -1, 1]), "sample_weight"),
        (lambda table: table.grow_tree([0, 1, np.inf], criterion="squared_error"), "infinity"),
        (lambda table: table.grow_tree([0, 1, 1], max_depth=0), "max_depth"),
        (lambda table: table.grow_tree([0, 1, 1]).predict([[1, 2]]), "1 columns"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(ops.SortedTable([[1], [2], [3]]))
