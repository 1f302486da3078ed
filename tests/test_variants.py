"""Each variant against a direct statement of it over scikit-learn's trees."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import make_classification, make_hastie_10_2
from sklearn.exceptions import ConvergenceWarning
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fastboost import AdaBoostClassifier, DecisionStump, DecisionTree, Perceptron, SmoothSVC

ROUNDS, RATE, DEPTH = 8, 0.5, 2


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
    F, n_classes = np.zeros(members.shape), members.shape[1]
    for _ in range(ROUNDS):
        p = softmax(F, axis=1)
        z = np.clip((members - p) / (p * (1 - p)), -4, 4)
        f = np.column_stack(
            [_least_squares(X, z[:, k], (p * (1 - p))[:, k]) for k in range(n_classes)]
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
    [(Perceptron(), "SAMME.R"), (SmoothSVC(), "gentle"), (DecisionStump("error"), "logit")],
)
def test_an_unsuitable_learner_is_refused(moons, learner, algorithm):
    with pytest.raises(ValueError, match="algorithm="):
        AdaBoostClassifier(learner, algorithm=algorithm).fit(*moons)


@pytest.mark.parametrize("algorithm", ["SAMME.R", "gentle"])
def test_divergence_warns(algorithm):
    X, y = make_classification(500, weights=[0.7], flip_y=0.3, random_state=0)
    with pytest.warns(ConvergenceWarning, match="diverged"):
        AdaBoostClassifier(algorithm=algorithm, learning_rate=10).fit(X, y)
