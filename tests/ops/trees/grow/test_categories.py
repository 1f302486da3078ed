from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ....strategies import rngs
from .trees import check_successive_trees, new_grower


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
    X = np.where(codes == 0, np.nan, codes)[:, None]
    grower = new_grower(X, 2, [n_categories], max_depth=1)
    grower.grow(labels, weights)
    least = min(impurity(np.isin(codes, subset)) for subset in subsets)
    assert impurity(grower.leaves == 1) == pytest.approx(least)


def _best_ordered_gain(codes, targets, weights):
    """The greatest fall in squared error from splitting categories in the order of their means."""
    groups = np.unique(np.nan_to_num(codes, nan=-1), return_inverse=True)[1]
    sizes = np.bincount(groups, weights)
    sums = np.bincount(groups, weights * (targets - np.average(targets, weights=weights)))
    order = np.argsort(sums / sizes)
    left, right = sizes[order].cumsum()[:-1], sizes[order][::-1].cumsum()[-2::-1]
    return (sums[order].cumsum()[:-1] ** 2 * (1 / left + 1 / right)).max(initial=0.0)


@settings(max_examples=120)
@given(
    rngs,
    st.sampled_from([3, 32, 33, 65, 200, 700]),
    st.sampled_from([2, 3, None]),
    st.sampled_from([1, 2, 4, 6]),
    st.sampled_from([1, 5]),
)
def test_trees_over_categories_match_the_reference(rng, n_codes, n_classes, depth, min_leaf):
    X, counts = rng.integers(n_codes, size=(3000, 3)) * 1.0, [n_codes, 0, n_codes]
    effects = rng.standard_normal(n_codes)[X.astype(int)].sum(1) + rng.standard_normal(3000)
    targets = np.digitize(effects, range(n_classes - 1)).astype(np.uint8) if n_classes else effects
    X[rng.random(X.shape) < 0.05] = np.nan
    shape = {"max_depth": depth, "min_samples_leaf": min_leaf, "n_categories": counts}
    check_successive_trees(rng, X, targets, rng.uniform(0.01, 1, 3000), n_classes, **shape)


@pytest.mark.parametrize("n_codes", [65, 700])
@pytest.mark.parametrize("depth", [4, 8])
def test_every_split_is_the_best_under_weights_of_many_magnitudes(rng, n_codes, depth):
    codes, weights = rng.integers(n_codes, size=4000), 10 ** rng.uniform(-9, 0, 4000)
    targets = rng.standard_normal(n_codes)[codes] + rng.standard_normal(4000)
    grower = new_grower(codes[:, None] * 1.0, None, [n_codes], max_depth=depth)
    nodes = grower.grow(targets, weights).nodes
    rows_of = {leaf: grower.leaves == leaf for leaf in np.flatnonzero(nodes["child"] == 0)}
    for index in np.flatnonzero(nodes["child"])[::-1]:
        child = nodes["child"][index]
        rows = rows_of[index] = rows_of[child] | rows_of[child + 1]
        best = 2 * _best_ordered_gain(codes[rows], targets[rows], weights[rows])
        tolerance = 1e-11 * np.ptp(targets[rows]) ** 2 * weights[rows].sum()
        assert nodes["gain"][index] == pytest.approx(best, rel=0, abs=tolerance)


def test_a_category_whose_class_cancels_to_noise_is_ordered_as_pure(rng):
    codes = np.concatenate((rng.integers(100, 150, 3000), np.arange(200) % 100))
    labels = np.concatenate((rng.random(3000) < 0.3, np.arange(200) < 100)).view(np.uint8)
    weights = rng.uniform(0.5, 1, 3200) * np.where(np.arange(3200) < 3100, 1, 1e-8)
    grower = new_grower(codes[:, None] * 1.0, 2, [150], max_depth=1)
    factors = np.full(grower.grow(labels, weights).values.shape, 0.7)
    factors[grower.leaves[3000], 1] = 1e-20
    weights *= factors[grower.leaves, labels]
    best = 2 * _best_ordered_gain(codes, labels, weights)
    assert grower.grow(labels, weights, factors).nodes["gain"][0] == pytest.approx(best, rel=1e-10)
