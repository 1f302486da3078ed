import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import fastboost
from fastboost import reference
from fastboost.ops.trees.explain.shapley import shap_values
from fastboost.ops.trees.nodes import NODE
from fastboost.ops.trees.predict.forest import Forest
from fastboost.reference.trees import Node, Split

from ....strategies import rngs, sizes
from ..predict.forests import random_forest, table_with_gaps


def _as_reference(nodes, sets, votes, place=0):
    node = nodes[place]
    if not node.child:
        return Node(votes[place])
    codes = None
    if node.category_set >= 0:
        codes = tuple(np.flatnonzero(np.unpackbits(sets[node.category_set], bitorder="little")))
    children = (_as_reference(nodes, sets, votes, node.child + side) for side in (0, 1))
    return Node(None, Split(node.feature, node.threshold, node.missing_left == 1, codes), *children)


@given(rngs, sizes, sizes, st.sampled_from([0, 1, 9]))
def test_random_forests_match_brute_force(rng, n_rows, n_background, set_bytes):
    """Features repeat on a path, some nodes get no background, and some leaves no votes."""
    forest = random_forest(rng, rng.integers(12, size=3), 7, set_bytes)
    X, background = (np.abs(table_with_gaps(rng, n, 7)).round() for n in (n_rows, n_background))
    votes = rng.standard_normal((len(forest.nodes), 2)) * rng.integers(
        2, size=(len(forest.nodes), 2)
    )
    columns = rng.integers(2, size=3)
    expected, means = np.zeros((*X.shape, 3)), np.zeros(3)
    for root, column in zip(forest.roots, columns, strict=False):
        tree = _as_reference(forest.nodes[root:], forest.category_sets, votes[root:])
        values, base = reference.shap_values(tree, X, background)
        expected[..., column : column + 2] += values
        means[column : column + 2] += base
    found = shap_values(forest, votes, columns, 3, X, background)
    np.testing.assert_allclose(found[0], expected, atol=1e-13)
    np.testing.assert_allclose(found[1], means, atol=1e-13)


def test_a_long_path_loses_no_precision():
    """Only a row of 150 ones earns the vote, and each test parts the background alike."""
    depth = 150
    nodes = np.zeros(2 * depth + 1, NODE)
    nodes["threshold"], nodes["missing_left"], nodes["category_set"] = np.inf, 1, -1
    for feature in range(depth):
        nodes[2 * feature] = 0.5, 0, feature, 2 * feature + 1, -1, 1
    forest = Forest(nodes, np.array([0, len(nodes)]), np.zeros((0, 0), np.uint8))
    X = np.ones((1, depth))
    votes = np.eye(len(nodes))[:, -1:]
    values, mean = shap_values(forest, votes, np.zeros(1, np.int64), 1, X, 0 * X)
    # No background row passes the first test, so it is needed; each other test halves the vote.
    first = np.mean(0.5 ** np.arange(depth))
    np.testing.assert_allclose(values[0, :, 0], [first, *[(1 - first) / 149] * 149], rtol=1e-11)
    assert mean == 0


def test_values_do_not_depend_on_threads_or_on_other_rows(rng):
    forest, X = random_forest(rng, [40] * 300, 50), table_with_gaps(rng, 1500, 50)
    game = forest, rng.standard_normal((len(forest.nodes), 1)), np.zeros(300, np.int64), 1
    together = shap_values(*game, X, X)[0]
    fastboost.set_num_threads(1)
    np.testing.assert_array_equal(shap_values(*game, X[-7:], X)[0], together[-7:])
