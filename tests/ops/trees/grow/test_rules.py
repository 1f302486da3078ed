import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fastboost.ops import tuning

from ....strategies import awkward_table, noisy_labels, rngs
from .trees import check_successive_trees

limits = st.fixed_dictionaries(
    {},
    optional={
        "min_samples_split": st.sampled_from([3, 40]),
        "max_leaf_nodes": st.sampled_from([2, 5, 19]),
        "min_impurity_decrease": st.sampled_from([1.23e-4, 4.56e-3]),
        "max_features": st.sampled_from([1, 3]),
        "monotonic_cst": st.lists(st.sampled_from([-1, 0, 1]), min_size=4, max_size=4),
        "min_weight_fraction_leaf": st.just(0.0123),
    },
)


@settings(max_examples=50)
@pytest.mark.parametrize(
    ("n_classes", "criterion"), [(2, "gini"), (2, "entropy"), (5, "entropy"), (None, "gini")]
)
@given(rngs, st.sampled_from([6, 60, 700]), st.sampled_from([1, 3, 6]), limits, st.integers(0, 3))
def test_limited_trees_match_the_reference(n_classes, criterion, rng, n, depth, limits, form):
    X, counts = awkward_table(rng, n, 5, missing=True), [0, 0, 0, 0, 6 * (form > 0)]
    X[:, -1] = rng.integers(6, size=n)
    labels = noisy_labels(rng, X, n_classes or 3).astype(np.uint8)
    if directions := limits.pop("monotonic_cst", None):
        limits["monotonic_cst"] = [*directions, 0] if n_classes != 5 else None
    with pytest.MonkeyPatch.context() as patch:
        if form == 1:
            patch.setattr(tuning, "histogram_room", lambda *_: 0)
        check_successive_trees(
            rng,
            X,
            labels if n_classes else labels + rng.standard_normal(n),
            np.ones(n)
            if form == 2
            else rng.random(n) * (rng.random(n) < 0.9) + (np.arange(n) == 0),
            n_classes,
            X if form else sparse.csr_array(X),
            max_depth=depth,
            criterion=criterion,
            n_categories=counts,
            **limits,
        )
