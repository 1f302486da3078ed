"""Each variant against a direct statement of it over scikit-learn's trees."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.base import clone
from sklearn.datasets import make_classification, make_hastie_10_2
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    Perceptron,
    SmoothSVC,
    Variant,
    predict_grid,
    reference,
    save,
)

from ..strategies import noisy_classes, noisy_labels, rngs

ROUNDS, RATE, DEPTH = 8, 0.5, 2


class MadaBoost(Variant):
    def weights(self, margins):
        return np.exp(-np.maximum(margins, 0))


class SlowSAMME(Variant):
    def weights(self, margins):
        return np.exp(-margins)


class MeanVotes(Variant):
    def leaf_votes(self, class_weights, half_row):
        return np.diff(class_weights) / np.maximum(class_weights.sum(1, keepdims=True), 1e-300)


def _least_squares(X, targets, weights):
    return DecisionTreeRegressor(max_depth=DEPTH).fit(X, targets, weights).predict(X)


def _real(X, members):
    votes, weights = np.zeros(members.shape), np.full(len(X), 1 / len(X))
    for _ in range(ROUNDS):
        leaves = DecisionTreeClassifier(max_depth=DEPTH).fit(X, members.argmax(1), weights).apply(X)
        totals = (leaves[:, None] == leaves) @ (members * weights[:, None])
        step = RATE / 2 * np.log(totals + 0.5 / len(X))
        step -= step.mean(axis=1, keepdims=True)
        votes, weights = votes + step, weights * np.exp(-2 * step[members])
        weights /= weights.sum()
    return votes


def _gentle(X, members):
    f = np.zeros(members.shape)
    for column, signs in zip(f.T, 2.0 * members.T - 1, strict=True):
        for _ in range(ROUNDS):
            column += RATE * _least_squares(X, signs, np.exp(-signs * column))
    return f / 2 if members.shape[1] == 2 else f


def _logit(X, members):
    F, n_classes = np.tile(np.log(members.mean(axis=0)), (len(X), 1)), members.shape[1]
    for _ in range(ROUNDS):
        p = softmax(F, axis=1)
        z = np.clip((members - p) / (p * (1 - p)), -4, 4)
        f = np.column_stack(
            [_least_squares(X, z[:, k], ((members - p) / z)[:, k]) for k in range(n_classes)]
        )
        F += RATE * (n_classes - 1) / n_classes * (f - f.mean(axis=1, keepdims=True))
    return F / 2


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("algorithm", "votes_of"), [("SAMME.R", _real), ("gentle", _gentle), ("logit", _logit)]
)
def test_variant_follows_its_paper(algorithm, votes_of, n_classes):
    X, y = make_classification(
        600, 6, n_informative=4, n_classes=n_classes, flip_y=0.2, random_state=0
    )
    X = X.astype(np.float32)
    model = AdaBoostClassifier(
        DecisionTree(DEPTH), n_estimators=ROUNDS, learning_rate=RATE, algorithm=algorithm
    )
    votes = votes_of(X, y[:, None] == np.arange(n_classes))
    expected = (
        votes[:, 1] - votes[:, 0] if n_classes == 2 else votes - votes.mean(axis=1, keepdims=True)
    )
    np.testing.assert_allclose(model.fit(X, y).decision_function(X), expected, atol=1e-9)
    np.testing.assert_allclose(
        model.predict_proba(X), softmax(2 * model.temperature_ * votes, axis=1), atol=1e-9
    )
    stages = list(model.staged_decision_function(X))
    assert len(stages) == len(model.estimators_) == ROUNDS
    np.testing.assert_array_equal(stages[2], model.truncated(3).decision_function(X))
    np.testing.assert_array_equal(stages[-1], model.decision_function(X))


@pytest.mark.parametrize(
    ("algorithm", "error"),
    [("SAMME", 0.116), ("SAMME.R", 0.056), ("gentle", 0.058), ("logit", 0.06)],
)
def test_hastie_problem(algorithm, error):
    X, y = make_hastie_10_2(12_000, random_state=1)
    model = AdaBoostClassifier(n_estimators=400, algorithm=algorithm).fit(X[:2000], y[:2000])
    assert 1 - model.score(X[2000:], y[2000:]) == pytest.approx(error, abs=0.008)


@pytest.mark.parametrize("algorithm", ["SAMME.R", "gentle", "logit"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_variants_resample(algorithm, n_classes):
    X, y = make_classification(
        300, 6, n_informative=4, n_classes=n_classes, class_sep=2, random_state=0
    )
    assert (
        AdaBoostClassifier(DecisionTree(2), algorithm=algorithm, resample=True, random_state=0)
        .fit(X, y)
        .score(X, y)
        > 0.95
    )


@pytest.mark.parametrize(
    ("learner", "algorithm"),
    [
        (Perceptron(), "SAMME.R"),
        (SmoothSVC(), "gentle"),
        (DecisionStump("error"), "logit"),
        (Perceptron(), MeanVotes()),
    ],
)
def test_an_unsuitable_learner_is_refused(moons, learner, algorithm):
    with pytest.raises(ValueError, match="algorithm="):
        AdaBoostClassifier(learner, algorithm=algorithm).fit(*moons)


@pytest.mark.parametrize("algorithm", ["SAMME.R", "gentle"])
def test_divergence_warns(algorithm):
    X, y = make_classification(500, weights=[0.7], flip_y=0.3, random_state=0)
    with pytest.warns(ConvergenceWarning, match="diverged"):
        AdaBoostClassifier(algorithm=algorithm, learning_rate=10).fit(X, y)


def _table_with_gaps(rng):
    X = rng.standard_normal((300, 3))
    X[rng.random(300) < 0.1, 1] = np.nan
    return X


@given(rngs, st.sampled_from(["SAMME.R", "gentle", "logit"]), st.integers(2, 4), st.integers(1, 2))
def test_variants_match_the_reference(rng, algorithm, n_classes, depth):
    X, options = _table_with_gaps(rng), {"n_estimators": 4, "learning_rate": rng.uniform(0.2, 1)}
    y = noisy_labels(rng, X, n_classes)
    model = AdaBoostClassifier(DecisionTree(depth), algorithm=algorithm, **options).fit(X, y)
    expected = reference.boost_variant(X, y, algorithm, max_depth=depth, **options)
    np.testing.assert_allclose(model.decision_function(X), expected(X), atol=1e-9)


@given(rngs, st.sampled_from(["linear", "square", "exponential"]))
@pytest.mark.slow
def test_r2_matches_the_reference(rng, loss):
    X, options = _table_with_gaps(rng), {"n_estimators": 5, "loss": loss}
    y = np.nansum(X**2, axis=1)
    expected = reference.boost_regression(X, y, seed=3, **options)
    model = AdaBoostRegressor(random_state=3, **options).fit(X, y)
    np.testing.assert_allclose(model.predict(X), expected(X))


@pytest.mark.parametrize("rates", [(0.02, 0.10), (0.001, 0.5), (0.9, 0.995)])
def test_logit_settles_at_the_class_rates(rates):
    X = np.repeat([[0.0], [1.0]], 10_000, axis=0)
    y = np.concatenate([np.arange(10_000) < 10_000 * rate for rate in rates])
    model = AdaBoostClassifier(algorithm="logit", n_estimators=1000).fit(X, y)
    log_odds = np.log(np.divide(rates, np.subtract(1, rates)))
    np.testing.assert_allclose(model.decision_function([[0], [1]]), log_odds / 2, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba([[0], [1]])[:, 1], rates, atol=1e-3)


@pytest.mark.slow
def test_logit_ranks_a_rare_class_as_well_as_gradient_boosting():
    logit = AdaBoostClassifier(algorithm="logit", n_estimators=100)
    peer = HistGradientBoostingClassifier(max_depth=1, learning_rate=0.3, early_stopping=False)
    leads = []
    for seed in range(4):
        X, y = make_classification(
            40_000, 10, n_informative=6, weights=[0.98], flip_y=0, random_state=seed
        )
        ours, theirs = (
            roc_auc_score(y[1::2], model.fit(X[::2], y[::2]).decision_function(X[1::2]))
            for model in (logit, peer)
        )
        leads.append(ours - theirs)
    assert np.mean(leads) > -0.005


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("learner", [None, Perceptron(max_iter=5), GaussianNB()], ids=repr)
def test_a_users_weights_can_restate_samme(learner, n_classes):
    X, y = noisy_classes(n_classes)
    ours, theirs = (
        AdaBoostClassifier(learner, n_estimators=6, algorithm=each, random_state=0).fit(X, y)
        for each in ("SAMME", SlowSAMME())
    )
    np.testing.assert_allclose(theirs.decision_function(X), ours.decision_function(X), atol=1e-9)


def test_a_users_votes_can_restate_gentle(moons):
    ours, theirs = (
        AdaBoostClassifier(algorithm=each).fit(*moons) for each in ("gentle", MeanVotes())
    )
    np.testing.assert_allclose(theirs.predict_proba(moons[0]), ours.predict_proba(moons[0]))


def test_madaboost_follows_its_paper_and_gets_everything_else(moons, tmp_path):
    (X, y), signs, f = moons, 2 * moons[1] - 1, np.zeros(400)
    model = AdaBoostClassifier(algorithm=MadaBoost(), n_estimators=10, warm_start=True).fit(X, y)
    model.set_params(n_estimators=20).fit(X, y)
    for stage, after in zip(
        model.staged_decision_function(X), model.staged_sample_weights(X, y), strict=True
    ):
        stump = reference.best_stump(X, signs, np.minimum(1, np.exp(-signs * f)), criterion="gini")
        answers = np.where(X[:, stump.feature] <= stump.threshold, stump.left, stump.right)
        f += np.log((1 - stump.error) / stump.error) / 2 * answers
        weights = np.minimum(1, np.exp(-signs * f))
        np.testing.assert_allclose([stage, after], [f, weights / weights.sum()], atol=1e-9)
    assert model.error_bounds_ is None
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X)
    )
    np.testing.assert_array_equal(
        predict_grid(model, X[:9, 0], X[:9, 1]).diagonal(), model.predict(X[:9])
    )
    stopped = clone(model).set_params(n_estimators=500, n_iter_no_change=5, random_state=0)
    assert stopped.fit(X, y).stop_reason_ == "early_stopping"
    with pytest.raises(ValueError, match=r"MadaBoost.*pickle"):
        save(model, tmp_path / "model")


@pytest.mark.parametrize(
    ("hook", "answer"),
    [
        ("weights", np.ones(3)),
        ("weights", -np.ones(400)),
        ("alpha", np.nan),
        ("leaf_votes", np.ones((2, 5))),
    ],
)
def test_a_bad_answer_of_a_users_variant_is_named(moons, hook, answer):
    variant = type("Broken", (Variant,), {hook: lambda *_: answer})()
    with pytest.raises(ValueError, match=f"Broken.{hook}"):
        AdaBoostClassifier(algorithm=variant).fit(*moons)
