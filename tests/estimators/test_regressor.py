import numpy as np
import pytest
from sklearn import ensemble
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from fastboost import AdaBoostRegressor, DecisionTree, RegressionTree, reference


@pytest.fixture
def friedman():
    X, y = make_friedman1(800, 6, noise=1, random_state=0)
    return X.astype(np.float32).astype(float), y


@pytest.mark.parametrize("loss", ["linear", "square", "exponential"])
def test_r2_follows_drucker(friedman, loss):
    X, y = friedman
    model = AdaBoostRegressor(n_estimators=12, learning_rate=0.7, loss=loss, random_state=4).fit(
        X, y
    )
    weights, outputs, alphas = np.full(800, 1 / 800), [], []
    for index, after in enumerate(model.staged_sample_weights(X, y)):
        counts = np.bincount(reference.roulette(weights, 800, rng=(4, index)), minlength=800)
        outputs.append(
            reference.predict_tree(
                reference.grow_tree(X, y, counts, n_classes=None, max_depth=3), X
            )
        )
        shares = np.abs(outputs[-1] - y) / np.abs(outputs[-1] - y).max()
        losses = {"linear": shares, "square": shares**2, "exponential": 1 - np.exp(-shares)}[loss]
        b = weights @ losses / (1 - weights @ losses)
        alphas.append(0.7 * np.log(1 / b))
        weights = weights * b ** (0.7 * (1 - losses))
        weights /= weights.sum()
        np.testing.assert_allclose(after, weights)
    np.testing.assert_allclose(model.estimator_weights_, alphas)
    for n, stage in enumerate(model.staged_predict(X), 1):
        medians = np.quantile(outputs[:n], 0.5, axis=0, weights=alphas[:n], method="inverted_cdf")
        np.testing.assert_allclose(stage, medians)
    np.testing.assert_array_equal(model.predict(X), stage)
    assert n == 12


@pytest.mark.parametrize(
    "learner", [None, LinearRegression(), KNeighborsRegressor(), DecisionTreeRegressor(max_depth=5)]
)
def test_as_accurate_as_scikit_learn(friedman, learner):
    X, y = friedman
    scores = [
        cls(learner, n_estimators=30, random_state=0).fit(X[:500], y[:500]).score(X[500:], y[500:])
        for cls in (AdaBoostRegressor, ensemble.AdaBoostRegressor)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.04)


def test_tree_matches_scikit_learn(friedman, rng):
    (X, y), weights = friedman, rng.random(800)
    ours, theirs = (
        cls(max_depth=4, min_samples_leaf=9).fit(X, y, weights)
        for cls in (RegressionTree, DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-12)


def test_an_outlier_or_an_offset_does_not_blunt_the_other_splits():
    x = np.arange(9.0)[:, None]
    for y in ([0, 0, 1, 1, 2, 2, 3, 3, 1e15], 1.7e9 + np.array([0, 0, 1, 1, 2, 2, 3, 3, 3])):
        np.testing.assert_array_equal(RegressionTree(3).fit(x, y).predict(x), y)


@pytest.mark.filterwarnings("ignore:the first weak learner")
def test_a_constant_column_has_no_importance():
    model = AdaBoostRegressor(random_state=0).fit(np.ones((4, 1)), [0, 0, 1, 1])
    assert (model.feature_importances_.tolist(), model.predict([[1]]).tolist()) == ([0], [0.5])


def test_even_residuals_keep_the_first_tree():
    x = np.arange(8.0)[:, None]
    assert (
        AdaBoostRegressor(RegressionTree(1), resample=False).fit(x, x[:, 0]).score(x, x[:, 0]) > 0.7
    )


def test_a_row_of_weight_zero_is_left_out(friedman):
    (X, y), kept = friedman, np.arange(800) > 20
    model = AdaBoostRegressor(n_estimators=5, random_state=0)
    weighted = model.fit(X, np.where(kept, y, 1e9), kept).predict(X)
    np.testing.assert_array_equal(weighted, model.fit(X[kept], y[kept]).predict(X))


def test_early_stopping_keeps_the_best_round(rng):
    X = rng.uniform(0, 3, (3000, 1))
    y = 3 * X[:, 0] + rng.lognormal(0, 1, 3000)
    stopped = AdaBoostRegressor(n_iter_no_change=5, random_state=0).fit(X, y)
    assert len(stopped.estimators_) == stopped.validation_losses_.argmin() + 1
    assert stopped.score(X, y) > AdaBoostRegressor(random_state=0).fit(X, y).score(X, y)


def test_a_classifier_is_refused(friedman):
    with pytest.raises(ValueError, match="must be a regressor"):
        AdaBoostRegressor(DecisionTree()).fit(*friedman)
