import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import pyplot
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.naive_bayes import GaussianNB

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    Perceptron,
    RegressionTree,
    reference,
)
from fastboost.reference.trees import Node, Split

from ..strategies import noisy_classes

ALGORITHMS = ["SAMME", "SAMME.R", "gentle", "logit"]


def _totals(parts):
    return parts.base_values + parts.values.sum(axis=1)


def _as_reference(tree, categories, node=0):
    """From the public arrays."""
    if tree.children_left[node] < 0:
        return Node(tree.value[node, 0])
    names = tree.left_categories.get(node)
    codes = None if names is None else tuple(map(categories.index, names))
    split = Split(tree.feature[node], tree.threshold[node], tree.missing_go_to_left[node], codes)
    children = tree.children_left[node], tree.children_right[node]
    return Node(None, split, *(_as_reference(tree, categories, child) for child in children))


@pytest.fixture
def mixed(rng):
    """A frame with gaps and a text column, the same as numbers, and labels."""
    codes, y = noisy_classes(3)
    codes = codes[:, :4].copy()
    codes[:, 2] = (y + rng.integers(3, size=len(y))) % 5
    codes[rng.random(codes.shape) < 0.1] = np.nan
    frame = pd.DataFrame(codes, columns=["u", "v", "kind", "w"])
    return frame.assign(kind=frame["kind"].map(dict(enumerate("abcde")))), codes, y


@pytest.mark.parametrize("model", [DecisionStump(), DecisionTree(6), RegressionTree(6)], ids=repr)
def test_a_tree_matches_brute_force(mixed, model):
    frame, codes, y = mixed
    parts = model.fit(frame, y).explain(frame[:50], frame[100:160])
    tree = _as_reference(model.tree_, list("abcde"))
    values, base = reference.shap_values(tree, codes[:50], codes[100:160])
    np.testing.assert_allclose(parts.values, values.reshape(parts.values.shape), atol=1e-13)
    np.testing.assert_allclose(parts.base_values[7], base)
    answer = getattr(model, "predict_proba", model.predict)
    np.testing.assert_allclose(_totals(parts), answer(frame[:50]), atol=1e-13)


def test_samme_matches_brute_force_over_its_members(mixed):
    frame, codes, y = mixed
    model = AdaBoostClassifier(DecisionTree(3), n_estimators=6).fit(frame, y)

    def vote(node):
        if node.split is None:
            return Node(np.eye(3)[node.value.argmax()] - 1 / 3)
        return Node(None, node.split, vote(node.left), vote(node.right))

    each = [vote(_as_reference(member.tree_, list("abcde"))) for member in model]
    expected = sum(
        alpha * reference.shap_values(tree, codes[:30], codes)[0]
        for alpha, tree in zip(model.estimator_weights_, each, strict=True)
    )
    np.testing.assert_allclose(model.explain(frame[:30], frame).values, expected, atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_values_add_up_to_the_decision_function(mixed, algorithm, n_classes):
    X, _, y = mixed
    model = AdaBoostClassifier(DecisionTree(4), n_estimators=9, algorithm=algorithm)
    parts = model.fit(X, y % n_classes).explain(X, X[:70])
    np.testing.assert_allclose(_totals(parts), model.decision_function(X), atol=1e-11)
    np.testing.assert_allclose(parts.base_values[0], model.decision_function(X[:70]).mean(axis=0))
    assert parts.output_names == (["0", "1", "2"] if n_classes == 3 else None)


@pytest.mark.parametrize("algorithm", ["least_squares", "quantile"])
def test_a_regressors_values_add_up_to_its_prediction(mixed, algorithm):
    X, _, y = mixed
    model = AdaBoostRegressor(RegressionTree(None, max_leaf_nodes=12), algorithm=algorithm)
    parts = model.fit(X, 10.0 + y).explain(X, X[:70])
    np.testing.assert_allclose(_totals(parts), model.predict(X))
    np.testing.assert_allclose(parts.base_values, model.predict(X[:70]).mean())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_stumps_give_their_centred_contributions(algorithm):
    X, y = noisy_classes(3)
    model = AdaBoostClassifier(algorithm=algorithm).fit(X, y)
    expected = model.contributions(X) - model.contributions(X[:99]).mean(axis=0)
    np.testing.assert_allclose(model.explain(X, X[:99]).values, expected, atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3, 4])
