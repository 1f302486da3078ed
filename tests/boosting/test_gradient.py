import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from fastboost import AdaBoostRegressor, RegressionTree, load, reference, save

from ..strategies import awkward_table, rngs

each_algorithm = pytest.mark.parametrize("algorithm", ["least_squares", "quantile"])


@settings(max_examples=25)
@given(rngs, st.sampled_from([None, 0.5, 0.83]), st.sampled_from([1, 0.6]), st.sampled_from([0, 7]))
def test_it_matches_the_reference(rng, quantile, subsample, l2):
    X = awkward_table(rng, 150, 3, missing=True)
    y = np.sin(np.nan_to_num(X)).sum(axis=1) + rng.standard_normal(150)
    shared = {
        "n_estimators": 5,
        "learning_rate": 0.3,
        "subsample": subsample,
        "l2_regularization": l2,
    }
    kind = (
        {"algorithm": "quantile", "quantile": quantile}
        if quantile
        else {"algorithm": "least_squares"}
    )
    model = AdaBoostRegressor(random_state=4, **shared, **kind).fit(X, y)
    expected = reference.boost_gradient(X, y, quantile=quantile, seed=4, **shared)
    np.testing.assert_allclose(model.predict(X), expected(X), atol=1e-9)


def test_least_squares_is_scikit_learns_gradient_boosting(rng):
    X, y = make_friedman1(1000, noise=1, random_state=0)
    X, weights = X.astype(np.float32).astype(float), rng.uniform(1, 3, 1000)
    theirs = GradientBoostingRegressor(n_estimators=30, min_samples_leaf=10).fit(X, y, weights)
    tree = RegressionTree(min_samples_leaf=10)
    ours = AdaBoostRegressor(tree, n_estimators=30, learning_rate=0.1, algorithm="least_squares")
    np.testing.assert_allclose(ours.fit(X, y, weights).predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.estimator_errors_, theirs.train_score_)


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.9])
def test_a_quantile_covers_its_share_of_new_rows(quantile):
    X, y = make_friedman1(40_000, noise=2, random_state=0)
    tree = RegressionTree(2, min_samples_leaf=100)
    model = AdaBoostRegressor(tree, algorithm="quantile", quantile=quantile, learning_rate=0.2)
    below = y[20_000:] <= model.fit(X[:20_000], y[:20_000]).predict(X[20_000:])
    assert below.mean() == pytest.approx(quantile, abs=0.025)


@each_algorithm
def test_stages_members_warm_starts_and_files_agree(algorithm, tmp_path):
    X, y = load_diabetes(return_X_y=True)
    options = {"learning_rate": 0.2, "subsample": 0.7, "l2_regularization": 3, "random_state": 0}
    model = AdaBoostRegressor(algorithm=algorithm, n_estimators=8, **options).fit(X, y)
    stages = list(model.staged_predict(X))
    np.testing.assert_allclose(stages[5] - stages[4], 0.2 * model[5].predict(X), atol=1e-9)
    save(model.truncated(3), tmp_path / "model")
    resumed = pickle.loads(pickle.dumps(load(tmp_path / "model")))
    np.testing.assert_allclose(resumed.predict(X), stages[2])
    np.testing.assert_allclose(resumed.set_params(warm_start=True).fit(X, y).predict(X), stages[-1])


@each_algorithm
def test_an_integer_weight_is_a_repeated_row(rng, algorithm):
    (X, y), counts = load_diabetes(return_X_y=True), rng.integers(4, size=442)
    model = AdaBoostRegressor(algorithm=algorithm, n_estimators=5, l2_regularization=5)
    repeated = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).predict(X)
    np.testing.assert_allclose(model.fit(X, y, counts).predict(X), repeated)


def test_least_squares_boosts_other_libraries_regressors():
    X, y = load_diabetes(return_X_y=True)
    model = AdaBoostRegressor(LinearRegression(), algorithm="least_squares", learning_rate=0.5)
    np.testing.assert_allclose(model.fit(X, y).predict(X), LinearRegression().fit(X, y).predict(X))
    assert (
        model.set_params(estimator=KNeighborsRegressor(), n_estimators=3).fit(X, y).score(X, y)
        > 0.3
    )


@each_algorithm
def test_a_constant_target_is_fitted_at_once(algorithm):
    model = AdaBoostRegressor(algorithm=algorithm).fit([[0], [1], [2]], [0.1] * 3)
    assert (model.stop_reason_, model.predict([[5]])) == ("perfect", 0.1)


def test_rounds_that_run_away_are_dropped():
    X, y = load_diabetes(return_X_y=True)
    with pytest.warns(ConvergenceWarning, match="diverged"):
        model = AdaBoostRegressor(algorithm="least_squares", learning_rate=3).fit(X, y)
    assert model.score(X, y) >= -1e-9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "huber"}, "algorithm"),
        ({"algorithm": "quantile", "quantile": 1}, "quantile"),
        ({"algorithm": "quantile", "estimator": LinearRegression()}, "RegressionTree"),
        ({"l2_regularization": 1}, "l2_regularization"),
        ({"subsample": 0}, "subsample"),
        ({"subsample": 1.5}, "subsample"),
        ({"resample": "balanced"}, "resample"),
        ({"scoring": "best"}, "scoring"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        AdaBoostRegressor(**options).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("quantile", [0.3, 0.5, 0.7])
def test_a_quantile_learns_targets_that_are_mostly_zero(rng, quantile, sign):
    X = rng.uniform(size=(500, 2))
    y = sign * np.where(X[:, 0] > 0.8, 10 + X[:, 1], 0)
    model = AdaBoostRegressor(algorithm="quantile", quantile=quantile, learning_rate=0.3)
    assert model.fit(X, y).score(X, y) > 0.95
