"""A converted AdaBoost answers as scikit-learn's does, and is a whole fastboost model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx.reference import ReferenceEvaluator
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB

import fastboost
from fastboost import from_sklearn
from fastboost.interop.scikit_trees import thresholds_for_doubles

LEARNERS = [
    None,
    tree.DecisionTreeClassifier(max_leaf_nodes=7, criterion="entropy", class_weight="balanced"),
    tree.DecisionTreeClassifier(),
    tree.ExtraTreeClassifier(max_depth=4),
]


def _near_thresholds(model, X, rng):
    """Rows whose cells lie a few float64 or float32 steps from a threshold."""
    rows = X[rng.integers(len(X), size=2000)]
    for feature in range(X.shape[1]):
        cuts = np.concatenate([t.tree_.threshold[t.tree_.feature == feature] for t in model])
        if len(cuts):
            steps = rng.integers(-4, 5, 2000) * rng.choice([2.0**-52, 2.0**-25], 2000)
            rows[:, feature] = rng.choice(cuts, 2000) * (1 + steps)
    return rows


@pytest.mark.parametrize("n_classes", [1, 2, 3])
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_labels_and_probabilities_are_the_same(rng, learner, n_classes):
    X, y = load_wine(return_X_y=True)
    theirs = ensemble.AdaBoostClassifier(
        learner, n_estimators=12, learning_rate=0.7, random_state=0
    )
    theirs.fit(X, np.array(["c", "a", "b"])[y % n_classes])
    ours, rows = from_sklearn(theirs), _near_thresholds(theirs, X, rng)
    for table in (rows, rows.astype(np.float32), sparse.csr_array(rows), rows[:1]):
        np.testing.assert_array_equal(ours.predict(table), theirs.predict(table))
    np.testing.assert_allclose(ours.predict_proba(rows), theirs.predict_proba(rows), atol=1e-12)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-12)
    if n_classes > 1:
        stages = (list(each.staged_predict_proba(rows)) for each in (ours, theirs))
        np.testing.assert_allclose(*stages, atol=1e-12)
    for own, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(own.predict_proba(rows), other.predict_proba(rows), atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3, 4])
def test_ties_fall_the_same_way(rng, n_classes):
    """Tiny tables give rounds of equal weight, between which only rounding decides."""
    rows = np.indices((4, 4, 4)).reshape(3, -1).T
    for _ in range(30):
        X, y = rng.integers(4, size=(2 * n_classes, 3)), np.arange(2 * n_classes) % n_classes
        theirs = ensemble.AdaBoostClassifier(n_estimators=rng.integers(2, 9), random_state=0)
        theirs.fit(X, y)
        np.testing.assert_array_equal(from_sklearn(theirs).predict(rows), theirs.predict(rows))


def test_a_tie_that_scikit_learns_division_makes(tmp_path):
    X, rows = (
        [[3, 0, 1], [0, 0, 0], [0, 0, 0], [0, 2, 3]],
        np.indices((4, 4, 4), float).reshape(3, -1).T,
    )
    theirs = ensemble.AdaBoostClassifier(n_estimators=6, random_state=1384).fit(X, [0, 1, 2, 3])
    fastboost.save(from_sklearn(theirs), tmp_path / "model")
    ours, expected = fastboost.load(tmp_path / "model"), theirs.predict(rows)
    np.testing.assert_array_equal(ours.predict(rows), expected)
    exported = ReferenceEvaluator(fastboost.to_onnx(ours))
    np.testing.assert_array_equal(exported.run(["label"], {"X": rows})[0], expected)


@given(st.floats(-3e38, 3e38) | st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_a_threshold_is_the_last_double_that_goes_left(threshold):
    last = thresholds_for_doubles(np.array([threshold]))[0]
    with np.errstate(over="ignore"):
        assert float(np.float32(last)) <= threshold < float(np.float32(np.nextafter(last, np.inf)))


@pytest.mark.parametrize("loss", ["linear", "square", "exponential"])
def test_a_regressor_predicts_the_same(rng, loss):
    X, y = load_diabetes(return_X_y=True)
    theirs = ensemble.AdaBoostRegressor(loss=loss, n_estimators=12, random_state=0).fit(X, y)
    rows = _near_thresholds(theirs, X, rng)
    np.testing.assert_array_equal(from_sklearn(theirs).predict(rows), theirs.predict(rows))


def test_a_regressor_whose_only_tree_has_no_weight():
    X, y = np.zeros((20, 1)), np.arange(20) % 2
    theirs = ensemble.AdaBoostRegressor(random_state=0).fit(X, y)
    assert not theirs.estimator_weights_.any()
    np.testing.assert_array_equal(from_sklearn(theirs).predict(X), theirs.predict(X))


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_the_result_is_stored_exported_and_refitted(tmp_path, learner):
    X, y = load_wine(return_X_y=True, as_frame=True)
    theirs = ensemble.AdaBoostClassifier(learner, n_estimators=5, random_state=0).fit(X, y)
    before, ours = pickle.dumps(theirs), from_sklearn(theirs)
    fastboost.save(ours, tmp_path / "model")
    for model in (fastboost.load(tmp_path / "model"), pickle.loads(pickle.dumps(ours))):
        np.testing.assert_array_equal(model.predict(X.to_dict("records")), theirs.predict(X))
    labels, shares = ReferenceEvaluator(fastboost.to_onnx(ours)).run(None, {"X": X.to_numpy()})
    np.testing.assert_array_equal(labels, theirs.predict(X))
    np.testing.assert_allclose(shares, theirs.predict_proba(X), atol=1e-12)
    assert clone(ours).fit(X, y).score(X, y) > 0.8
    assert pickle.dumps(theirs) == before


@pytest.mark.parametrize("kind", [ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor])
def test_boosting_can_go_on_from_the_converted_rounds(moons, kind):
    theirs = kind(n_estimators=3, random_state=0).fit(*moons)
    ours = from_sklearn(theirs).set_params(warm_start=True, n_estimators=5).fit(*moons)
    assert len(ours) > 3
    np.testing.assert_array_equal(ours.truncated(3).predict(moons[0]), theirs.predict(moons[0]))


def test_what_cannot_be_converted_is_named(moons):
    X, y = pd.DataFrame(moons[0].round() + 3), moons[1]
    for model, name in [
        (ensemble.RandomForestClassifier(2), "RandomForestClassifier"),
        (fastboost.AdaBoostClassifier(), "fastboost's AdaBoostClassifier"),
        (ensemble.AdaBoostClassifier(GaussianNB()), "GaussianNB"),
        (
            ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(categorical_features=[0])),
            "categorical_features",
        ),
    ]:
        with pytest.raises(ValueError, match=name):
            from_sklearn(model.set_params(n_estimators=2).fit(X, y))
    with pytest.raises(NotFittedError):
        from_sklearn(ensemble.AdaBoostClassifier())