def test_a_class_without_weight_keeps_its_column(n_classes):
    X, y = noisy_classes(n_classes)
    for model, method in (
        (AdaBoostClassifier(DecisionTree(2), n_estimators=5), "decision_function"),
        (DecisionTree(), "predict_proba"),
    ):
        parts = model.fit(X, y, y != 1).explain(X, X)
        np.testing.assert_allclose(_totals(parts), getattr(model, method)(X), atol=1e-12)


def test_a_model_without_rounds_or_splits_has_only_a_base():
    X, y = np.zeros((4, 2)), [0, 1, 0, 1]
    with pytest.warns(ConvergenceWarning):
        ensemble = AdaBoostClassifier().fit(X, y)
    for model, base in ((ensemble, 0.0), (RegressionTree().fit(X, y), 0.5)):
        parts = model.explain(X, X)
        assert parts.values.tolist() == [[0, 0]] * 4
        assert parts.base_values.tolist() == [base] * 4


@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.coo_matrix, np.asfortranarray, list])
def test_any_container_gives_the_same_values(convert):
    X, y = noisy_classes(2)
    X = X.round().clip(0).astype(np.int64)
    model = AdaBoostClassifier(DecisionTree(3), n_estimators=9).fit(X, y)
    parts = pickle.loads(pickle.dumps(model)).explain(convert(X), convert(X))
    np.testing.assert_array_equal(parts.values, model.explain(X * 1.0, X * 1.0).values)
    np.testing.assert_array_equal(parts.data, X)
    assert parts.feature_names[:2] == ["x[0]", "x[1]"]


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_data_holds_the_tables_own_categories(convert):
    X = convert({"size": [1, 2, 3], "colour": ["red", "blue", "red"]})
    new = convert({"size": [7, 8], "colour": ["mauve", "red"]})
    parts = DecisionStump().fit(X, [0, 1, 0]).explain(new, X)
    assert parts.data.tolist() == [[7, "mauve"], [8, "red"]]
    assert parts.feature_names == ["size", "colour"]


def test_what_cannot_be_explained_is_refused(moons):
    X, y = moons
    with pytest.raises(NotFittedError):
        DecisionTree().explain(X, X)
    with pytest.raises(ValueError, match="not additive"):
        AdaBoostRegressor(n_estimators=2).fit(X, X[:, 0]).explain(X, X)
    for learner in (Perceptron(), GaussianNB()):
        with pytest.raises(ValueError, match="stumps or trees"):
            AdaBoostClassifier(learner, n_estimators=1).fit(X, y).explain(X, X)
    model = DecisionTree().fit(X, y)
    for background in (X[:0], X[:, :1], X[0], None, [[0, np.inf]]):
        with pytest.raises(ValueError, match="background"):
            model.explain(X, background)
    for rows in ([[0, np.inf]], sparse.csr_array([[0, -np.inf]])):
        with pytest.raises(ValueError, match="infinity in column 1"):
            model.explain(rows, X)


def test_the_shap_package_agrees(mixed):
    shap, (_, X, y) = pytest.importorskip("shap"), mixed
    model = DecisionTree(7).fit(X, y)
    tree = model.tree_
    description = {
        "children_left": tree.children_left,
        "children_right": tree.children_right,
        "children_default": np.where(
            tree.missing_go_to_left, tree.children_left, tree.children_right
        ),
        "features": tree.feature,
        "thresholds": tree.threshold.copy(),
        "values": tree.value[:, 0],
        "node_sample_weight": tree.weighted_n_node_samples.copy(),
    }
    theirs, ours = shap.TreeExplainer({"trees": [description]})(X), model.explain(X, X)
    np.testing.assert_allclose(ours.values, theirs.values, atol=1e-12)
    np.testing.assert_allclose(ours.base_values, theirs.base_values)


@pytest.mark.filterwarnings("ignore:::shap")
def test_the_shap_packages_plots_take_the_fields(mixed):
    shap, (X, _, y) = pytest.importorskip("shap"), mixed
    model = AdaBoostClassifier(DecisionTree(2), n_estimators=5).fit(X, y)
    parts = shap.Explanation(**vars(model.explain(X[:30], X)))[..., 1]
    for draw, shown in (
        (shap.plots.waterfall, parts[0]),
        (shap.plots.beeswarm, parts),
        (shap.plots.bar, parts),
    ):
        labels = draw(shown, show=False).get_yticklabels()
        assert any("kind" in label.get_text() for label in labels)
        pyplot.close("all")
