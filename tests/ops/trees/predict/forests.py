"""Random forests, and their votes found by following each row's path."""

import numpy as np

from fastboost.ops.trees.nodes import NODE
from fastboost.ops.trees.predict.forest import Forest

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


def random_forest(rng, sizes, n_values, set_bytes=0):
    """With `set_bytes`, half of the splits are by sets of categories."""
    trees = [_random_tree(rng, size, n_values) for size in sizes]
    nodes, sets = np.concatenate(trees), np.zeros((0, 0), np.uint8)
    if set_bytes:
        splits = np.flatnonzero(nodes["child"])[::2]
        nodes["category_set"][splits], nodes["threshold"][splits] = range(len(splits)), np.inf
        sets = rng.integers(256, size=(len(splits), set_bytes), dtype=np.uint8)
    return Forest(nodes, np.cumsum([0, *map(len, trees)]), sets)


def _follow_paths(nodes, sets, X):
    places, bits = np.zeros(len(X), int), np.unpackbits(sets, axis=1, bitorder="little")
    while nodes["child"][places].any():
        at = nodes[places]
        values = X[np.arange(len(X)), at["feature"]]
        left = np.where(np.isnan(values), at["missing_left"], values <= at["threshold"])
        for row in np.flatnonzero(at["category_set"] >= 0):
            is_known = 0 <= values[row] < bits.shape[1]
            members = bits[at["category_set"][row]]
            left[row] = members[int(values[row])] if is_known else at["missing_left"][row]
        places = np.where(at["child"], at["child"] + 1 - left, places)
    return places


def sum_votes(forest, X, votes=None, **options):
    votes = np.ones((len(forest.nodes), 1)) if votes is None else votes
    scores = np.zeros((X.shape[0], votes.shape[1]))
    forest.add_votes(X, votes, np.zeros(len(forest), np.int64), scores, **options)
    return scores


def check_votes(rng, forest, X, n_columns=1, **options):
    votes = rng.standard_normal((len(forest.nodes), n_columns))
    dense = (X if isinstance(X, np.ndarray) else X.toarray()).astype(float)
    paths = (
        votes[root + _follow_paths(forest.nodes[root:], forest.category_sets, dense)]
        for root in forest.roots[:-1]
    )
    assert (sum_votes(forest, X, votes, **options) == sum(paths)).all()


def table_with_gaps(rng, n_rows, n_values):
    X = rng.integers(-1, 2 * n_values + 1, (n_rows, N_FEATURES)) / 2
    X[rng.random(X.shape) < 0.1] = np.nan
    return X
