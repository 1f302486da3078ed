import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from fastboost import (
    Perceptron,
    SmoothSVC,
    datasets,
    ops,
)

from ..strategies import noisy_labels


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
