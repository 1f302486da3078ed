"""Boosting scikit-learn's own estimators."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from fastboost import AdaBoostClassifier, AdaBoostRegressor, DecisionTree
from fastboost.ops.probabilities import fit_temperature

from ..strategies import noisy_labels


def test_round_one_equals_the_lone_svc(moons):
    X, y = moons[0][:301], moons[1][:301]
    first = AdaBoostClassifier(SVC(), n_estimators=2).fit(X, y).estimators_[0]
    np.testing.assert_allclose(
        first.decision_function(X), SVC().fit(X, y).decision_function(X), atol=1e-9
    )


def test_a_learner_without_weights_gets_draws(moons):
    model = AdaBoostClassifier(KNeighborsClassifier(), n_estimators=5, random_state=0).fit(*moons)
    assert len(model.estimators_) == 5
    assert model.score(*moons) > 0.95
    with pytest.raises(ValueError, match="resample=False"):
        model.set_params(resample=False).fit(*moons)


def test_a_draw_of_one_class_is_drawn_again():
    X, y = np.arange(6.0)[:, None], [0, 0, 0, 0, 0, 1]
    for seed in range(10):
        model = AdaBoostClassifier(LogisticRegression(alpha=1e-3), resample=True, random_state=seed)
        assert model.fit(X, y).score(X, y) == 1


def test_a_plain_tree_runs_on_our_kernels(moons):
    learner = DecisionTreeClassifier(max_depth=3, min_samples_leaf=5, random_state=1)
    first = AdaBoostClassifier(learner).fit(*moons).estimators_[0]
    assert (type(first), first.max_depth, first.min_samples_leaf) == (DecisionTree, 3, 5)


@pytest.mark.parametrize(
    ("setting", "is_compiled"),
    [
        ({"criterion": "entropy"}, True),
        ({"max_features": 1}, True),
        ({"max_leaf_nodes": 3}, True),
        ({"min_samples_split": 50}, True),
        ({"min_samples_leaf": 0.1}, True),
        ({"min_impurity_decrease": 0.01}, True),
        ({"class_weight": {0: 2, 1: 1}}, True),
        ({"monotonic_cst": np.array([1, 0])}, True),
        ({"splitter": "random"}, False),
        ({"ccp_alpha": 0.01}, False),
    ],
    ids=str,
)
def test_no_setting_of_a_tree_is_ignored(moons, setting, is_compiled):
    model = AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=2, **setting), n_estimators=2, random_state=0
    )
    first = model.fit(*moons).estimators_[0]
    assert model.compiled_ == is_compiled
    assert type(first) is (DecisionTree if is_compiled else DecisionTreeClassifier)
    np.testing.assert_equal({name: getattr(first, name) for name in setting}, setting)
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_real_adaboost_takes_any_probabilities(moons):
    X, y = moons
    model = AdaBoostClassifier(GaussianNB(), n_estimators=4, algorithm="SAMME.R").fit(X, y)
    logs = sum(np.log(learner.predict_proba(X) + 0.5 / 400) for learner in model.estimators_)
    np.testing.assert_allclose(model.decision_function(X), (logs[:, 1] - logs[:, 0]) / 2)
    with pytest.raises(ValueError, match="predict_proba"):
        model.set_params(estimator=LinearSVC()).fit(X, y)


def test_a_pipeline_sees_the_frame_and_the_labels(moons):
    X = pd.DataFrame(
        {"side": np.where(moons[0][:, 0] > 0.5, "right", "left"), "height": moons[0][:, 1]}
    )
    y = np.array(["upper", "lower"])[moons[1]]
    encode = make_column_transformer((OneHotEncoder(), ["side"]), remainder="passthrough")
    model = AdaBoostClassifier(
        make_pipeline(encode, LogisticRegression()), n_estimators=3, random_state=0
    )
    assert model.fit(X, y).score(X, y) > 0.8
    assert set(model.estimators_[0].predict(X)) == {"upper", "lower"}


def test_a_row_drawn_twice_counts_twice_in_a_leaf(moons):
    class Unrecognised(DecisionTreeClassifier):
        pass

    ours, theirs = (
        AdaBoostClassifier(
            cls(max_depth=1, min_samples_leaf=150), n_estimators=3, resample=True, random_state=0
        ).fit(*moons)
        for cls in (DecisionTreeClassifier, Unrecognised)
    )
    np.testing.assert_allclose(ours.estimator_errors_, theirs.estimator_errors_)


@pytest.mark.parametrize("algorithm", ["SAMME", "SAMME.R"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_temperature_fits_the_scores_that_predict_gives(rng, algorithm, n_classes):
    X = rng.standard_normal((200, 3))
    y = noisy_labels(rng, X, n_classes)
    model = AdaBoostClassifier(
        GaussianNB(), algorithm=algorithm, warm_start=True, random_state=0, calibrate=False
    )
    for n_estimators in (3, 6):
        scores = model.set_params(n_estimators=n_estimators).fit(X, y).decision_function(X)
        expected = fit_temperature(scores.reshape(200, -1), y, np.full(200, 1 / 200), 200)
        assert model.temperature_ == pytest.approx(expected)


class NearestMean:
    """No tags, no parameters, any shape of X, and a `fit` that returns nothing."""

    def fit(self, X, y):
        self.labels = np.unique(y)
        self.means = np.array([X[y == label].mean(axis=0).ravel() for label in self.labels])

    def predict(self, X):
        distances = ((X.reshape(len(X), 1, -1) - self.means) ** 2).sum(axis=2)
        return self.labels[distances.argmin(axis=1)]


@pytest.mark.parametrize("ensemble", [AdaBoostClassifier, AdaBoostRegressor])
def test_anything_with_fit_and_predict_is_boosted_on_any_shape(moons, ensemble):
    (X, y), model = moons, ensemble(NearestMean(), n_estimators=5, random_state=0)
    flat = model.fit(X, y).predict(X)
    assert np.mean(flat == y) > 0.75
    np.testing.assert_array_equal(model.fit(X[:, :, None], y).predict(X[:, :, None]), flat)


def test_a_warm_start_goes_on_in_scikit_learns_tree_if_it_began_there(moons):
    tree = DecisionTreeClassifier(max_depth=2, criterion="entropy", ccp_alpha=1e-9)
    model = AdaBoostClassifier(tree, n_estimators=2, warm_start=True, random_state=0).fit(*moons)
    model.set_params(estimator__ccp_alpha=0.0, n_estimators=4).fit(*moons)
    assert [type(member) for member in model] == [DecisionTreeClassifier] * 4
