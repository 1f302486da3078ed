"""Class weights, early stopping, warm starts, callbacks, and seeing inside a model."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.base import clone
from sklearn.callback import FitCallback, ScoringMonitor
from sklearn.datasets import load_iris, make_classification
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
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

from .strategies import rngs

ALGORITHMS = ["SAMME", "SAMME.R", "gentle", "logit"]


def _noisy(n_classes):
    return make_classification(
        400, 6, n_informative=4, n_classes=n_classes, flip_y=0.15, random_state=0
    )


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
    ).fit(*_noisy(3))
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
    X, y = _noisy(n_classes)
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


class StopAt(FitCallback):
    def __init__(self, index):
        self.index, self.events = index, []

    def setup(self, estimator, context):
        self.events.append("setup")

    def on_fit_task_begin(self, estimator, context):
        self.events.append(f"begin {context.task_name}")

    def on_fit_task_end(self, estimator, context):
        self.events.append(f"end {context.task_name}")
        return context.task_name == "round" and context.task_id == self.index

    def teardown(self, estimator, context):
        self.events.append("teardown")


def test_a_callback_sees_each_round_and_can_stop(moons):
    callback = StopAt(1)
    model = AdaBoostClassifier().set_callbacks(callback).fit(*moons)
    assert (model.stop_reason_, len(model.estimators_)) == ("callback", 2)
    assert callback.events == [
        "setup",
        "begin fit",
        *["begin round", "end round"] * 2,
        "end fit",
        "teardown",
    ]


def test_scoring_monitor_sees_the_staged_scores(moons):
    monitor = ScoringMonitor(scoring_train="accuracy")
    model = AdaBoostClassifier(n_estimators=6).set_callbacks(monitor).fit(*moons)
    logged = [
        row["accuracy"] for row in monitor.get_logs().train_scores if row["task_name"] == "round"
    ]
    assert logged == list(model.staged_score(*moons))


@pytest.mark.parametrize("estimator", [AdaBoostClassifier, AdaBoostRegressor])
@pytest.mark.parametrize("verbose", [False, True])
def test_weights_under_metadata_routing(moons, rng, estimator, verbose):
    model, weights = estimator(n_estimators=4, verbose=verbose, random_state=0), rng.random(400)
    expected = clone(model).fit(*moons, weights).estimator_errors_
    with config_context(enable_metadata_routing=True):
        np.testing.assert_array_equal(model.fit(*moons, weights).estimator_errors_, expected)
        pipeline = make_pipeline(model.set_fit_request(sample_weight=True))
        pipeline.fit(*moons, sample_weight=weights)
    np.testing.assert_array_equal(pipeline[-1].estimator_errors_, expected)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_a_callback(moons, rng, routing):
    scorer, weights = make_scorer(accuracy_score), rng.random(400)
    with config_context(enable_metadata_routing=routing):
        scorer = scorer.set_score_request(sample_weight=True) if routing else scorer
        monitor = ScoringMonitor(scoring_train={"accuracy": scorer})
        model = AdaBoostClassifier(n_estimators=3).set_callbacks(monitor).fit(*moons, weights)
    logs = monitor.get_logs().train_scores
    logged = [row["accuracy"] for row in logs if row["task_name"] == "round"]
    assert logged == pytest.approx(list(model.staged_score(*moons, weights)))


def test_other_metadata_reaches_a_callback_only_by_routing(moons):
    (X, y), monitor = moons, ScoringMonitor(scoring_val="accuracy")
    model = AdaBoostClassifier(n_estimators=3).set_callbacks(monitor)
    with config_context(enable_metadata_routing=True):
        model.fit(X, y, X_val=X[:50], y_val=y[:50])
    assert monitor.get_logs().val_scores[-1]["accuracy"] == model.score(X[:50], y[:50])
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        AdaBoostClassifier().fit(X, y, groups=y)


def test_verbose_shows_a_progress_bar(moons, capsys):
    AdaBoostClassifier(verbose=True).fit(*moons)
    assert "100%" in capsys.readouterr().out


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_contributions_sum_to_the_score(algorithm, n_classes):
    X, y = _noisy(n_classes)
    model = AdaBoostClassifier(algorithm=algorithm).fit(X, y)
    parts = model.contributions(X)
    np.testing.assert_allclose(parts.sum(axis=1), model.decision_function(X), atol=1e-12)
    for feature, column in enumerate(X.T):
        steps = model.step_function(feature)
        np.testing.assert_allclose(
            steps.values[np.searchsorted(steps.thresholds, column)], parts[:, feature], atol=1e-12
        )
    margins = model.margins(X, y)
    assert np.abs(margins).max() <= 1
    np.testing.assert_array_equal(margins > 0, model.predict(X) == y)


def test_margins_are_the_textbooks(moons):
    X, y = moons
    model = AdaBoostClassifier().fit(X, y)
    expected = (2 * y - 1) * model.decision_function(X) / model.estimator_weights_.sum()
    np.testing.assert_allclose(model.margins(X, y), expected)
    with pytest.raises(ValueError, match="label 2"):
        model.margins(X, y + 1)


def test_rules_read_as_text():
    X = pd.DataFrame({"size": [1, 2, 3, 4, 5], "colour": ["red", "blue", "red", "green", "blue"]})
    assert (
        AdaBoostClassifier().fit(X, list("nnyyy")).rules()
        == "round 1: if size <= 2.5 then n +1.099 else y +1.099"
    )
    assert "colour is not in {'red'} then n" in AdaBoostClassifier().fit(X, list("ynynn")).rules()


def test_only_stumps_are_explained():
    X, y = load_iris(return_X_y=True)
    with pytest.raises(ValueError, match="stumps"):
        AdaBoostClassifier(DecisionTree(2)).fit(X, y).contributions(X)


@pytest.mark.parametrize("learner", [DecisionTree(2), Perceptron(), SmoothSVC(C=0.01)])
def test_estimators_cast_the_ensembles_votes(learner):
    X, y = _noisy(3)
    model = AdaBoostClassifier(learner, n_estimators=6, random_state=0).fit(X, y + 10)
    members = zip(model.estimators_, model.estimator_weights_, strict=True)
    votes = sum(alpha * (member.predict(X)[:, None] == model.classes_) for member, alpha in members)
    np.testing.assert_allclose(
        model.decision_function(X), votes - votes.mean(axis=1, keepdims=True), atol=1e-12
    )


def test_verbose_works_inside_other_estimators(moons, capsys):
    pipeline = make_pipeline(StandardScaler(), AdaBoostClassifier(verbose=True))
    GridSearchCV(
        pipeline, {"adaboostclassifier__n_estimators": [3]}, cv=2, error_score="raise"
    ).fit(*moons)
    assert capsys.readouterr().out.count("100%") >= 3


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
