import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.callback import FitCallback, ScoringMonitor
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
)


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


def test_verbose_works_inside_other_estimators(moons, capsys):
    pipeline = make_pipeline(StandardScaler(), AdaBoostClassifier(verbose=True))
    GridSearchCV(
        pipeline, {"adaboostclassifier__n_estimators": [3]}, cv=2, error_score="raise"
    ).fit(*moons)
    assert capsys.readouterr().out.count("100%") >= 3
