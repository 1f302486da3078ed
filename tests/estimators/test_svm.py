"""Class weights, probabilities, and kernel functions that the user gives."""

import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.utils.class_weight import compute_sample_weight

import fastboost
from fastboost import AdaBoostClassifier, SmoothSVC

each_penalty = pytest.mark.parametrize("penalty", ["coefficients", "norm"])
_gaussian = partial(rbf_kernel, gamma=2)


@each_penalty
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 7}])
def test_class_weights_are_row_weights_alone_or_boosted(moons, penalty, kernel, class_weight):
    X, y = moons[0], moons[1] * (np.arange(400) % 4 == 0)
    make = partial(SmoothSVC, penalty=penalty, kernel=kernel, gamma=1, tol=1e-12)
    expected = make().fit(X, y, compute_sample_weight(class_weight, y)).decision_function(X)
    boosted = AdaBoostClassifier(make(class_weight=class_weight), n_estimators=1).fit(X, y)
    for model in (make(class_weight=class_weight).fit(X, y), boosted[0]):
        np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-6)


_TABLES = {
    "cancer": lambda: load_breast_cancer(return_X_y=True),
    "digits": lambda: [each[:700] for each in load_digits(return_X_y=True)],
    "noisy": lambda: make_classification(600, 30, flip_y=0.4, random_state=0),
    "rare": lambda: make_classification(1200, weights=[0.95], random_state=0),
}


@each_penalty
@pytest.mark.parametrize("table", _TABLES)
def test_probabilities_hold_on_new_rows(penalty, table):
    X, y = _TABLES[table]()
    X, new, y, new_y = scale(X)[::2], scale(X)[1::2], y[::2], y[1::2]
    model, plain = (
        SmoothSVC(C=10, penalty=penalty, probability=p).fit(X, y) for p in (True, False)
    )
    platt = CalibratedClassifierCV(plain, ensemble=False).fit(X, y)
    shares = model.predict_proba(new)
    assert log_loss(new_y, shares) < 1.1 * log_loss(new_y, platt.predict_proba(new))
    np.testing.assert_array_equal(model.decision_function(new), plain.decision_function(new))
    np.testing.assert_array_equal(shares.argmax(axis=1), model.predict(new))
    np.testing.assert_allclose(np.exp(model.predict_log_proba(new)), shares)


@pytest.mark.parametrize("y", [[0, 1], [0, 0, 0, 0, 1], [0, 1, 2, 2, 2, 1, 1]])
def test_a_class_of_one_row_has_probabilities(rng, y):
    X = rng.standard_normal((len(y), 2))
    shares = SmoothSVC(probability=True).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_probabilities_are_stored_and_drawn(moons, tmp_path):
    fastboost.save(model := SmoothSVC(probability=True).fit(*moons), tmp_path / "model")
    grid = fastboost.predict_grid(fastboost.load(tmp_path / "model"), [0, 1], [1], response="proba")
    np.testing.assert_allclose(grid[0], model.predict_proba([[0, 1], [1, 1]]), atol=1e-9)


def test_probabilities_must_be_asked_for_before_the_fit(moons):
    model = SmoothSVC().fit(*moons)
    assert not hasattr(model, "predict_proba")
    with pytest.raises(NotFittedError, match="probability=True"):
        model.set_params(probability=True).predict_proba(moons[0])


