from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fastboost import ops, reference
from fastboost.ops.trees.grow.grower import TreeGrower
from fastboost.ops.trees.grow.search import SortedTable
from fastboost.ops.trees.predict.forest import Forest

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
    st.sampled_from([1, 2, 3, 6, 8]),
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


def _best_ordered_gain(codes, targets, weights):
    """The greatest fall in squared error from splitting categories in the order of their means."""
    groups = np.unique(np.nan_to_num(codes, nan=-1), return_inverse=True)[1]
    sizes = np.bincount(groups, weights)
    sums = np.bincount(groups, weights * (targets - np.average(targets, weights=weights)))
    order = np.argsort(sums / sizes)
    left, right = sizes[order].cumsum()[:-1], sizes[order][::-1].cumsum()[-2::-1]
    return (sums[order].cumsum()[:-1] ** 2 * (1 / left + 1 / right)).max(initial=0.0)


@pytest.mark.parametrize("n_categories", [3, 64, 65, 200, 700])
@pytest.mark.parametrize("n_classes", [2, None])
@pytest.mark.parametrize("depth", [2, 4, 8])
def test_every_split_of_a_tree_over_categories_is_the_best(rng, n_categories, n_classes, depth):
    X = rng.integers(n_categories, size=(4000, 3)) * 1.0
    effects = rng.standard_normal(n_categories)[X.astype(int)].sum(1) + rng.standard_normal(4000)
    targets, weights = (effects > 0) * 1 if n_classes else effects, 10 ** rng.uniform(-9, 0, 4000)
    X[rng.random(X.shape) < 0.05] = np.nan
    grower = _grower(X, targets, weights, n_classes, depth, n_categories=n_categories)
    nodes, _, sets = grower.grow()
    places, bits = np.zeros(len(X), int), iter(np.unpackbits(sets, axis=1, bitorder="little"))
    for index in np.flatnonzero(nodes["child"]):
        node, rows = nodes[index], places == index
        spread = np.ptp(targets[rows])
        best = max(_best_ordered_gain(x[rows], targets[rows], weights[rows]) for x in X.T)
        assert node["gain"] == pytest.approx(
            2 * best, rel=0, abs=1e-11 * spread**2 * weights[rows].sum()
        )
        codes = X[rows, node["feature"]]
        known = next(bits)[np.nan_to_num(codes).astype(int)]
        places[rows] = node["child"] + 1 - np.where(np.isnan(codes), node["missing_left"], known)
    np.testing.assert_array_equal(grower.node_of_row, places)
    nodes = nodes.copy()
    nodes["category_set"][nodes["child"] > 0] = np.arange(len(sets))
    forest, leaves = Forest(nodes, np.array([0, len(nodes)]), sets), np.zeros((len(X), 1))
    forest.add_votes(X, np.arange(len(nodes))[:, None] * 1.0, np.zeros(1, np.int64), leaves)
    np.testing.assert_array_equal(leaves[:, 0], places)


def test_a_category_whose_class_cancels_to_noise_is_ordered_as_pure(rng):
    codes = np.concatenate((rng.integers(100, 150, 3000), np.arange(200) % 100))
    labels = np.concatenate((rng.random(3000) < 0.3, np.arange(200) < 100)) * 1
    weights = rng.uniform(0.5, 1, 3200) * np.where(np.arange(3200) < 3100, 1, 1e-8)
    grower = _grower(codes[:, None] * 1.0, labels, weights, 2, n_categories=150)
    factors = np.full(grower.grow().values.shape, 0.7)
    factors[grower.node_of_row[3000], 1] = 1e-20
    weights *= factors[grower.node_of_row, labels]
    best = 2 * _best_ordered_gain(codes, labels, weights)
    assert grower.grow(factors).nodes["gain"][0] == pytest.approx(best, rel=1e-10)


@pytest.mark.parametrize("far", [1e3, 1e9])
def test_an_outlying_target_costs_the_other_rows_no_accuracy(rng, far):
    X, weights = rng.standard_normal((6000, 4)), np.ones(6000)
    targets = np.sin(X).sum(1) + far * (X[:, 0] > 2.5)
    expected = reference.grow_tree(X, targets, weights, n_classes=None, max_depth=4)
    _assert_same_splits(_grower(X, targets, weights, None, 4).grow().nodes, 0, expected)


@pytest.mark.parametrize("low", [0.1, 1.0, 1e308, -1.7e308, 5e-324, 0.0])
def test_threshold_parts_neighbouring_floats(low):
    high = np.nextafter(low, np.inf)
    assert low <= ops.best_stump([[low], [high]], [0, 1]).threshold < high


def test_negative_zero_is_zero():
    assert ops.best_stump([[-0.0], [0.0]], [0, 1]).error == 0.5


def test_ties_go_to_the_lowest_feature_and_threshold():
    x = np.arange(4.0)
    assert ops.best_stump(np.column_stack((x, -x, x)), [0, 1, 1, 0], [0.1] * 4)[:2] == (0, 0.5)


def test_a_full_tree_routes_sparse_rows_as_dense_ones(rng):
    X, labels = awkward_table(rng, 5000, 6, missing=True), rng.integers(2, size=5000)
    dense, thin = (_grower(t, labels, np.ones(5000), 2, None) for t in (X, sparse.csr_array(X)))
    assert len(dense.grow().nodes) == len(thin.grow().nodes) > 1000
    np.testing.assert_array_equal(thin.node_of_row, dense.node_of_row)
