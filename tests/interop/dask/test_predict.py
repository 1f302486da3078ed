"""Answers for a Dask collection are lazy, and equal those for the table in memory."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fastboost
from fastboost import AdaBoostClassifier, AdaBoostRegressor, DecisionTree, Perceptron

from .cluster import lazy, mixed, numbers

METHODS = "predict predict_proba predict_log_proba decision_function contributions apply".split()  # noqa: SIM905


def assert_lazy(ours, expected):
    assert isinstance(ours, da.Array)
    assert (ours.dtype, ours.shape[1:]) == (expected.dtype, expected.shape[1:])
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(ours.compute(), expected, atol=1e-12, strict=True)
    else:
        np.testing.assert_array_equal(ours.compute(), expected, strict=True)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        AdaBoostClassifier(n_estimators=4),
        AdaBoostClassifier(LogisticRegression(), n_estimators=2),
        AdaBoostRegressor(n_estimators=4),
        DecisionTree(),
        Perceptron(max_iter=3),
    ],
    ids=repr,
)
def test_arrays(model, n_classes):
    X, y = numbers(n_classes=n_classes)
    X = np.nan_to_num(X)
    model.fit(X, y)
    for method in METHODS:
        if hasattr(model, method) and (method != "contributions" or model.estimator is None):
            assert_lazy(getattr(model, method)(lazy(X)), getattr(model, method)(X))
    assert model.predict(lazy(X)).shape == y.shape
    assert model.score(lazy(X), lazy(y), y + 1) == model.score(X, y, y + 1)


def test_frames_with_empty_partitions():
    frame, y = mixed()
    model = AdaBoostClassifier(n_estimators=3).fit(frame, y)
    is_kept = pd.Series(np.arange(len(y)) % 900 < 250)
    table, labels = lazy(frame)[lazy(is_kept)], lazy(y)[lazy(is_kept)]
    frame, y = frame[is_kept], y[is_kept]
    assert_lazy(model.predict(table), model.predict(frame))
    for given in (labels, y, labels.values):
        assert_lazy(model.margins(table, given), model.margins(frame, y))
    stages = model.staged_predict_proba(table), model.staged_predict_proba(frame)
    for ours, expected in zip(*stages, strict=True):
        assert_lazy(ours, expected)
    assert list(model.staged_score(table, labels)) == list(model.staged_score(frame, y))
    with pytest.raises(ValueError, match="inconsistent numbers"):
        model.margins(table, y[1:])
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(table.drop(columns="shop"))


def test_nothing_is_computed_until_asked_for_and_a_refit_changes_nothing():
    X, y = numbers()
    model, seen = DecisionTree().fit(X, y), []
    answers = model.predict(lazy(X).map_blocks(lambda rows: seen.append(1) or rows, meta=X))
    expected = model.predict(X)
    model.fit(X, 1 - y)
    assert not seen
    assert_lazy(answers, expected)


@pytest.mark.parametrize(
    "use",
    [
        lambda model, X, y: model.explain(lazy(X), X),
        lambda model, X, y: model.explain(X, lazy(X)),
        lambda model, X, y: model.staged_sample_weights(lazy(X), y),
        lambda model, X, y: fastboost.ops.best_stump(lazy(X), y),
        lambda model, X, y: fastboost.ops.gram(lazy(X)),
        lambda model, X, y: fastboost.plot.decision_regions(model, lazy(X), y),
    ],
)
def test_what_needs_the_table_in_memory_refuses(use):
    X, y = numbers()
    with pytest.raises(ValueError, match="not a Dask collection"):
        use(AdaBoostClassifier(n_estimators=2).fit(X, y), X, y)
