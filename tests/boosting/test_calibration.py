import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.base import clone
from sklearn.datasets import load_digits, make_classification
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier

from fastboost import (
    AdaBoostClassifier,
    DecisionTree,
    SmoothSVC,
)
from fastboost.boosting import calibration


def test_probabilities_are_informative_on_digits():
    X, y = load_digits(return_X_y=True)
    model = AdaBoostClassifier().fit(X, y)
    shares = model.predict_proba(X)
    assert log_loss(y, shares) < 0.7 * np.log(10)
    np.testing.assert_array_equal(shares.argmax(axis=1), model.predict(X))
    np.testing.assert_allclose(np.log(shares), model.predict_log_proba(X), atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_temperature_minimises_the_smoothed_log_loss(n_classes):
    X, y = make_classification(200, 6, n_informative=4, n_classes=n_classes, random_state=0)
    model = AdaBoostClassifier(DecisionTree(3), calibrate=False).fit(X, y)
    own = ((np.bincount(y) + 1) / (np.bincount(y) + 2))[y, None]
    targets = np.where(np.eye(n_classes)[y], own, (1 - own) / (n_classes - 1))
    best, losses = model.temperature_, []
    for model.temperature_ in (best * 0.999, best, best * 1.001):
        losses.append(-(targets * model.predict_log_proba(X)).sum())
    assert best < 1
    assert np.argmin(losses) == 1


def _overlapping(n_classes=2):
    X, y = make_classification(
        4600, 8, n_informative=4, n_classes=n_classes, flip_y=0.3, random_state=1
    )
    return X[:600], y[:600], X[600:], y[600:]


def _least_loss(model, X, y):
    """Of any one temperature, by SciPy."""
    scores = model.decision_function(X)
    logits = np.column_stack((0 * scores, scores)) if scores.ndim == 1 else scores
    return minimize_scalar(
        lambda t: log_loss(y, softmax(np.exp(t) * logits, 1)), bounds=(-9, 2)
    ).fun


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("learner", "algorithm", "n_rounds"),
    [
        (DecisionTree(3), "SAMME", 200),
        (DecisionTree(7), "SAMME", 50),
        *((DecisionTree(3), name, 100) for name in ("SAMME.R", "gentle", "logit")),
        (None, "SAMME.R", 300),
        (SmoothSVC(C=10), "SAMME", 8),
    ],
    ids=str,
)
@pytest.mark.slow
def test_probabilities_hold_on_new_rows_at_every_stage(learner, algorithm, n_rounds, n_classes):
    X, y, X_new, y_new = _overlapping(n_classes)
    model = AdaBoostClassifier(learner, n_estimators=n_rounds, algorithm=algorithm, random_state=0)
    model.fit(X, y)
    for stage in (model, model.truncated(-(-len(model) // 10))):
        loss = log_loss(y_new, stage.predict_proba(X_new))
        assert loss < min(np.log(n_classes), 1.12 * _least_loss(stage, X_new, y_new))
    stages = list(model.staged_predict_proba(X_new))
    np.testing.assert_array_equal(stages[1], model.truncated(2).predict_proba(X_new))
    plain = clone(model).set_params(calibrate=False).fit(X, y)
    np.testing.assert_array_equal(plain.decision_function(X_new), model.decision_function(X_new))


def test_the_pilot_ignores_the_container_and_takes_a_weight_as_repeats(rng):
    X, y = _overlapping()[:2]
    X, counts = X.astype(np.float32).astype(float) * (X > -1), rng.integers(1, 3, len(X))
    model = AdaBoostClassifier(DecisionTree(3), n_estimators=30)
    expected = model.fit(X, y, counts).temperature_
    assert expected < clone(model).set_params(calibrate=False).fit(X, y, counts).temperature_ / 1.5
    rows = rng.permutation(np.repeat(np.arange(len(X)), counts))
    for table in (X[rows], sparse.csr_array(X[rows]), np.asfortranarray(X[rows], np.float32)):
        assert model.fit(table, y[rows]).temperature_ == pytest.approx(expected, rel=1e-4)


def test_a_table_of_few_repeated_rows_stays_confident():
    X = np.tile(np.indices((6, 6)).reshape(2, -1).T, (30, 1))
    y = X.sum(axis=1) % 2
    assert log_loss(y, AdaBoostClassifier(DecisionTree(None)).fit(X, y).predict_proba(X)) < 0.01


@pytest.mark.parametrize(
    ("model", "n_rows"),
    [
        (AdaBoostClassifier(), 100),
        (AdaBoostClassifier(DecisionTree(3), n_estimators=10), 4000),
        (AdaBoostClassifier(DecisionTree(3), calibrate=False), 300),
        (AdaBoostClassifier(DecisionTree(3), n_iter_no_change=5, random_state=0), 300),
    ],
    ids=str,
)
def test_no_pilot_where_none_is_needed(monkeypatch, model, n_rows):
    monkeypatch.delattr(calibration, "_pilot_ratios")
    X, y = _overlapping()[2:]
    assert 0 < model.fit(X[:n_rows], y[:n_rows]).temperature_ <= 1


def test_a_learner_that_refuses_the_pilots_rows_still_fits(moons):
    model = AdaBoostClassifier(KNeighborsClassifier(250), n_estimators=2, random_state=0)
    assert (
        model.fit(*moons).temperature_ == model.set_params(calibrate=False).fit(*moons).temperature_
    )
