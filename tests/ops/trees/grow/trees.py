"""Growing a tree, and holding it to the reference's."""

import numpy as np

from fastboost import ops, reference
from fastboost.ops.trees.grow.settings import TreeSettings


def new_grower(X, n_classes, n_categories=None, **settings):
    if n_classes is None:
        settings["criterion"] = "squared_error"
    return ops.SortedTable(X, n_categories=n_categories).grower(TreeSettings(**settings), n_classes)


def assert_same_splits(tree, expected, n_categories=None):
    sets = iter(np.unpackbits(tree.category_sets, axis=1, bitorder="little"))
    level_by_level = [expected]
    for node, wanted in zip(tree.nodes, level_by_level, strict=True):
        assert (node["child"] == 0) == (wanted.split is None)
        if wanted.split:
            assert (node["feature"], node["threshold"], node["missing_left"]) == wanted.split[:3]
            level_by_level += [wanted.left, wanted.right]
        if node["category_set"] >= 0:
            goes_left = next(sets)[: n_categories[node["feature"]]]
            assert tuple(np.flatnonzero(goes_left)) == wanted.split.categories


def check_successive_trees(rng, X, targets, weights, n_classes, table=None, **settings):
    """Later trees of a classifier carry their root from the tree before."""
    grower, factors = new_grower(X if table is None else table, n_classes, **settings), None
    for seed in range(3 if n_classes else 1):
        tree = grower.grow(targets, weights, factors, seed)
        expected = reference.grow_tree(
            X, targets, weights, n_classes=n_classes, random_state=seed, **settings
        )
        assert_same_splits(tree, expected, settings.get("n_categories"))
        values = reference.predict_tree(expected, X).reshape(len(X), -1)
        np.testing.assert_allclose(tree.values[grower.leaves], values, atol=1e-12)
        if n_classes:
            factors = 2.0 ** rng.integers(-1, 2, tree.values.shape)
            weights *= factors[grower.leaves, targets]
