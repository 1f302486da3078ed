"""scikit-learn's models are read, not asked, and every pixel is what they would say."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble, linear_model, svm, tree
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from fastboost import predict_grid

from ..ops.paths import force, never
from .checks import check_grid, points

FEW = {"n_estimators": 6, "random_state": 0}
TREES = [
    tree.DecisionTreeClassifier(),
    tree.DecisionTreeClassifier(max_leaf_nodes=9, ccp_alpha=0.01),
    tree.ExtraTreeRegressor(random_state=0),
    ensemble.RandomForestClassifier(**FEW),
    ensemble.ExtraTreesClassifier(min_samples_leaf=3, **FEW),
    ensemble.RandomForestRegressor(**FEW),
]
BOOSTERS = [
    ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=2), **FEW),
    ensemble.AdaBoostRegressor(**FEW),
    ensemble.GradientBoostingClassifier(**FEW),
    ensemble.GradientBoostingClassifier(init="zero", **FEW),
    ensemble.GradientBoostingRegressor(loss="huber", **FEW),
]
PLANES = [
    *(svm.SVC(kernel=kernel) for kernel in ("linear", "rbf", "poly")),
    svm.SVC(gamma="auto", decision_function_shape="ovo"),
    svm.NuSVC(gamma=2.0, break_ties=True),
    linear_model.LogisticRegression(),
    linear_model.RidgeClassifier(fit_intercept=False),
    linear_model.Perceptron(),
    svm.LinearSVC(),
    LinearDiscriminantAnalysis(),
]
AXIS = np.linspace(-3.01, 3, 50)


def _table(n_classes):
    shape = {"n_informative": 4, "n_redundant": 0, "random_state": 0}
    X, y = make_classification(200, 4, n_classes=n_classes, **shape)
    return X, 5 * y


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("model", TREES + BOOSTERS + PLANES, ids=repr)
def test_grid_equals_predict(asked, rng, model, n_classes):
    X, y = _table(n_classes)
    check_grid(clone(model).fit(X, y), 2 * rng.normal(size=70), AXIS[::-1], X[0], (3, 1))
    assert not asked


def test_other_losses(asked):
    X, y = _table(2)
    boosted = ensemble.GradientBoostingClassifier(loss="exponential", **FEW).fit(X[:150], y[:150])
    check_grid(boosted, AXIS, AXIS, X[0], (0, 1))
    check_grid(svm.SVR().fit(X, y), AXIS, AXIS, X[0], (0, 1), value_tolerance=1e-11)
    assert not asked


@pytest.mark.parametrize("model", [*TREES[:4], BOOSTERS[0], BOOSTERS[2]], ids=repr)
def test_pixels_are_rounded_to_float32(asked, model):
    X, y = _table(3)
    model = clone(model).fit(X[:, :2], y)
    table = np.ravel(np.array(getattr(model, "estimators_", [model]), object))[0].tree_
    cuts = table.threshold[table.feature >= 0]
    axis = np.outer(cuts[:20], 1 + np.arange(-4, 5) * 2e-8).ravel()
    check_grid(model, axis, axis, np.zeros(2), (0, 1))
    assert not asked


def test_missing_values_off_the_axes(asked, rng):
    X, y = _table(3)
    X[rng.random(X.shape) < 0.2] = np.nan
    model = ensemble.RandomForestClassifier(**FEW).fit(X, y)
    check_grid(model, AXIS, AXIS, np.array([0, 0, np.nan, 1]), (0, 1), tolerance=0)
    assert not asked


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("scale", [1e-4, 1e5])
def test_gamma_is_recovered_on_any_scale_and_with_names(asked, moons, kernel, scale):
    X, axis = pd.DataFrame(moons[0] * scale, columns=["u", "v"]), AXIS * scale
    model = svm.SVC(kernel=kernel, coef0=1).fit(X, moons[1])
    rows = pd.DataFrame(points(axis, axis, np.zeros(2), (0, 1)), columns=X.columns)
    grid = predict_grid(model, axis, axis, response="decision")
    np.testing.assert_allclose(grid.ravel(), model.decision_function(rows), 1e-10, 1e-10)
    assert list(model.feature_names_in_) == ["u", "v"]
    assert not asked


class _Contrary(tree.DecisionTreeClassifier):
    def predict(self, X):
        return 5 - super().predict(X)


@pytest.mark.parametrize(
    "model",
    [
        _Contrary(),
        svm.SVC(kernel="sigmoid"),
        svm.SVC(kernel="poly", degree=0),
        ensemble.AdaBoostClassifier(GaussianNB(), **FEW),
        ensemble.GradientBoostingClassifier(init=GaussianNB(), **FEW),
        ensemble.HistGradientBoostingClassifier(max_iter=3),
    ],
    ids=repr,
)
def test_unusual_models_are_asked(asked, model):
    X, y = _table(2)
    check_grid(clone(model).fit(X, y), AXIS, AXIS, X[0], (0, 1))
    assert asked


def test_sparse_fits_categories_and_many_outputs():
    X, y = _table(2)
    for model in (svm.SVC(), linear_model.LogisticRegression()):
        check_grid(model.fit(sparse.csr_matrix(X), y), AXIS, AXIS, X[0], (0, 1))
    check_grid(model.sparsify(), AXIS, AXIS, X[0], (0, 1))
    X[:, 2] = np.abs(X[:, 2]).round()
    model = tree.DecisionTreeClassifier(categorical_features=[2]).fit(X, y)
    check_grid(model, AXIS, AXIS, X[0], (0, 1))
    model = tree.DecisionTreeRegressor().fit(X[:, :2], X)
    assert predict_grid(model, AXIS, AXIS, response="value").shape == (50, 50, 4)


@pytest.mark.parametrize("model", [TREES[3], PLANES[1]], ids=repr)
def test_small_grids_are_asked(monkeypatch, asked, moons, model):
    force(monkeypatch, rectangles_pay=never, SVM_GRID_FROM_PIXELS=10**6)
    check_grid(clone(model).fit(*moons), AXIS, AXIS, np.zeros(2), (0, 1))
    assert asked


@pytest.mark.parametrize("model", [BOOSTERS[0], BOOSTERS[2], PLANES[1], PLANES[5]], ids=repr)
def test_what_the_model_refuses_is_refused(model):
    with pytest.raises(ValueError, match="NaN"):
        predict_grid(clone(model).fit(*_table(2)), AXIS, AXIS, at=[0, 0, np.nan, 0])
