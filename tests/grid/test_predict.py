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
from sklearn.tree import DecisionTreeClassifier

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

from ..ops.paths import always, force, never
from .checks import check_grid, points

LEARNERS = [
    DecisionStump(),
    DecisionTree(6),
    Perceptron(),
    *(SmoothSVC(kernel=k, C=0.01) for k in ("linear", "rbf", "poly")),
]
MODELS = [
    *LEARNERS,
    SmoothSVC(kernel="poly", C=0.01, penalty="norm", probability=True),
    SmoothSVC(kernel=lambda a, b: np.tanh(a @ b.T / 9), C=0.01, n_centers=30, random_state=0),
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
    AdaBoostRegressor(algorithm="quantile", n_estimators=12),
]


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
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
        check_grid(model, xs, ys, X[0], features)


@pytest.mark.parametrize("gamma", [1e-3, 0.5, 30, 1e4])
@pytest.mark.parametrize("span", [1e-9, 3, 100])
def test_gaussian_grid_is_exact_at_any_zoom(moons, gamma, span):
    model, xs, ys = (
        SmoothSVC(gamma=gamma).fit(*moons),
        0.5 + np.linspace(-span, span, 1500),
        [0.0, 0.3],
    )
    expected = model.decision_function(points(xs, ys, np.zeros(2), (0, 1)))
    np.testing.assert_allclose(
        predict_grid(model, xs, ys, response="decision").ravel(), expected, atol=1e-12
    )


@pytest.mark.parametrize("degree", [0, 1, 2, 7, 33])
@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_polynomial_grid_is_exact_near_and_far(moons, degree, scale):
    model = SmoothSVC(kernel="poly", degree=degree, gamma=0.02 / scale**2, n_centers=40)
    model.set_params(random_state=0).fit(moons[0] * scale, moons[1])
    xs, ys = np.geomspace(1e-6, 1e6, 200) * scale, np.array([-1.0, 0.0, 0.3]) * scale
    np.testing.assert_allclose(
        predict_grid(model, xs, ys, response="decision").ravel(),
        model.decision_function(points(xs, ys, np.zeros(2), (0, 1))),
        rtol=1e-9,
        atol=1e-11,
    )


def test_a_polynomial_that_overflows_is_refused(moons):
    with pytest.raises(ValueError, match="overflows"):
        predict_grid(SmoothSVC(kernel="poly").fit(*moons), [0, 1e200], [0])


@pytest.mark.parametrize("choice", [always, never])
@pytest.mark.parametrize("algorithm", [None, "SAMME", "logit"])
def test_rectangles_or_not_with_categories_and_gaps_off_the_axes(
    monkeypatch, rng, choice, algorithm
):
    force(monkeypatch, rectangles_pay=choice)
    X = pd.DataFrame(np.where(rng.random((300, 3)) < 0.1, np.nan, rng.normal(size=(300, 3))))
    X[3] = rng.choice(list("pqrs"), 300)
    model = DecisionTree(7)
    model = AdaBoostClassifier(model, algorithm=algorithm, n_estimators=5) if algorithm else model
    model.fit(X.to_numpy(), rng.integers(3, size=300))
    for at in ([0, 0, np.nan, "q"], [0, 0, 0.5, None]):
        check_grid(model, *rng.normal(size=(2, 30)), np.array(at, object), (1, 0), tolerance=0)


@pytest.mark.parametrize("most_nodes", [0, 10**6])
@pytest.mark.parametrize("tree", [DecisionTree(None), DecisionTreeClassifier()], ids=repr)
def test_a_lone_tree_by_cells_or_by_pixels(monkeypatch, moons, rng, tree, most_nodes):
    force(monkeypatch, TREE_CELLS_MOST_NODES=most_nodes)
    check_grid(clone(tree).fit(*moons), *rng.normal(size=(2, 90)).round(1), np.zeros(2), (0, 1))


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
    rows = pd.DataFrame({"kind": "q", "u": np.repeat(axis, 20), "v": np.tile(axis, 20)})
    for at in ({"kind": "q"}, ["q", None, None], rows.iloc[0][::-1], rows.iloc[[5], ::-1]):
        grid = predict_grid(model, axis, axis, features=("v", "u"), at=at)
        np.testing.assert_array_equal(grid.ravel(), model.predict(rows))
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
