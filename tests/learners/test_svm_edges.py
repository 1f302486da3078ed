"""Rare classes, huge values of the kernel function, and the advice in warnings."""

import warnings

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import recall_score
from sklearn.preprocessing import scale

from fastboost import AdaBoostClassifier, Perceptron, SmoothSVC


def _with_rare_classes(rng, n_rows=20_000, n_rare=4, size=15, radius=10):
    angles = 2 * np.pi * np.arange(n_rare) / n_rare
    X = rng.standard_normal((n_rows, 2))
    y = (X[:, 0] > 0) * 1
    rare = np.repeat(np.arange(n_rare), size)
    X[: len(rare)] = X[: len(rare)] / 2 + radius * np.c_[np.cos(angles), np.sin(angles)][rare]
    y[: len(rare)] = 2 + rare
    return X, y


def _least_recall(model, X, y):
    return recall_score(y, model.predict(X), average=None).min()


def _classes_of_centers(model, X, y):
    return y[np.isin(X[:, 0], model.centers_[:, 0])]


@pytest.mark.parametrize("n_centers", ["auto", 40, 300])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.slow
def test_rare_classes_are_predicted(rng, n_centers, is_weighted):
    X, y = _with_rare_classes(rng)
    weights = rng.uniform(0.2, 3, len(y)) if is_weighted else None
    model = SmoothSVC(n_centers=n_centers, random_state=0).fit(X, y, weights)
    assert (model.predict(X[:60]) == y[:60]).all()
    assert _least_recall(model, *_with_rare_classes(rng)) > 0.9
    assert n_centers in ("auto", len(model.centers_))


def test_boosted_svms_predict_rare_classes(rng):
    X, y = _with_rare_classes(rng, 8000)
    model = AdaBoostClassifier(SmoothSVC(), n_estimators=3, random_state=0).fit(X, y)
    assert _least_recall(model, X, y) > 0.98


@pytest.mark.slow
def test_many_rare_classes_are_predicted(rng):
    X, y = _with_rare_classes(rng, 4000, n_rare=30, size=5, radius=40)
    assert _least_recall(SmoothSVC(gamma=0.3, random_state=0).fit(X, y), X, y) > 0.95


@pytest.mark.parametrize("n_centers", [1, 6, 7, 25])
def test_every_class_has_a_centre(rng, n_centers):
    X, y = _with_rare_classes(rng, 2000, size=2)
    model = SmoothSVC(n_centers=n_centers, random_state=0).fit(X, y, np.where(y == 1, 1e-9, 1))
    classes = _classes_of_centers(model, X, y)
    assert set(classes) == set(range(6))
    assert len(classes) == len(model.centers_) == max(n_centers, 6)


def test_common_classes_share_the_centres_by_their_size(rng):
    X, y = rng.standard_normal((2000, 2)), np.repeat([0, 1, 2], [1000, 600, 400])
    classes = _classes_of_centers(SmoothSVC(n_centers=100, random_state=0).fit(X, y), X, y)
    assert np.bincount(classes).tolist() == [50, 30, 20]


def test_centres_go_where_the_weight_is():
    X, y = make_moons(10_000, noise=0.15, random_state=0)
    weights = np.where(np.arange(len(y)) < 100, 1, 1e-9)
    assert SmoothSVC(n_centers=60, random_state=0).fit(X, y, weights).score(X, y) > 0.96


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("load", "degree", "gamma"),
    [
        (load_iris, 7, 100),
        (load_iris, 7, 1e4),
        (load_iris, 10, 100),
        (load_iris, 5, 1e40),
        (load_wine, 7, 100),
        (load_wine, 15, 10),
        (load_breast_cancer, 7, 100),
    ],
)
@pytest.mark.slow
def test_huge_polynomial_values_still_separate_a_standardised_table(load, degree, gamma):
    X, y = load(return_X_y=True)
    X, y = scale(X[:180]), y[:180]
    assert SmoothSVC(kernel="poly", degree=degree, gamma=gamma).fit(X, y).score(X, y) > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{"solver": "bfgs"}, {"n_centers": 60, "random_state": 0}])
@pytest.mark.slow
def test_huge_polynomial_values_are_learned_in_other_settings(options):
    X, y = load_iris(return_X_y=True)
    model = SmoothSVC(kernel="poly", degree=7, gamma=100, **options)
    assert model.fit(scale(X), y).score(scale(X), y) > 0.95
    assert AdaBoostClassifier(model, n_estimators=2).fit(scale(X), y).score(scale(X), y) > 0.95


def test_an_offset_table_is_learned_as_far_as_rounding_allows():
    X, y = load_iris(return_X_y=True)
    with pytest.warns(ConvergenceWarning, match="rounding; standardise"):
        assert SmoothSVC(kernel="poly").fit(X + 1000, y).score(X + 1000, y) > 0.95


def test_a_polynomial_that_overflows_in_fit_is_refused(moons):
    with pytest.raises(ValueError, match="overflows: gamma, degree"):
        SmoothSVC(kernel="poly", degree=200, gamma=100).fit(*moons)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("offset", [0, 5])
def test_only_a_table_that_is_not_standardised_gets_that_advice(moons, kernel, offset):
    with warnings.catch_warnings(record=True, action="always") as caught:
        SmoothSVC(kernel=kernel, max_iter=1).fit(scale(moons[0]) + offset, moons[1])
    (message,) = (str(each.message) for each in caught)
    assert "raise max_iter" in message
    assert ("standardise" in message) == bool(offset)


@pytest.mark.parametrize("unit", [1, 1e-9, 1e18])
@pytest.mark.parametrize(
    "model", [Perceptron(random_state=0), SmoothSVC(kernel="linear")], ids=repr
)
def test_a_column_that_varies_only_by_rounding_counts_as_constant(model, unit):
    X, y = load_breast_cancer(return_X_y=True)
    ones = (X / X.sum(axis=1, keepdims=True)).sum(axis=1)
    assert ones.std() > 0
    noisy, exact = (np.c_[X, unit * column] for column in (ones, np.ones(len(y))))
    expected = model.fit(exact, y).score(exact, y)
    assert model.fit(noisy, y).score(noisy, y) == pytest.approx(expected, abs=2 / len(y))
