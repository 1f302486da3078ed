"""Every pixel equals `predict` at that point."""

import doctest
import inspect
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    Perceptron,
    RegressionTree,
    SmoothSVC,
    datasets,
    predict_grid,
)

LEARNERS = [
    DecisionStump(),
    DecisionTree(6),
    Perceptron(),
    *(SmoothSVC(kernel=k, C=0.01) for k in ("linear", "rbf", "poly")),
]
MODELS = [
    *LEARNERS,
    *(
        AdaBoostClassifier(learner, n_estimators=12, random_state=0)
        for learner in [*LEARNERS, GaussianNB()]
    ),
    *(
        AdaBoostClassifier(DecisionTree(2), algorithm=name)
        for name in ("SAMME.R", "gentle", "logit")
    ),
    make_pipeline(StandardScaler(), LogisticRegression()),
    RegressionTree(),
    AdaBoostRegressor(random_state=0),
]
METHODS = {"decision": "decision_function", "proba": "predict_proba"}


def _points(xs, ys, at, features):
    points = np.tile(at, (len(ys), len(xs), 1))
    points[..., features[0]], points[..., features[1]] = np.meshgrid(xs, ys)
    return points.reshape(-1, len(at))


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_grid_equals_predict(rng, model, n_classes):
    X, y = make_classification(
        300, 4, n_informative=4, n_redundant=0, n_classes=n_classes, random_state=0
    )
    X = np.round(X * 4) / 4  # thresholds are then multiples of 1/8, on which the first axes land
    model, features = clone(model).fit(X, 5 * y), (3, 1)
    on_thresholds = np.arange(-3, 3, 1 / 32)
    for xs, ys in [
        (on_thresholds, on_thresholds[::-4]),
        (rng.normal(size=40), [0.5]),
        ([1], rng.normal(size=9)),
        (np.linspace(3, -3, 4200), [0, 1]),
    ]:
        points, options = _points(xs, ys, X[0], features), {"features": features, "at": X[0]}
        if not hasattr(model, "classes_"):
            np.testing.assert_array_equal(
                predict_grid(model, xs, ys, response="value", **options).ravel(),
                model.predict(points),
            )
            continue
        grid = predict_grid(model, xs, ys, **options)
        assert (grid.shape, grid.dtype) == ((len(ys), len(xs)), np.uint8)
        np.testing.assert_array_equal(model.classes_[grid].ravel(), model.predict(points))
        for response, method in METHODS.items():
            if hasattr(model, method):
                expected = getattr(model, method)(points)
                expected = expected.reshape(*grid.shape, *expected.shape[1:])
                np.testing.assert_allclose(
                    predict_grid(model, xs, ys, response=response, **options), expected, atol=1e-11
                )


@pytest.mark.parametrize("gamma", [1e-3, 0.5, 30, 1e4])
@pytest.mark.parametrize("span", [1e-9, 3, 100])
def test_gaussian_grid_is_exact_at_any_zoom(moons, gamma, span):
    model, xs, ys = (
        SmoothSVC(gamma=gamma).fit(*moons),
        0.5 + np.linspace(-span, span, 1500),
        [0.0, 0.3],
    )
    expected = model.decision_function(_points(xs, ys, np.zeros(2), (0, 1)))
    np.testing.assert_allclose(
        predict_grid(model, xs, ys, response="decision").ravel(), expected, atol=1e-12
    )


@pytest.mark.parametrize("is_ours", [True, False])
def test_features_by_name_with_categories_fixed(moons, rng, is_ours):
    X = pd.DataFrame(
        {"kind": rng.choice(["p", "q"], 400), "u": moons[0][:, 0], "v": moons[0][:, 1]}
    )
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = (
        AdaBoostClassifier(DecisionTree())
        if is_ours
        else make_pipeline(encode, LogisticRegression())
    )
    model.fit(X, np.where(X["kind"] == "q", moons[1], 0))
    axis = np.linspace(-1, 2, 20)
    points = pd.DataFrame({"kind": "q", "u": np.repeat(axis, 20), "v": np.tile(axis, 20)})
    for at in ({"kind": "q"}, ["q", None, None], points.iloc[0][::-1], points.iloc[[5], ::-1]):
        grid = predict_grid(model, axis, axis, features=("v", "u"), at=at)
        np.testing.assert_array_equal(grid.ravel(), model.predict(points))
    assert grid.any()


def test_an_axis_may_be_categories():
    X = pd.DataFrame({"kind": list("ppqq"), "u": [0, 1, 0, 1]})
    model = DecisionTree().fit(X, [0, 0, 0, 1])
    assert predict_grid(model, ["q", "p", "q"], [0, 1]).tolist() == [[0, 0, 0], [1, 0, 1]]


@pytest.mark.parametrize("edges", [[0, 18, 65, 100], [0.0, 18.0, 65.0, 100.0]])
def test_an_axis_may_be_intervals(edges):
    X = pd.DataFrame({"age": pd.cut([5, 30, 80], [0, 18, 65, 100]), "u": 0.0})
    axis = pd.IntervalIndex.from_breaks(edges)
    encode = make_column_transformer((OneHotEncoder(), ["age"]))
    for model in (DecisionTree(), make_pipeline(encode, DecisionTree())):
        assert predict_grid(model.fit(X, [0, 1, 2]), axis, [0]).tolist() == [[0, 1, 2]]


def test_the_examples_in_docstrings_run():
    for module in (inspect.getmodule(predict_grid), datasets):
        assert doctest.testmod(module).failed == 0


@pytest.mark.parametrize("learner", [DecisionStump(), Perceptron()])
def test_a_hundred_million_points_fill_a_memory_map(moons, tmp_path, learner):
    model, axis = (
        AdaBoostClassifier(learner, random_state=0).fit(*moons),
        np.linspace(-2, 3, 10_000),
    )
    out = np.memmap(tmp_path / "grid", np.uint8, "w+", shape=(10_000, 10_000))
    expected = predict_grid(model, axis[::97], axis[::89])
    tracemalloc.start()
    assert predict_grid(model, axis, axis, out=out) is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    np.testing.assert_array_equal(out[::89, ::97], expected)


def test_a_grid_that_cannot_fit_is_refused(moons):
    with pytest.raises(MemoryError, match=r"4,000\.0 GB"):
        predict_grid(DecisionStump().fit(*moons), np.arange(2e6), np.arange(2e6))


@pytest.mark.parametrize(
    "change",
    [
        {"xs": [np.nan]},
        {"ys": []},
        {"xs": [[1.0]]},
        {"features": (0, 0)},
        {"features": (0, 3)},
        {"features": ("u", 1)},
        {"at": None},
        {"at": [1, 2]},
        {"at": [0, 0, "text"]},
        {"response": "value"},
        {"out": np.zeros((2, 2), np.uint8)},
    ],
    ids=str,
)
def test_bad_arguments_are_named(rng, change):
    model = AdaBoostClassifier().fit(rng.random((20, 3)), np.arange(20) % 2)
    with pytest.raises(ValueError, match=rf"\b{next(iter(change))}\b"):
        predict_grid(model, **{"xs": [0], "ys": [0], "at": [0, 0, 0]} | change)
