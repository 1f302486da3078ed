import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_classification, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    Perceptron,
    RegressionTree,
    SmoothSVC,
    datasets,
    ops,
)

from .strategies import noisy_labels


def _expected_failures(estimator):
    if isinstance(estimator, Perceptron):
        return {"check_sample_weight_equivalence_on_dense_data": "one double step is not two steps"}
    if isinstance(estimator, AdaBoostRegressor) and estimator.resample:
        checks = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
        return dict.fromkeys(checks, "random draws agree only in distribution")
    return {}


@pytest.mark.filterwarnings("ignore:the first weak learner")
@parametrize_with_checks(
    [
        *(cls() for cls in (DecisionStump, DecisionTree, RegressionTree, Perceptron, SmoothSVC)),
        SmoothSVC(kernel="linear"),
        AdaBoostRegressor(),
        AdaBoostRegressor(resample=False),
        *(AdaBoostClassifier(algorithm=name) for name in ("SAMME", "SAMME.R", "gentle", "logit")),
    ],
    expected_failed_checks=_expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("limit", [{"min_samples_leaf": 12}, {"min_weight_fraction_leaf": 0.03}])
def test_tree_matches_scikit_learn(rng, limit):
    X, y = make_classification(2000, 8, n_informative=6, n_classes=4, random_state=0)
    X, weights = X.astype(np.float32), rng.random(2000)
    ours, theirs = (
        cls(max_depth=5, **limit).fit(X, y, weights)
        for cls in (DecisionTree, DecisionTreeClassifier)
    )
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-12)


def test_a_tree_splits_without_gain_to_solve_xor():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert DecisionTree(2).fit(X, y).score(X, y) == 1


def test_an_unlimited_tree_learns_hundreds_of_classes(rng):
    X, y = rng.standard_normal((900, 3)), np.arange(900) % 300
    assert DecisionTree(None).fit(X, y).score(X, y) == 1


def test_perceptron_reports_the_users_units(rng):
    X = rng.standard_normal((200, 2))
    X = X[np.abs(X.sum(axis=1)) > 0.2]
    y, X = X.sum(axis=1) > 0, X * [1e-3, 1e4] + [5, -1e6]
    model = Perceptron(random_state=0).fit(X, y)
    np.testing.assert_array_equal(X @ model.coef_[0] + model.intercept_ > 0, y)
    assert model.n_iter_ < 100


@pytest.mark.parametrize(
    "learner", [Perceptron(random_state=0), SmoothSVC(), SmoothSVC(kernel="linear")]
)
def test_many_classes_are_one_against_the_rest(learner):
    X, y = load_iris(return_X_y=True)
    together = learner.fit(X, y).decision_function(X)
    apart = [learner.fit(X, y == label).decision_function(X) for label in range(3)]
    np.testing.assert_allclose(together.T, apart, atol=1e-8)


@pytest.mark.parametrize("shape", [(60, 3), (12, 30)])
def test_linear_kernel_finds_the_minimum_of_the_full_problem(rng, shape):
    X, y, weights = (
        rng.standard_normal(shape) + 2,
        np.resize([1, -1], shape[0]),
        rng.uniform(0.2, 3, shape[0]),
    )
    X[:, 1], X[:, 2] = 2 * X[:, 0], 5
    theta = ops.solve_ssvm(X @ X.T, y, sample_weight=weights).theta
    model = SmoothSVC(kernel="linear").fit(X, y, weights)
    np.testing.assert_allclose(model.coef_[0], (weights * y * theta[:-1]) @ X, atol=1e-6)
    assert model.intercept_[0] == pytest.approx(theta[-1], abs=1e-5)


def _hard_table(rng, kind):
    X = rng.standard_normal((30, 60) if kind == "wide" else (120, 5))
    y = X[:, 0] + (kind != "separable") * rng.standard_normal(len(X)) > 0
    if kind == "unscaled":
        X = X * [1, 1e-4, 1e3, 1e6, 1e7] + [0, 0, 0, 0, 1.7e9]
    if kind == "collinear":
        X[:, 2:] = X[:, :2] @ rng.standard_normal((2, 3))
    return (np.tile(X[:30], (4, 1)), y) if kind == "duplicates" else (X, y)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("kind", ["unscaled", "collinear", "duplicates", "wide", "separable"])
@pytest.mark.parametrize(("C", "beta"), [(1e-6, 100), (1, 1e4), (1e6, 5), (1e6, 1e4)])
def test_both_solvers_agree_on_hard_input(rng, kernel, kind, C, beta):
    X, y = _hard_table(rng, kind)
    newton, bfgs = (
        SmoothSVC(kernel=kernel, C=C, beta=beta, solver=solver).fit(X, y).decision_function(X)
        for solver in ("newton", "bfgs")
    )
    np.testing.assert_allclose(bfgs, newton, rtol=1e-3, atol=1e-3)


