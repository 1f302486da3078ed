"""The norm penalty, against scikit-learn's SVC and the conditions of its own minimum."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

import fastboost
from fastboost import AdaBoostClassifier, SmoothSVC
from fastboost.learners.svm import kernel_trainers

from ..ops.paths import count_calls, force
from ..strategies import rngs


def _norm(**settings):
    return SmoothSVC(penalty="norm", **settings)


def _oracle(K, y, costs):
    """A squared hinge is a hard margin under the Gram matrix K + 1 / costs."""
    svc = SVC(kernel="precomputed", C=1e9, tol=1e-9).fit(K + np.diag(1 / costs), y)
    return svc.decision_function(K)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@given(rngs, st.integers(4, 80), st.sampled_from([0.05, 1, 20]))
def test_small_tables_match_scikit_learn(kernel, rng, n, C):
    y, weights = np.arange(n) % 2, rng.uniform(0.2, 3, n)
    X = rng.standard_normal((n, 3)) + y[:, None]
    K = pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.2, coef0=1)
    model = _norm(kernel=kernel, gamma=0.2, C=C).fit(X, y, weights)
    decisions = model.decision_function(X)
    np.testing.assert_allclose(decisions, _oracle(K, y, C * weights), atol=2e-3)
    margins, is_support = (2 * y - 1) * decisions, np.isin(np.arange(n), model.support_)
    assert (margins[is_support] < 1 + 1e-6).all()
    assert (margins[~is_support] > 1 - 1e-6).all()
    np.testing.assert_array_equal(model.support_vectors_, X[model.support_])


@pytest.mark.parametrize(
    ("settings", "choices", "ways", "error"),
    [
        ({}, {}, {"solve_dual"}, 0.03),
        ({"tol": 2e-4}, {"LONGEST_TASK_COST": 20_000}, {"solve_dual"}, 1e-3),
        ({"tol": 1e-8}, {}, {"solve_products"}, 1e-4),
        ({}, {"DUAL_FROM_ROWS": 10**9}, {"solve_products"}, 1e-4),
        ({}, {"most_dual_sweeps": lambda _: 0}, {"solve_dual", "solve_products"}, 1e-4),
        ({"n_centers": 200, "tol": 1e-5, "random_state": 0}, {}, {"whiten"}, 0.01),
    ],
)
def test_each_way_matches_scikit_learn(monkeypatch, rng, moons, settings, choices, ways, error):
    force(monkeypatch, **choices)
    names = ("solve_dual", "solve_products", "whiten")
    calls = {name: count_calls(monkeypatch, kernel_trainers, name) for name in names}
    (X, y), weights = moons, rng.uniform(0.2, 3, 400)
    model = _norm(gamma=1, C=3, **settings).fit(X, y, weights)
    K = pairwise_kernels(X, metric="rbf", gamma=1)
    assert {name for name in names if calls[name]} == ways
    np.testing.assert_allclose(model.decision_function(X), _oracle(K, y, 3 * weights), atol=error)
    np.testing.assert_allclose(
        K[:, model.support_] @ model.dual_coef_[0] + model.intercept_,
        model.decision_function(X),
        atol=1e-7,
    )


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_huge_c_gives_the_maximum_margin(kernel):
    X, y = make_blobs(300, centers=[(0, 0), (6, 5)], random_state=0)
    ours, theirs = _norm(kernel=kernel, C=1e8, tol=1e-6), SVC(kernel=kernel, C=1e8, tol=1e-7)
    np.testing.assert_allclose(
        ours.fit(X, y).decision_function(X), theirs.fit(X, y).decision_function(X), atol=1e-3
    )
    assert ours.support_.tolist() == sorted(theirs.support_)


@pytest.mark.parametrize("settings", [{"C": 1e10}, {"kernel": "poly", "gamma": 1e4}])
def test_a_problem_too_stiff_for_the_dual_is_still_solved(moons, settings):
    assert _norm(**settings).fit(*moons).score(*moons) > 0.9


def test_the_origin_does_not_matter(moons):
    X, y = moons
    near, far = (_norm(kernel="linear").fit(X + shift, y).coef_ for shift in (0, 1e6))
    np.testing.assert_allclose(near, far, rtol=1e-6)


def test_many_classes_are_one_against_the_rest(rng):
    X = rng.standard_normal((300, 4))
    y, K = X.argmax(axis=1), pairwise_kernels(X, metric="rbf", gamma=0.25)
    expected = [_oracle(K, y == label, np.ones(300)) for label in range(4)]
    np.testing.assert_allclose(
        _norm(gamma=0.25).fit(X, y).decision_function(X).T, expected, atol=0.03
    )


def test_a_large_table_keeps_the_reduced_kernel():
    X, y = make_moons(9000, noise=0.3, random_state=0)
    model = _norm(random_state=0).fit(X[:6000], y[:6000])
    assert len(model.support_) <= 160
    assert model.score(X[6000:], y[6000:]) > 0.905  # the best possible is about 0.915


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_support_counts_the_rows_that_fit_was_given(moons, kernel):
    (X, y), weights = moons, np.arange(400) % 3
    model = _norm(kernel=kernel).fit(X, y, weights)
    assert weights[model.support_].all()
    np.testing.assert_array_equal(model.support_vectors_, X[model.support_])


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("options", [{}, {"resample": True}, {"n_iter_no_change": 3}])
def test_boosted_members_have_their_own_support(moons, tmp_path, kernel, options):
    X, y = moons
    model = AdaBoostClassifier(_norm(kernel=kernel), n_estimators=4, random_state=0, **options)
    fastboost.save(model.fit(X, y), tmp_path / "model")
    for twin in (model, fastboost.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(twin.decision_function(X), model.decision_function(X))
        for member in twin.estimators_:
            np.testing.assert_array_equal(member.support_vectors_, X[member.support_])
    if not options:
        assert model[0].support_.tolist() == _norm(kernel=kernel).fit(X, y).support_.tolist()


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_warm_start_joins_the_support_vectors(moons, kernel):
    X, y = moons[0][:120], moons[1][:120]
    warm = AdaBoostClassifier(_norm(kernel=kernel), n_estimators=1, warm_start=True, random_state=0)
    warm.fit(X, y).set_params(n_estimators=4).fit(X, y)
    cold = AdaBoostClassifier(_norm(kernel=kernel), n_estimators=4, random_state=0).fit(X, y)
    for ours, theirs in zip(warm, cold, strict=True):
        np.testing.assert_array_equal(ours.support_, theirs.support_)
        np.testing.assert_allclose(
            ours.decision_function(X), theirs.decision_function(X), atol=1e-6
        )
    with pytest.raises(ValueError, match="same kernel, penalty"):
        warm.set_params(n_estimators=9, estimator__penalty="coefficients").fit(X, y)


def test_only_the_norm_penalty_has_support_vectors(moons):
    with pytest.raises(AttributeError, match='penalty="norm"'):
        _ = SmoothSVC().fit(*moons).support_


def test_stopping_short_warns(moons):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        _norm(C=1000, max_iter=1).fit(*moons)


def test_a_kernel_that_cancels_to_noise_warns(moons):
    with pytest.warns(ConvergenceWarning, match="rounding; standardise"):
        _norm(kernel="poly").fit(moons[0] + 1e9, moons[1])
