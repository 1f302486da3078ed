import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import fastboost
from fastboost import (
    AdaBoostClassifier,
    DecisionStump,
    DecisionTree,
    RegressionTree,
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
    X, y = make_classification(500, 6, flip_y=0.5, random_state=0)  # no node is pure
    X, untied = X.astype(np.float32).astype(float), np.random.default_rng(0).uniform(1, 2, 500)
    ours, theirs = (
        cls(max_depth=3, min_samples_leaf=20, random_state=0).fit(X, y, untied).apply(X)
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


SETTINGS = [
    {"criterion": "entropy", "max_depth": 4},
    {"max_leaf_nodes": 12},
    {"max_leaf_nodes": 9, "max_depth": 4, "criterion": "log_loss"},
    {"min_samples_split": 0.3},
    {"min_samples_split": 400, "min_samples_leaf": 0.02},
    {"min_impurity_decrease": 0.004},
    {"min_impurity_decrease": 0.01, "criterion": "entropy"},
    {"class_weight": {0: 1.3}, "max_depth": 3},
    {"class_weight": "balanced", "max_depth": 3},
    {"monotonic_cst": [1, -1, 0, 0, 1], "max_depth": 4},
    {"monotonic_cst": [0, 1, 1, -1, 0], "max_leaf_nodes": 10},
]


def _noisy_table(rng):
    X = rng.standard_normal((3000, 5)).astype(np.float32).astype(float)
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3] + rng.standard_normal(3000)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("edges", [[0.5], [-1, 1]])
def test_scikit_learns_trees_give_its_rounds_on_our_kernels(rng, settings, edges):
    (X, signal), weights = _noisy_table(rng), rng.uniform(1, 2, 3000)
    y = np.digitize(signal, edges[: 1 if "monotonic_cst" in settings else 2])
    tree = DecisionTreeClassifier(**{"min_weight_fraction_leaf": 0.01} | settings)
    ours, theirs = (
        module.AdaBoostClassifier(tree, n_estimators=5, random_state=0).fit(X, y, weights)
        for module in (fastboost, ensemble)
    )
    assert ours.compiled_
    np.testing.assert_allclose(ours.estimator_errors_, theirs.estimator_errors_[: len(ours)])
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours[0].predict_proba(X), theirs[0].predict_proba(X), atol=1e-12)


@pytest.mark.parametrize(
    "settings", [s for s in SETTINGS if not {"criterion", "class_weight"} & s.keys()], ids=str
)
def test_regression_trees_take_scikit_learns_settings(rng, settings):
    (X, y), settings = _noisy_table(rng), {"max_depth": None, "min_samples_leaf": 9} | settings
    ours, theirs = (
        cls(**settings, random_state=0).fit(X, y).predict(X)
        for cls in (RegressionTree, DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours, theirs)


def test_scikit_learns_categorical_trees_give_its_rounds(rng):
    X, signal = _noisy_table(rng)
    frame = pd.DataFrame({"x": X[:, 0], "c": pd.Categorical(np.round(2 * X[:, 1]).astype(str))})
    tree = DecisionTreeClassifier(max_depth=1, categorical_features="from_dtype")
    ours = AdaBoostClassifier(tree, n_estimators=3).fit(frame, signal > 0)
    weights = [np.ones(3000), *ours.staged_sample_weights(frame, signal > 0)]
    assert ours.compiled_
    for member, sample_weight in zip(ours, weights, strict=False):
        expected = tree.fit(frame, signal > 0, sample_weight).predict_proba(frame)
        np.testing.assert_allclose(member.predict_proba(frame), expected)


@pytest.mark.parametrize("settings", [{"splitter": "random"}, {"ccp_alpha": 0.01}], ids=str)
def test_a_fit_that_falls_back_to_scikit_learn_shows_it(moons, settings):
    tree = DecisionTreeClassifier(max_depth=2, **settings)
    assert not AdaBoostClassifier(tree, n_estimators=2, random_state=0).fit(*moons).compiled_


def test_max_features_draws_afresh_in_each_round_and_follows_the_seed(rng):
    X, signal = _noisy_table(rng)
    first, again, other = (
        AdaBoostClassifier(DecisionStump(max_features=1), random_state=seed).fit(X, signal > 0)
        for seed in (0, 0, 1)
    )
    features = [stump.feature_ for stump in first]
    assert set(features) == set(range(5))
    assert [stump.feature_ for stump in again] == features != [stump.feature_ for stump in other]
    assert clone(first[0]).fit(X, signal > 0).feature_ == features[0]


@pytest.mark.parametrize(
    "algorithm", ["SAMME", "SAMME.R", "gentle", "logit", "R2", "least_squares", "quantile"]
)
def test_a_boosted_model_is_monotone(rng, algorithm):
    (X, y), limits = _noisy_table(rng), {"max_depth": 5, "monotonic_cst": [0, 1, -1, 0, 0]}
    options = {"algorithm": algorithm, "n_estimators": 15, "subsample": 0.5, "random_state": 0}
    options["l2_regularization"] = 0 if algorithm in ("SAMME", "R2") else 20
    if algorithm in ("R2", "least_squares", "quantile"):
        respond = fastboost.AdaBoostRegressor(RegressionTree(**limits), **options).fit(X, y).predict
    else:
        respond = (
            AdaBoostClassifier(DecisionTree(**limits), **options).fit(X, y > 0).decision_function
        )
    rises = respond(X + rng.exponential(0.3, (3000, 5)) * limits["monotonic_cst"]) - respond(X)
    assert rises.min() >= -1e-12
    assert rises.max() > 0.1


@pytest.mark.parametrize(
    "setting",
    [
        {"max_leaf_nodes": 1},
        {"min_samples_split": 1},
        {"min_samples_leaf": 1.5},
        {"min_impurity_decrease": -1},
        {"max_features": 0},
        {"max_features": "auto"},
        {"monotonic_cst": [1]},
        {"monotonic_cst": [2, 0]},
        {"monotonic_cst": [0, 1]},
        {"class_weight": {"z": 2}},
    ],
    ids=str,
)
def test_bad_settings_are_named(setting):
    X = pd.DataFrame({"x": [1, 2, 3], "c": ["a", "b", "a"]})
    with pytest.raises(ValueError, match=next(iter(setting))):
        DecisionTree(**setting).fit(X, [0, 1, 1])


@pytest.mark.parametrize("algorithm", ["SAMME", "gentle", "logit"])
def test_monotone_constraints_are_refused_for_many_classes(algorithm):
    with pytest.raises(ValueError, match="two classes"):
        AdaBoostClassifier(DecisionStump(monotonic_cst=[1]), algorithm=algorithm).fit(
            [[0], [1], [2]], [0, 1, 2]
        )
