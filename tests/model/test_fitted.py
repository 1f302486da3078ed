"""A class whose rows all have weight 0 stays in `classes_`, and never wins."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.naive_bayes import GaussianNB

from fastboost import AdaBoostClassifier, DecisionTree, Perceptron, SmoothSVC, predict_grid

MODELS = [
    DecisionTree(),
    Perceptron(random_state=0),
    SmoothSVC(),
    AdaBoostClassifier(n_estimators=8),
    AdaBoostClassifier(n_estimators=8, algorithm="logit"),
    AdaBoostClassifier(GaussianNB(), n_estimators=3, random_state=0),
]


@pytest.mark.parametrize(("n_classes", "weightless"), [(3, 0), (3, 1), (4, 3)])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_weightless_class_keeps_its_column(model, n_classes, weightless):
    X, y = make_blobs(200, centers=n_classes, cluster_std=3, random_state=0)
    kept = y != weightless
    without = clone(model).fit(X[kept], y[kept])
    model = pickle.loads(pickle.dumps(clone(model).fit(X, y, kept)))
    labels = without.predict(X)
    assert model.classes_.tolist() == list(range(n_classes))
    np.testing.assert_array_equal(model.predict(X), labels)
    np.testing.assert_array_equal(predict_grid(model, X[:9, 0], X[:9, 1]).diagonal(), labels[:9])
    if hasattr(model, "predict_proba"):
        np.testing.assert_allclose(
            model.predict_proba(X), np.insert(without.predict_proba(X), weightless, 0, axis=1)
        )
    if hasattr(model, "decision_function"):
        decisions = model.decision_function(X)
        assert (decisions.argmin(axis=1) == weightless).all()
        np.testing.assert_array_equal(decisions.argmax(axis=1), labels)


@pytest.mark.parametrize("weights", [{0: 0}, {1: 0}, {0: 0, 1: 0}])
def test_explanations_and_margins_know_a_weightless_class(weights):
    X, y = make_blobs(200, centers=3, cluster_std=3, random_state=0)
    model = AdaBoostClassifier(class_weight=weights).fit(X, y)
    np.testing.assert_allclose(model.contributions(X).sum(axis=1), model.decision_function(X))
    assert (model.margins(X, y)[np.isin(y, list(weights))] == -1).all()


@pytest.mark.parametrize("weighted", [0, 1])
def test_one_of_two_classes_without_weight(moons, weighted):
    X, y = moons
    model = AdaBoostClassifier().fit(X, y, y == weighted)
    assert (model.predict_proba(X) == np.eye(2)[weighted]).all()
    assert ((model.decision_function(X) > 0) == weighted).all()
