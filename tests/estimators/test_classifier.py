"""Discrete AdaBoost against the textbook, the reference and scikit-learn."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.datasets import load_iris, make_circles, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.tree import DecisionTreeClassifier

from fastboost import (
    AdaBoostClassifier,
    DecisionStump,
    DecisionTree,
    Perceptron,
    SmoothSVC,
    Variant,
    datasets,
    reference,
)

from ..strategies import awkward_table, noisy_labels

SPIRALS = {"n_estimators": 200, "resample": True, "max_error": 0.49}
LINEAR_SVM = SmoothSVC(kernel="linear", C=0.1, solver="bfgs")


def test_li_hang_example():
    X, y = datasets.make_ten_points()
    model = AdaBoostClassifier(DecisionStump("error"), target_error=0).fit(X, y)
    assert model.stop_reason_ == "target_error"
    assert [stump.threshold_ for stump in model.estimators_] == [2.5, 8.5, 5.5]
    np.testing.assert_allclose(model.estimator_errors_, [3 / 10, 3 / 14, 2 / 11])
    np.testing.assert_allclose(model.estimator_weights_, [0.423649, 0.649641, 0.752039], atol=1e-6)
    assert [(labels != y).sum() for labels in model.staged_predict(X)] == [3, 3, 0]
    expected = [
        [1 / 14, 1 / 14, 1 / 6, 1 / 14],
        [1 / 22, 1 / 6, 7 / 66, 1 / 22],
        [1 / 8, 11 / 108, 7 / 108, 1 / 8],
    ]
    np.testing.assert_allclose(
        list(model.staged_sample_weights(X, y)), np.repeat(expected, [3, 3, 3, 1], axis=1)
    )


@pytest.mark.parametrize(
    "learner", [DecisionStump(), DecisionTree(2), Perceptron(), SmoothSVC(C=0.01)]
)
@pytest.mark.parametrize("resample", [True, "auto"])
def test_training_error_obeys_the_bound(moons, learner, resample):
    X, y = moons
    model = AdaBoostClassifier(learner, n_estimators=15, resample=resample, random_state=0).fit(
        X, y
    )
    errors, bounds = model.estimator_errors_, np.cumprod(model.normalizers_)
    np.testing.assert_allclose(model.normalizers_, 2 * np.sqrt(errors * (1 - errors)))
    losses = [np.exp(-(2 * y - 1) * f).mean() for f in model.staged_decision_function(X)]
    np.testing.assert_allclose(losses, bounds)
    assert (1 - np.fromiter(model.staged_score(X, y), float) <= bounds).all()


@pytest.mark.parametrize("criterion", ["gini", "error"])
@pytest.mark.parametrize(
    ("n_classes", "depth", "resample"), [(2, 1, False), (2, 3, True), (4, 1, True), (5, 4, False)]
)
def test_whole_fit_matches_the_reference(rng, criterion, n_classes, depth, resample):
    X = awkward_table(rng, 700, 6, missing=True)
    y, options = (
        noisy_labels(rng, X, n_classes),
        {"n_estimators": 30, "learning_rate": 0.8, "resample": resample},
    )
    model = AdaBoostClassifier(
        DecisionTree(depth, criterion=criterion), random_state=0, **options
    ).fit(X, y)
    expected = reference.boost_trees(X, y, max_depth=depth, criterion=criterion, **options)
    np.testing.assert_allclose(
        [model.estimator_weights_, model.estimator_errors_, model.normalizers_], expected[2:], 1e-9
    )
    np.testing.assert_array_equal(model.predict(X), expected.predict(X))


@pytest.mark.parametrize("rate", [1.0, 1.9])
def test_no_drift_after_thousands_of_rounds(rng, rate):
    X = rng.standard_normal((300, 4))
    y = (X**2).sum(axis=1) > 3.4
    model = AdaBoostClassifier(n_estimators=3000, learning_rate=rate).fit(X, y)
    assert len(model.estimators_) == 3000
    rounds = zip(
        model.staged_sample_weights(X, y),
        model.estimators_[1:],
        model.estimator_errors_[1:],
        strict=False,
    )
    for weights, stump, error in list(rounds)[::7]:
        expected = reference.best_stump(X, y, weights, criterion="gini")
        assert (stump.feature_, stump.threshold_) == expected[:2]
        assert error == pytest.approx(expected.error, rel=1e-9)


@pytest.mark.parametrize(("n_classes", "depth"), [(2, 1), (4, 1), (3, 2)])
def test_matches_scikit_learn(n_classes, depth):
    X, y = make_classification(3000, 8, n_informative=6, n_classes=n_classes, random_state=0)
    X, learner = np.round(X * 4096) / 4096, DecisionTreeClassifier(max_depth=depth)
    ours = AdaBoostClassifier(learner, n_estimators=40).fit(X, y)
    theirs = ensemble.AdaBoostClassifier(learner, n_estimators=40).fit(X, y)
    np.testing.assert_allclose(ours.estimator_errors_, theirs.estimator_errors_, atol=1e-9)
    np.testing.assert_allclose(2 * ours.estimator_weights_, theirs.estimator_weights_, atol=1e-8)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-8)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.slow
def test_spirals_over_many_seeds():
    X, y = datasets.make_spirals()
    models = [
        AdaBoostClassifier(LINEAR_SVM, random_state=seed, **SPIRALS).fit(X, y) for seed in range(30)
    ]
    errors = [1 - model.score(X, y) for model in models]
    assert 0.13 <= np.median(errors) <= 0.18
    assert max(errors) < 0.27
    assert models[0].set_params(n_estimators=1500).fit(X, y).score(X, y) == 1


def test_spirals_match_the_reference():
    X, y = datasets.make_spirals()
    options = SPIRALS | {"n_estimators": 40}
    model = AdaBoostClassifier(LINEAR_SVM, random_state=3, **options).fit(X, y)
    expected = reference.boost_linear_svms(X, y, C=0.1, solver="bfgs", seed=3, **options)
    np.testing.assert_allclose(model.estimator_errors_, expected.errors)


def test_perceptrons_learn_circles():
    X, y = make_circles(400, noise=0.1, factor=0.5, random_state=0)
    model = AdaBoostClassifier(Perceptron(), n_estimators=100, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.95


def test_perceptrons_redraw_and_go_on(moons):
    assert len(AdaBoostClassifier(Perceptron(), random_state=0).fit(*moons).estimators_) == 50


@pytest.mark.parametrize("x", [np.arange(4) * 1e-8, 1.7e9 + np.arange(4)])
def test_close_values_are_told_apart(x):
    assert AdaBoostClassifier().fit(x[:, None], [0, 0, 1, 1]).predict(x[:, None]).tolist() == [
        0,
        0,
        1,
        1,
    ]


def test_the_threshold_itself_goes_left():
    model = AdaBoostClassifier().fit([[0.1], [0.2]], [0, 1])
    assert model.predict([[model.estimators_[0].threshold_]]) == 0


def test_the_first_of_identical_columns_is_used(moons):
    model = AdaBoostClassifier().fit(moons[0][:, [0, 0]], moons[1])
    assert model.feature_importances_.tolist() == [1, 0]


@pytest.mark.parametrize("rate", [3, 10, 30, 1e6])
def test_divergence_warns_and_stays_finite(rate):
    X, y = load_iris(return_X_y=True)
    with pytest.warns(ConvergenceWarning, match="diverged"):
        model = AdaBoostClassifier(learning_rate=rate).fit(X, y)
    assert model.stop_reason_ == "diverged"
    for array in (model.estimator_weights_, model.normalizers_, model.predict_log_proba(X)):
        assert np.isfinite(array).all()


@pytest.mark.parametrize("learner", [None, Perceptron(), SmoothSVC()])
def test_a_row_of_weight_zero_is_left_out(moons, learner):
    (X, y), kept = moons, np.arange(400) % 3 > 0
    model = AdaBoostClassifier(learner, n_estimators=8, resample=True, random_state=0)
    weighted = model.fit(X, np.where(kept, y, 7), kept).predict_proba(X)
    np.testing.assert_array_equal(weighted[:, :2], model.fit(X[kept], y[kept]).predict_proba(X))
    assert not weighted[:, 2].any()


@pytest.mark.parametrize("weights", [[1, -1], [1, np.nan], [0, 0], [1], [1e308, 1e308]])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        AdaBoostClassifier().fit([[0], [1]], [0, 1], weights)


@pytest.mark.parametrize("algorithm", ["SAMME", "SAMME.R", "gentle", "logit"])
def test_xor_gives_the_prior(algorithm):
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    with pytest.warns(ConvergenceWarning, match="prior"):
        model = AdaBoostClassifier(algorithm=algorithm).fit(X, [0, 1, 1, 0])
    assert (model.stop_reason_, model.estimators_) == ("max_error", [])
    np.testing.assert_allclose(model.predict_proba(X), 0.5)


def test_the_prior_holds_the_class_shares():
    with pytest.warns(ConvergenceWarning, match="prior"):
        model = AdaBoostClassifier(max_error=0.1).fit(np.zeros((6, 1)), list("abbbcc"))
    np.testing.assert_allclose(model.predict_proba([[0]]), [[1 / 6, 3 / 6, 2 / 6]])
    assert model.predict([[0]]) == "b"


def test_a_perfect_first_learner_ends_boosting():
    model = AdaBoostClassifier(n_estimators=4).fit([[0], [1]], [0, 1])
    assert model.stop_reason_ == "perfect"
    assert len(model.estimators_) == len(model.estimator_weights_) == len(model.normalizers_) == 1


def test_a_later_perfect_learner_decides_every_vote():
    X, y = load_iris(return_X_y=True)
    model = AdaBoostClassifier(DecisionTree(4)).fit(X, y)
    assert model.stop_reason_ == "perfect"
    assert model.estimator_weights_[-1] > model.estimator_weights_[:-1].sum() > 0
    assert model.score(X, y) == 1


def test_one_class_is_predicted():
    model = AdaBoostClassifier().fit([[0], [1]], ["a", "a"])
    assert (model.predict([[5]]).tolist(), model.predict_proba([[5]]).tolist()) == (["a"], [[1]])


@pytest.mark.parametrize(
    "setting",
    [
        {"n_estimators": 0},
        {"learning_rate": 0},
        {"algorithm": "M1"},
        {"resample": "yes"},
        {"max_error": -1},
        {"max_redraws": -1},
        {"target_error": "low"},
        {"n_iter_no_change": 0},
        {"validation_fraction": 1.5, "n_iter_no_change": 2},
        {"estimator": "stump"},
        {"class_weight": "even"},
    ],
    ids=str,
)
def test_bad_settings_are_named(moons, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        AdaBoostClassifier(**setting).fit(*moons)


@pytest.mark.filterwarnings("ignore:boosting diverged")
class EqualVotes(Variant):
    """Equal up to rounding, and larger in the second round."""

    def alpha(self, error, n_classes):
        return 1 + 1e-14 * error


def test_votes_that_cancel_go_to_the_first_class(moons):
    X, y = moons
    model = AdaBoostClassifier(algorithm=EqualVotes(), n_estimators=2).fit(X, y)
    is_tied = model.decision_function(X) ** 2 < 1e-20
    assert 0 < is_tied.sum() < len(X)
    assert not model.predict(X)[is_tied].any()
    np.testing.assert_array_equal(model.predict(X), model.predict_proba(X).argmax(axis=1))


@pytest.mark.filterwarnings("ignore:the first weak learner did no better")
@pytest.mark.parametrize("sizes", [(7, 11), (7, 11, 13), (3, 10, 29, 41)])
def test_a_prior_of_equal_shares_predicts_the_first_class(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    model = AdaBoostClassifier(class_weight="balanced").fit(np.zeros((len(y), 1)), y)
    assert (len(model), model.predict([[0.0]])[0]) == (0, 0)