@each_penalty
@pytest.mark.parametrize("n_centers", ["auto", 30])
@pytest.mark.parametrize("boosting", [None, {}, {"n_iter_no_change": 2}])
def test_given_kernels_match_the_built_in_one(moons, penalty, n_centers, boosting):
    X, y, new, weights = moons[0][:200], moons[1][:200], moons[0][200:], np.arange(200) % 4
    answers = []
    for kernel, table, new_table in (
        ("rbf", X, new),
        (_gaussian, X, new),
        ("precomputed", _gaussian(X), _gaussian(new, X)),
    ):
        model = SmoothSVC(
            kernel=kernel, gamma=2, penalty=penalty, n_centers=n_centers, tol=1e-12, random_state=0
        )
        if boosting is None:
            model.set_params(probability=True)
        else:
            model = AdaBoostClassifier(model, n_estimators=3, random_state=0, **boosting)
        model = pickle.loads(pickle.dumps(model.fit(table, y, weights)))
        answers.append([model.decision_function(new_table), model.predict_proba(new_table)[:, 1]])
    np.testing.assert_allclose(answers[1:], [answers[0]] * 2, atol=1e-4)


@each_penalty
def test_a_precomputed_kernel_is_cross_validated_and_saved(moons, tmp_path, penalty):
    K, y = _gaussian(moons[0]), moons[1]
    model = SmoothSVC(kernel="precomputed", penalty=penalty)
    for each in (model, AdaBoostClassifier(model, n_estimators=2)):
        assert cross_val_score(each, K, y, cv=2).min() > 0.9
    fastboost.save(model.fit(K, y), tmp_path / "model")
    np.testing.assert_allclose(
        fastboost.load(tmp_path / "model").decision_function(K),
        K[:, model.centers_] @ model.dual_coef_[0] + model.intercept_,
    )


def test_a_file_holds_no_callable(moons, tmp_path):
    with pytest.raises(ValueError, match="use pickle"):
        fastboost.save(SmoothSVC(kernel=_gaussian).fit(*moons), tmp_path / "model")


def test_the_default_penalty_takes_an_indefinite_kernel(moons):
    assert SmoothSVC(kernel=sigmoid_kernel, C=100).fit(*moons).score(*moons) > 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"penalty": "l2"}, "penalty must be one of"),
        ({"kernel": "sigmoid"}, "kernel, unless a callable"),
        ({"probability": "yes"}, "probability must be"),
        ({"class_weight": "even"}, "class_weight"),
        ({"class_weight": {7: 2}}, "class_weight names 7"),
        ({"class_weight": {0: -1}}, "class_weight"),
        ({"kernel": "precomputed"}, r"square X.*\(400, 2\)"),
        ({"kernel": lambda X, Y: X @ Y.T * np.nan}, "kernel function returned contains NaN"),
        ({"kernel": lambda X, Y: X}, r"must return shape \(400, 400\)"),
        ({"kernel": lambda X, Y: 1.0}, "kernel function returned must be 2-dim"),
        ({"kernel": lambda X, Y: X @ (Y + 1).T, "penalty": "norm"}, "symmetric"),
        ({"kernel": lambda X, Y: -X @ Y.T, "penalty": "norm"}, "positive semi-definite"),
        ({"kernel": lambda X, Y: 1 - _gaussian(X, Y), "penalty": "norm"}, "as distances do"),
        ({"kernel": "poly", "degree": 200, "gamma": 100, "penalty": "norm"}, "overflows"),
    ],
)
def test_bad_settings_are_named(moons, settings, message):
    with pytest.raises(ValueError, match=message):
        SmoothSVC(**settings).fit(*moons)


@pytest.mark.parametrize(("size", "C"), [(0.0, 1.0), (1e-25, 1.0), (1.0, 1e-25), (1.0, 1e-60)])
def test_a_vanishing_kernel_or_loss_leaves_the_mean_label(moons, size, C):
    X, y = moons[0], np.arange(400) % 4 == 0
    K = size * _gaussian(X)
    model = SmoothSVC(penalty="norm", kernel="precomputed", C=C).fit(K, y)
    np.testing.assert_allclose(model.decision_function(K), -0.5, atol=0.02)


def test_real_boosting_says_why_probability_is_not_enough(moons):
    with pytest.raises(ValueError, match="SmoothSVC has it only when alone"):
        AdaBoostClassifier(SmoothSVC(probability=True), algorithm="SAMME.R").fit(*moons)
