import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from fastboost import (
    AdaBoostClassifier,
    DecisionStump,
    DecisionTree,
)


@pytest.mark.parametrize("limit", [{"min_samples_leaf": 12}, {"min_weight_fraction_leaf": 0.03}])
def test_tree_matches_scikit_learn(rng, limit):
    X, y = make_classification(2000, 8, n_informative=6, n_classes=4, random_state=0)
    X, weights = X.astype(np.float32), rng.random(2000)
    ours, theirs = (
        cls(max_depth=5, **limit).fit(X, y, weights)
        for cls in (DecisionTree, DecisionTreeClassifier)
    )
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-12)


def test_a_tree_splits_without_gain_to_solve_xor():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert DecisionTree(2).fit(X, y).score(X, y) == 1


def test_an_unlimited_tree_learns_hundreds_of_classes(rng):
    X, y = rng.standard_normal((900, 3)), np.arange(900) % 300
    assert DecisionTree(None).fit(X, y).score(X, y) == 1


def test_apply_groups_rows_as_scikit_learn_does():
    X, y = make_classification(500, 6, random_state=0)
    X, untied = X.astype(np.float32).astype(float), np.random.default_rng(0).uniform(1, 2, 500)
    ours, theirs = (
        cls(max_depth=3, min_samples_leaf=20).fit(X, y, untied).apply(X)
        for cls in (DecisionTree, DecisionTreeClassifier)
    )
    np.testing.assert_array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


def test_a_nearly_weightless_row_counts_in_its_leaf():
    X = pd.DataFrame({"c": list("abca")})
    leaves = DecisionTree(1, min_samples_leaf=2).fit(X, [0, 1, 0, 0], [1, 1, 1e-20, 1]).apply(X)
    assert np.unique_counts(leaves).counts.min() >= 2


@pytest.mark.parametrize("algorithm", ["SAMME", "gentle", "logit"])
def test_leaf_sizes_hold_in_every_round(rng, algorithm):
    X = pd.DataFrame({"u": rng.standard_normal(600), "v": rng.poisson(0.3, 600) * 1.0})
    X["c"], X.loc[::9, "u"] = rng.zipf(1.5, 600).clip(max=25).astype(str), np.nan
    X["c"] = X["c"].astype("category")
    y = (X["u"] > 0) ^ (X["c"] == "2") ^ (rng.random(600) < 0.03)
    learner = DecisionTree(4, min_samples_leaf=15)
    model = AdaBoostClassifier(learner, n_estimators=150, algorithm=algorithm).fit(X, y)
    assert min(np.unique_counts(tree.apply(X)).counts.min() for tree in model) >= 15


def test_a_threshold_parts_adjacent_float32_values():
    X = np.array([[1 + 2.0**-23], [1 + 2.0**-22]], np.float32)
    assert (X[:, 0] <= DecisionStump().fit(X, [0, 1]).threshold_).tolist() == [True, False]


def test_infinity_at_predict_is_refused_by_column_name():
    X = pd.DataFrame({"age": [1.0, 2.0], "income": [1.0, 1.0]})
    with pytest.raises(ValueError, match="infinity in column 'income'"):
        DecisionTree().fit(X, [0, 1]).predict(X.assign(income=np.inf))
