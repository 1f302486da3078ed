from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fastboost import ops, reference
from fastboost.ops.trees.grower import TreeGrower
from fastboost.ops.trees.search import SortedTable

from ..strategies import awkward_table, awkward_weights, noisy_labels, rngs, sizes

criteria = st.sampled_from(["gini", "error"])


def _grower(X, targets, weights, *settings, n_categories=0):
    d = X.shape[1]
    targets = targets if targets.dtype.kind == "f" else targets.astype(np.uint8)
    return TreeGrower(
        SortedTable(X, np.full(d, n_categories), range(d)), targets, weights, *settings
    )


def _assert_same_splits(nodes, index, expected):
    node = nodes[index]
    assert (node["child"] == 0) == (expected.split is None)
    if expected.split:
        assert (node["feature"], node["threshold"], node["missing_left"]) == expected.split
        _assert_same_splits(nodes, node["child"], expected.left)
        _assert_same_splits(nodes, node["child"] + 1, expected.right)


@given(
    rngs, sizes | st.sampled_from([2049, 20_000]), st.integers(1, 14), st.integers(1, 5), criteria
)
def test_best_stump_matches_the_reference(rng, n, d, n_classes, criterion):
    X = awkward_table(rng, n, d)
    arguments = X, np.array(list("abcde"))[noisy_labels(rng, X, n_classes)], awkward_weights(rng, n)
    ours, theirs = (m.best_stump(*arguments, criterion=criterion) for m in (ops, reference))
    assert ours[:4] == theirs[:4]
    assert ours.error == pytest.approx(theirs.error, rel=1e-9)


@given(rngs)
def test_best_stump_has_the_least_error_of_all_rules(rng):
    X, y, weights = rng.integers(5, size=(25, 3)), rng.choice([-1, 1], 25), rng.random(25)
    errors = [
        weights[np.where(column <= cut, sign, -sign) != y].sum()
        for column in X.T
        for cut in range(5)
        for sign in (-1, 1)
    ]
    assert ops.best_stump(X, y, weights).error == pytest.approx(min(errors) / weights.sum())


@settings(max_examples=250)
@given(
    rngs,
    st.sampled_from([2, 5, 30, 200, 1500, 9000]),
    st.integers(1, 6),
    st.sampled_from([2, 3, 7, None]),
    st.sampled_from([1, 2, 3, 6]),
    criteria,
    st.sampled_from([1, 4]),
    st.booleans(),
)
def test_successive_trees_match_the_reference(
    rng, n, d, n_classes, depth, criterion, min_leaf, is_sparse
):
    X, weights = awkward_table(rng, n, d, missing=True), awkward_weights(rng, n)
    targets = noisy_labels(rng, X, n_classes or 3) + (0 if n_classes else rng.standard_normal(n))
    criterion = criterion if n_classes else "gini"
    table = sparse.csr_array(X) if is_sparse else X
    grower, factors = _grower(table, targets, weights, n_classes, depth, criterion, min_leaf), None
    for _ in range(3 if n_classes else 1):
        tree = grower.grow(factors)
        expected = reference.grow_tree(
            X,
            targets,
            weights,
            n_classes=n_classes,
            max_depth=depth,
            criterion=criterion,
            min_samples_leaf=min_leaf,
        )
        _assert_same_splits(tree.nodes, 0, expected)
        values = reference.predict_tree(expected, X).reshape(n, -1)
        np.testing.assert_allclose(tree.values[grower.node_of_row], values, atol=1e-12)
        if n_classes:
            factors = 2.0 ** rng.integers(-1, 2, tree.values.shape)
            weights *= factors[grower.node_of_row, targets]


@given(rngs, st.integers(2, 7))
def test_category_split_is_the_best_of_all_subsets(rng, n_categories):
    codes, weights = rng.integers(n_categories, size=80), rng.random(80)
    labels = (rng.random(80) < rng.random(n_categories)[codes]).astype(int)

    def impurity(side):
        sums = [np.bincount(labels[rows], weights[rows], 2) for rows in (side, ~side)]
        return sum(s.sum() - s @ s / s.sum() for s in sums if s.any())

    subsets = [
        s for size in range(1, n_categories) for s in combinations(range(n_categories), size)
    ]
    grower = _grower(
        np.where(codes == 0, np.nan, codes)[:, None], labels, weights, 2, n_categories=n_categories
    )
    grower.grow()
    least = min(impurity(np.isin(codes, subset)) for subset in subsets)
    assert impurity(grower.node_of_row == 1) == pytest.approx(least)


@pytest.mark.parametrize("low", [0.1, 1.0, 1e308, -1.7e308, 5e-324, 0.0])
def test_threshold_parts_neighbouring_floats(low):
    high = np.nextafter(low, np.inf)
    assert low <= ops.best_stump([[low], [high]], [0, 1]).threshold < high


def test_negative_zero_is_zero():
    assert ops.best_stump([[-0.0], [0.0]], [0, 1]).error == 0.5


def test_ties_go_to_the_lowest_feature_and_threshold():
    x = np.arange(4.0)
    assert ops.best_stump(np.column_stack((x, -x, x)), [0, 1, 1, 0], [0.1] * 4)[:2] == (0, 0.5)