def test_stopping_short_warns(moons):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        SmoothSVC(max_iter=1).fit(*moons)


def test_gaussian_kernel_separates_the_checkerboard():
    model = SmoothSVC(C=1e4, gamma=30).fit(*datasets.make_checkerboard(1000, random_state=0))
    assert model.score(*datasets.make_checkerboard(5000, random_state=1)) > 0.95


def test_reduced_kernel_is_lean_and_as_accurate_as_svc():
    X, y = make_moons(25_000, noise=0.3, random_state=0)
    SmoothSVC().fit(X[:1500], y[:1500])  # compiling allocates too
    tracemalloc.start()
    model = SmoothSVC(random_state=0).fit(X[:20_000], y[:20_000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 1000 * 8
    rival = SVC().fit(X[:4000], y[:4000])
    assert model.score(X[20_000:], y[20_000:]) > rival.score(X[20_000:], y[20_000:]) - 0.005
    kernel = ops.gram(X[:9], model.centers_, kernel="rbf", gamma=1 / (2 * X[:20_000].var()))
    np.testing.assert_allclose(
        kernel @ model.dual_coef_[0] + model.intercept_, model.decision_function(X[:9])
    )


def test_a_full_kernel_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r"GB.*n_centers"):
        SmoothSVC(n_centers=None).fit(np.zeros((10**6, 1)), np.arange(10**6) % 2)


def test_solvers_agree_on_an_offset_polynomial_kernel(moons):
    X, y = moons[0] + 30, moons[1]
    newton, bfgs = (
        SmoothSVC(kernel="poly", solver=name).fit(X, y).decision_function(X)
        for name in ("newton", "bfgs")
    )
    np.testing.assert_allclose(bfgs, newton, atol=1e-2)


def test_a_kernel_that_cancels_to_noise_warns(moons):
    with pytest.warns(ConvergenceWarning, match="standardise"):
        SmoothSVC(kernel="poly").fit(moons[0] + 1000, moons[1])


def test_an_overflowing_kernel_is_refused(moons):
    with pytest.raises(ValueError, match="overflows"):
        SmoothSVC(kernel="poly").fit(*moons).predict([[1e110, 1]])


@pytest.mark.parametrize("model", [DecisionTree(2), Perceptron(random_state=0)], ids=repr)
@pytest.mark.parametrize("kind", [int, bool, float, str])
def test_score_is_scikit_learns_accuracy(rng, moons, model, kind):
    X, y, weights = moons[0], moons[1].astype(kind), rng.random(400)
    expected = accuracy_score(y, model.fit(X, y).predict(X), sample_weight=weights)
    assert model.score(X, y.astype(object), weights) == pytest.approx(expected, rel=1e-12)
    with pytest.raises(ValueError, match="another type"):
        model.score(X, moons[1].astype(int if kind is str else str))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_newton_and_bfgs_agree_with_hundreds_of_centres(rng, n_classes):
    X = rng.standard_normal((500, 6))
    y, weights = noisy_labels(rng, X, n_classes), rng.poisson(1, 500)
    newton, bfgs = (
        SmoothSVC(solver=solver).fit(X, y, weights).decision_function(X)
        for solver in ("newton", "bfgs")
    )
    np.testing.assert_allclose(newton, bfgs, atol=1e-4)


@pytest.mark.parametrize("unit", [1e6, 1e8])
def test_a_separable_table_in_large_units_reaches_the_minimum(rng, unit):
    """There J is tiny, and the loss's far tail sets the margins: they grow with the unit."""
    X = rng.normal(size=(30, 10))
    margins = [
        np.abs(SmoothSVC(kernel="linear").fit(Z, X[:, 0] > 0).decision_function(Z)).min()
        for Z in (X * unit / 10, X * unit)
    ]
    # J falls by unit**4, and the tail's square by exp(2 * beta * margin).
    assert margins[1] - margins[0] == pytest.approx(4 * np.log(10) / 200, rel=0.05)


@pytest.mark.filterwarnings("error")
def test_score_takes_a_column_and_signed_weights(moons):
    model, weights = DecisionTree().fit(*moons), np.linspace(-1, 3, 400)
    expected = accuracy_score(moons[1], model.predict(moons[0]), sample_weight=weights)
    assert model.score(moons[0], moons[1][:, None], weights) == pytest.approx(expected)


@pytest.mark.parametrize("convert", [np.asarray, np.float64, list])
def test_a_class_for_every_row_is_warned_of(moons, convert):
    with pytest.warns(UserWarning, match="unique classes"):
        DecisionTree().fit(moons[0], convert(np.arange(400)))
