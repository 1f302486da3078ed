import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fastboost import AdaBoostClassifier, DecisionStump, DecisionTree, RegressionTree

from ..strategies import noisy_classes


def _in_level_order(tree):
    order = [0]
    for node in order:
        if tree.children_left[node] >= 0:
            order += tree.children_left[node], tree.children_right[node]
    return order


@pytest.mark.parametrize("criterion", ["gini", "entropy", "log_loss"])
def test_a_classifiers_arrays_are_scikit_learns(rng, criterion):
    X, y = noisy_classes(3)
    weights, options = rng.random(len(y)), {"criterion": criterion, "min_samples_leaf": 25}
    model = DecisionTree(4, **options).fit(X, y, weights)
    peer = DecisionTreeClassifier(max_depth=4, random_state=0, **options).fit(X, y, weights)
    ours, theirs, order = model.tree_, peer.tree_, _in_level_order(peer.tree_)
    assert _in_level_order(ours) == list(range(theirs.node_count))
    for name in ("feature", "threshold", "value", "impurity"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name)[order], atol=1e-6)
    shares = theirs.weighted_n_node_samples[order] / weights.sum()
    np.testing.assert_allclose(ours.weighted_n_node_samples, shares)
    for name in ("node_count", "n_leaves", "max_depth", "n_features", "n_outputs", "n_classes"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert (model.get_depth(), model.get_n_leaves()) == (peer.get_depth(), peer.get_n_leaves())


def test_a_regressor_has_values_only_in_its_leaves():
    X, _ = noisy_classes(2)
    y = X[:, 0] * X[:, 1]
    ours = RegressionTree(3, min_samples_leaf=25).fit(X, y).tree_
    theirs = DecisionTreeRegressor(max_depth=3, min_samples_leaf=25, random_state=0).fit(X, y).tree_
    is_leaf = ours.children_left == -1
    np.testing.assert_allclose(ours.value[is_leaf], theirs.value[_in_level_order(theirs)][is_leaf])
    assert np.isnan(ours.value[~is_leaf]).all()


def test_a_split_by_category_names_its_left_side():
    X = pd.DataFrame({"colour": ["red", "blue", None, "green", "blue"]})
    model = DecisionStump().fit(X, list("ynyyn"))
    tree, goes_left = model.tree_, model.apply(X) == 1
    assert set(tree.left_categories[0]) == set(X["colour"][goes_left].dropna())
    assert set(tree.right_categories[0]) == set(X["colour"][~goes_left].dropna())
    assert tree.missing_go_to_left.tolist() == [goes_left[2], 0, 0]
    assert np.isnan(tree.threshold[0])


@pytest.mark.parametrize("algorithm", ["SAMME", "SAMME.R", "gentle", "logit"])
def test_members_have_the_values_that_they_predict(algorithm):
    X, y = noisy_classes(3)
    model = AdaBoostClassifier(DecisionTree(3), n_estimators=4, algorithm=algorithm).fit(X, y)
    member = np.ravel(model[3])[-1]
    answers = getattr(member, "predict_proba", member.predict)(X).reshape(len(X), -1)
    np.testing.assert_allclose(member.tree_.value[member.apply(X), 0], answers)


def test_the_arrays_follow_the_fit_and_cannot_be_edited():
    model = DecisionTree()
    assert not hasattr(model, "tree_")
    assert (model.fit([[0], [1]], [1, 1]).get_depth(), model.get_n_leaves()) == (0, 1)
    model.fit([[0], [1], [2]], [0, 1, 2], [1, 0, 3])
    assert model.tree_.value[:, 0].tolist() == [[0.25, 0, 0.75], [1, 0, 0], [0, 0, 1]]
    with pytest.raises(ValueError, match="read-only"):
        model.tree_.threshold[0] = 9
