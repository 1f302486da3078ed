import numpy as np
import pytest
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from fastboost import AdaBoostClassifier, DecisionTree, Perceptron, SmoothSVC, reference

from ..strategies import noisy_classes


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "options",
    [
        {"subsample": 0.4},
        {"subsample": 0.4, "resample": True},
        {"resample": "balanced"},
        {"subsample": 0.5, "resample": "balanced"},
    ],
    ids=str,
)
def test_draws_match_the_reference(n_classes, options):
    X, y = noisy_classes(n_classes)
    ours = AdaBoostClassifier(DecisionTree(2), n_estimators=12, random_state=3, **options).fit(X, y)
    theirs = reference.boost_trees(X, y, max_depth=2, n_estimators=12, seed=3, **options)
    np.testing.assert_allclose(ours.estimator_errors_, theirs.errors)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("algorithm", ["SAMME.R", "gentle", "logit"])
def test_regularised_leaves_match_the_reference(algorithm, n_classes):
    (X, y), shared = noisy_classes(n_classes), {"n_estimators": 6, "l2_regularization": 15}
    model = AdaBoostClassifier(DecisionTree(2), algorithm=algorithm, **shared).fit(X, y)
    expected = reference.boost_variant(X, y, algorithm, max_depth=2, **shared)
    np.testing.assert_allclose(model.decision_function(X), expected(X), atol=1e-9)


def test_a_balanced_draw_has_equally_many_rows_of_each_class():
    X, y = make_classification(500, weights=[0.9], flip_y=0, class_sep=0.5, random_state=0)
    model = AdaBoostClassifier(GaussianNB(), n_estimators=3, resample="balanced", random_state=0)
    assert [each.class_count_.tolist() for each in model.fit(X, y)] == [[y.sum()] * 2] * 3


@pytest.mark.parametrize("options", [{"resample": "balanced"}, {"subsample": 0.5}], ids=str)
@pytest.mark.parametrize(
    ("learner", "algorithm"),
    [
        *((None, name) for name in ("SAMME", "SAMME.R", "gentle", "logit")),
        *((each, "SAMME") for each in (Perceptron(), SmoothSVC(kernel="linear"), GaussianNB())),
    ],
    ids=str,
)
def test_every_learner_and_variant_finds_a_rare_class(learner, algorithm, options):
    X, y = make_classification(6000, 5, weights=[0.95], flip_y=0, random_state=1)
    model = AdaBoostClassifier(learner, algorithm=algorithm, learning_rate=0.5, random_state=0)
    probabilities = model.set_params(**options).fit(X[::2], y[::2]).predict_proba(X[1::2])
    assert roc_auc_score(y[1::2], probabilities[:, 1]) > 0.88
    assert 0.025 < probabilities[:, 1].mean() < (0.075 if "subsample" in options else 0.25)


def test_a_tree_of_random_features_goes_on_while_it_beats_chance(rng):
    X = rng.standard_normal((5000, 4))
    y = X.sum(axis=1) + 2 * rng.standard_normal(5000) > 0
    model = AdaBoostClassifier(DecisionTree(1, max_features=2), n_estimators=150, random_state=0)
    assert len(model.fit(X, y)) == 150
    assert model.estimator_errors_.max() > 0.49


def test_a_trees_class_weights_end_samme_where_scikit_learn_does(rng):
    X = rng.standard_normal((1000, 4))
    y = X.sum(axis=1) + rng.standard_normal(1000) > 2
    tree = DecisionTreeClassifier(max_depth=2, class_weight="balanced")
    theirs = ensemble.AdaBoostClassifier(tree, n_estimators=30, random_state=0).fit(X, y)
    ours = AdaBoostClassifier(tree, n_estimators=30, random_state=0).fit(X, y)
    assert len(ours) == len(theirs) < 30
    np.testing.assert_allclose(ours.estimator_errors_, theirs.estimator_errors_[: len(theirs)])
    assert len(ours.set_params(algorithm="gentle").fit(X, y)) == 30


@pytest.mark.parametrize("algorithm", ["SAMME.R", "gentle"])
def test_the_round_after_a_redraw_is_fitted_to_its_own_weights(rng, algorithm):
    X = rng.standard_normal((1000, 4))
    y = X.sum(axis=1) + rng.standard_normal(1000) > 2
    tree = DecisionTree(2, class_weight="balanced")
    model = AdaBoostClassifier(tree, n_estimators=30, algorithm=algorithm, random_state=0)
    at_once = model.fit(X, y).estimator_errors_
    model.set_params(n_estimators=1).fit(X, y)
    for n_estimators in range(2, 31):  # a warm start carries nothing over
        model.set_params(n_estimators=n_estimators, warm_start=True).fit(X, y)
    np.testing.assert_allclose(at_once, model.estimator_errors_)


def test_a_trees_class_weights_do_not_shrink_the_leaves_of_a_draw():
    X, y = noisy_classes(2)
    tree = DecisionTree(5, min_samples_leaf=20, class_weight={1: 1.5})
    for member in AdaBoostClassifier(tree, n_estimators=5, resample=True, random_state=0).fit(X, y):
        assert np.unique_counts(member.apply(X)).counts.min() >= 20
