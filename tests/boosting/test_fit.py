"""Class weights, early stopping, warm starts and divergence."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_iris, make_classification
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.class_weight import compute_sample_weight

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    Perceptron,
    SmoothSVC,
    datasets,
)

from ..strategies import noisy_classes, rngs

ALGORITHMS = ["SAMME", "SAMME.R", "gentle", "logit"]


@pytest.mark.parametrize("class_weight", ["balanced", {1: 5}])
def test_class_weight_is_starting_weights(class_weight):
    X, y = make_classification(400, weights=[0.95], random_state=0)
    weighted = AdaBoostClassifier(class_weight=class_weight).fit(X, y)
    expected = AdaBoostClassifier().fit(X, y, compute_sample_weight(class_weight, y))
    np.testing.assert_allclose(weighted.predict_proba(X), expected.predict_proba(X))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_early_stopping_keeps_the_best_round(algorithm):
    model = AdaBoostClassifier(
        n_estimators=500, algorithm=algorithm, n_iter_no_change=7, random_state=0
    ).fit(*noisy_classes(3))
    losses = model.validation_losses_.round(12)
    assert model.stop_reason_ == "early_stopping"
    assert len(model.estimators_) == losses.argmin() + 1 == len(losses) - 7


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        *(AdaBoostClassifier(algorithm=name) for name in ALGORITHMS),
        AdaBoostClassifier(DecisionTree(), resample=True),
        AdaBoostClassifier(n_iter_no_change=30, validation_fraction=0.3),
        AdaBoostClassifier(Perceptron(max_iter=5)),
        AdaBoostClassifier(SmoothSVC(n_centers=30)),
        AdaBoostClassifier(GaussianNB()),
        AdaBoostRegressor(loss="square"),
    ],
    ids=repr,
)
def test_warm_start_equals_one_longer_fit(model, n_classes):
    X, y = noisy_classes(n_classes)
    whole = clone(model).set_params(n_estimators=12, random_state=0).fit(X, y)
    resumed = clone(model).set_params(warm_start=True, random_state=0)
    for n_estimators in (4, 4, 9, 12):
        resumed.set_params(n_estimators=n_estimators).fit(X, y)
    np.testing.assert_allclose(resumed.estimator_weights_, whole.estimator_weights_, rtol=1e-9)
    np.testing.assert_allclose(resumed.predict(X), whole.predict(X))
    assert len(resumed.estimators_) == len(whole.estimators_) > 1


def test_warm_start_adds_nothing_to_a_finished_model():
    X, y = datasets.make_ten_points()
    model = AdaBoostClassifier(DecisionStump("error"), target_error=0, warm_start=True).fit(X, y)
    assert len(model.fit(X, y).estimators_) == 3
    assert len(model.set_params(target_error=None).fit(X, y).estimators_) == 50


@pytest.mark.parametrize(
    "change", [{"n_estimators": 2}, {"algorithm": "gentle"}, {"estimator": Perceptron()}]
)
def test_warm_start_refuses_another_model(moons, change):
    model = AdaBoostClassifier(n_estimators=5, warm_start=True).fit(*moons)
    before = model.decision_function(moons[0])
    with pytest.raises(ValueError, match="warm_start"):
        model.set_params(**change).fit(*moons)
    np.testing.assert_array_equal(model.decision_function(moons[0]), before)


@pytest.mark.parametrize("learner", [DecisionTree(2), Perceptron(), SmoothSVC(C=0.01)])
def test_estimators_cast_the_ensembles_votes(learner):
    X, y = noisy_classes(3)
    model = AdaBoostClassifier(learner, n_estimators=6, random_state=0).fit(X, y + 10)
    members = zip(model.estimators_, model.estimator_weights_, strict=True)
    votes = sum(alpha * (member.predict(X)[:, None] == model.classes_) for member, alpha in members)
    np.testing.assert_allclose(
        model.decision_function(X), votes - votes.mean(axis=1, keepdims=True), atol=1e-12
    )


def test_early_stopping_outlasts_a_flat_error():
    X, y = make_classification(4000, weights=[0.85], class_sep=0.6, random_state=0)
    model = AdaBoostClassifier(
        n_estimators=200, learning_rate=0.05, n_iter_no_change=5, random_state=0
    )
    assert len(model.fit(X, y).estimators_) > 50


def test_class_weight_takes_digits_as_text():
    model = AdaBoostClassifier(class_weight={"1": 5}).fit([[0], [0], [0]], ["0", "0", "1"])
    assert model.predict([[0]]) == "1"
    with pytest.raises(ValueError, match="class_weight names 1"):
        model.set_params(class_weight={1: 5}).fit([[0], [1]], ["0", "1"])


def test_a_class_without_weight_has_none_in_any_round():
    X, y = load_iris(return_X_y=True)
    model = AdaBoostClassifier(class_weight={0: 0}).fit(X, y)
    assert not np.array(list(model.staged_sample_weights(X, y)))[:, y == 0].any()


@given(rngs, st.sampled_from([2, 3]))
def test_target_error_sees_ties_as_predict_does(rng, n_classes):
    X, y = rng.integers(3, size=(12, 2)), np.arange(12) % n_classes
    with warnings.catch_warnings(action="ignore"):
        errors = [1 - s for s in AdaBoostClassifier(n_estimators=12).fit(X, y).staged_score(X, y)]
        model = AdaBoostClassifier(n_estimators=12, target_error=min(errors, default=0)).fit(X, y)
    assert len(model.estimator_weights_) == (np.argmin(errors) + 1 if errors else 0)


@pytest.mark.parametrize("rate", [2.5, 3, 10])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_rounds_that_diverged_are_dropped(algorithm, rate):
    X, y = load_breast_cancer(return_X_y=True)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = AdaBoostClassifier(algorithm=algorithm, learning_rate=rate).fit(X, y)
    assert model.score(X, y) > 0.9
    assert bool(caught) == (model.stop_reason_ == "diverged")
