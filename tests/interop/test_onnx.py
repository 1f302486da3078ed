"""An exported model answers as the model does, under ONNX's reference evaluator and ONNX Runtime.

ONNX Runtime runs in the rivals' environment, so those tests need `python -m benchmarks.rivals`.
"""

import json
import subprocess
import sys
import warnings

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx.reference import ReferenceEvaluator
from sklearn import linear_model, preprocessing
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from benchmarks import remote_onnx
from benchmarks.race import missing_rivals
from benchmarks.remote import RemoteRun
from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    Perceptron,
    RegressionTree,
    SmoothSVC,
    to_onnx,
)


def _boosted(learner, **settings):
    return AdaBoostClassifier(learner, n_estimators=6, random_state=0, **settings)


TREES = [
    DecisionStump(),
    DecisionTree(5),
    _boosted(DecisionStump()),
    *(_boosted(DecisionTree(3), algorithm=v) for v in ("SAMME", "SAMME.R", "gentle", "logit")),
    RegressionTree(4),
    AdaBoostRegressor(n_estimators=6, random_state=0),
    *(AdaBoostRegressor(n_estimators=6, algorithm=name) for name in ("least_squares", "quantile")),
]
LONE_PLANES = [
    Perceptron(random_state=0),
    *(SmoothSVC(kernel=kernel, C=0.1) for kernel in ("linear", "rbf", "poly")),
    *(SmoothSVC(kernel=kernel, penalty="norm", probability=True) for kernel in ("linear", "rbf")),
]
PLANES = [*LONE_PLANES, *map(_boosted, LONE_PLANES)]


def _numbers(n_classes):
    shape = {"n_informative": 4, "n_redundant": 0, "flip_y": 0.1, "random_state": 0}
    return make_classification(200, 4, n_classes=n_classes, **shape)


def _mixed(rng, n_rows=400):
    X = pd.DataFrame(
        {
            "label": rng.choice(["Oslo", "Lima", "Łódź", "東京", None], n_rows),
            "age": np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(size=n_rows)),
            "zone": pd.Categorical(rng.integers(20, size=n_rows)),
            "card": pd.Categorical(2**60 + rng.integers(3, size=n_rows)),
        }
    )
    signals = X["label"].isin(["Oslo", "東京"]), X["age"].isna(), X["zone"].cat.codes % 3 == 0
    return X, (sum(signals) + X["card"].cat.codes + (X["age"] > 0)).to_numpy() % 3


def _feeds(exported, X):
    if [each.name for each in exported.graph.input] == ["X"]:
        return {"X": np.asarray(X, float)}
    feeds = {}
    for declared, (_, column) in zip(exported.graph.input, pd.DataFrame(X).items(), strict=True):
        if declared.type.tensor_type.elem_type == onnx.TensorProto.STRING:
            cells = np.array(["" if pd.isna(cell) else str(cell) for cell in column], object)
        else:
            cells = column.to_numpy(float)
        feeds[declared.name] = cells[:, None]
    return feeds


def _answers(model, X):
    if not is_classifier(model):
        return [model.predict(X)]
    has_proba = hasattr(model, "predict_proba")
    return [model.predict(X), (model.predict_proba if has_proba else model.decision_function)(X)]


def _check_with_reference(exported, feeds, expected):
    onnx.checker.check_model(exported, full_check=True)
    for got, wanted in zip(ReferenceEvaluator(exported).run(None, feeds), expected, strict=True):
        assert got.shape == wanted.shape
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-9)
        else:
            assert got.tolist() == wanted.tolist()


def _check_with_runtime(exported, feeds, expected):
    run = RemoteRun(remote_onnx.predict, exported.SerializeToString(), feeds, expected)
    assert run.warm_up()[1] == 1.0


@pytest.fixture(
    params=[_check_with_reference, pytest.param(_check_with_runtime, marks=pytest.mark.slow)],
    ids=["reference", "runtime"],
)
def check(request):
    if request.param is _check_with_runtime and "ONNX Runtime" in missing_rivals():
        pytest.skip("ONNX Runtime is not in the rivals' environment")

    def export_and_check(model, X, /, **options):
        exported = to_onnx(model, **options)
        request.param(exported, _feeds(exported, X), _answers(model, X))
        return exported

    return export_and_check


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("model", TREES + PLANES, ids=repr)
def test_numbers(check, rng, model, n_classes):
    X, y = _numbers(n_classes)
    check(clone(model).fit(X, 10 * y - 5), np.vstack((X[:40], 2 * rng.normal(size=(40, 4)))))


@pytest.mark.parametrize("model", TREES, ids=repr)
def test_text_and_missing_values(check, rng, model):
    X, y = _mixed(rng)
    model = clone(model).fit(X, np.array(["no", "sí", "yes"])[y] if is_classifier(model) else y)
    later = _mixed(rng, 100)[0].astype({"zone": float})
    later.loc[:9, "label"], later.loc[10:19, "zone"] = "Quito", [77.0, np.nan] * 5
    exported = check(model, later)
    assert [each.name for each in exported.graph.input] == list(X)


def test_thresholds_keep_double_precision(check):
    X = 1 + np.arange(8.0)[:, None] * 2**-51
    model = DecisionTree(None).fit(X, np.arange(8) % 2)
    check(model, 1 + np.arange(16.0)[:, None] * 2**-52)


def test_a_gaussian_kernel_on_a_wide_scale(check, rng):
    X = np.repeat(rng.normal(size=(20, 3)) * 1e6, 5, axis=0) + rng.normal(size=(100, 3))
    check(SmoothSVC(gamma=0.5).fit(X, np.arange(100) % 2), X + 0.1)


@pytest.mark.parametrize(("n_classes", "weightless"), [(3, [1]), (4, [0]), (4, [0, 2])])
@pytest.mark.parametrize("model", [DecisionTree(), _boosted(None), Perceptron()], ids=repr)
def test_classes_without_weight(check, model, n_classes, weightless):
    X, y = _numbers(n_classes)
    check(clone(model).fit(X, y, ~np.isin(y, weightless)), X[:30])


@pytest.mark.parametrize("y", [[0, 1, 0, 1], [0, 1, 2, 1]], ids=str)
@pytest.mark.parametrize(
    "model", [*TREES[1:3], *TREES[7:10], PLANES[0], _boosted(PLANES[0])], ids=repr
)
def test_models_without_a_split_or_a_round(check, model, y):
    with warnings.catch_warnings(action="ignore"):
        check(clone(model).fit(np.zeros((4, 2)), y), np.eye(2))


@pytest.mark.parametrize("y", [[7, 7, 7], [3, 7, 7]], ids=str)
@pytest.mark.parametrize("model", TREES[1:3], ids=repr)
def test_a_single_class(check, model, y):
    check(clone(model).fit(np.eye(3), y, [0, 1, 1]), np.eye(3))


def test_tied_votes_go_to_the_first_class(check):
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [2, 2], [2, 2]], float)
    check(DecisionTree(1).fit(X, [2, 1, 1, 2, 1, 0], [0.1, 0.3, 0.1, 0.3, 0.7, 0.7]), X)


@pytest.mark.parametrize("labels", [[False, True], [1.0, 2.0], np.uint8([3, 200])], ids=str)
def test_labels_keep_their_type(check, labels):
    X, y = _numbers(2)
    exported = check(_boosted(None).fit(X, np.array(labels)[y]), X[:20])
    element = exported.graph.output[0].type.tensor_type.elem_type
    assert onnx.helper.tensor_dtype_to_np_dtype(element) == np.array(labels).dtype
    assert json.loads(exported.metadata_props[0].value) == list(labels)


def test_unnamed_columns_and_identifiers(check, rng):
    X = np.array([[f"id{i}", "ab"[i % 2], rng.random()] for i in range(60)], object)
    with pytest.warns(UserWarning, match="identifiers"):
        model = DecisionTree().fit(X, np.arange(60) % 2)
    assert [each.name for each in check(model, X).graph.input] == ["x0", "x1", "x2"]


@pytest.mark.parametrize(
    "steps",
    [
        [preprocessing.StandardScaler(), SmoothSVC()],
        [preprocessing.MinMaxScaler(), PCA(3), _boosted(DecisionTree())],
        [make_pipeline(preprocessing.RobustScaler(), "passthrough"), RegressionTree()],
        [SimpleImputer(), preprocessing.StandardScaler(), Perceptron()],
        ["passthrough", DecisionStump()],
    ],
    ids=repr,
)
def test_pipelines(check, steps):
    X, y = _numbers(3)
    if isinstance(steps[0], SimpleImputer):
        X[::7, 1] = np.nan
    check(clone(make_pipeline(*steps)).fit(X, y), X[:50])
    assert not hasattr(linear_model, "PassiveAggressiveClassifier")


def test_a_pipeline_over_a_frame_of_numbers_takes_one_table(check):
    X, y = _numbers(2)
    X = pd.DataFrame(X, columns=list("abcd"))
    model = make_pipeline(preprocessing.StandardScaler(), SmoothSVC()).fit(X, y)
    assert [each.name for each in check(model, X[:50], X=X).graph.input] == ["X"]


def test_a_pipeline_that_encodes_text(check, rng):
    X, y = _mixed(rng)
    X = X[["label", "age"]]
    text = make_pipeline(SimpleImputer(strategy="most_frequent"), preprocessing.OneHotEncoder())
    numbers = make_pipeline(SimpleImputer(), preprocessing.StandardScaler())
    columns = make_column_transformer((text, ["label"]), (numbers, ["age"]))
    model = make_pipeline(columns, SmoothSVC()).fit(X, y)
    check(model, X[:50], X=X)
    with pytest.raises(ValueError, match="pass a data frame as X"):
        to_onnx(model)


def test_what_cannot_be_exported_is_named(rng):
    X, y = _numbers(2)
    unknown_step = preprocessing.FunctionTransformer(np.tanh)
    for model, name in [
        (GaussianNB(), "GaussianNB is not"),
        (_boosted(GaussianNB()), r"boosts GaussianNB\(\)"),
        (make_pipeline(unknown_step, DecisionStump()), "FunctionTransformer"),
        (make_pipeline(SimpleImputer(add_indicator=True), Perceptron()), "adds or drops"),
        (SmoothSVC(kernel=lambda a, b: a @ b.T), "kernel is callable"),
        (make_pipeline(preprocessing.PolynomialFeatures(), Perceptron()), "PolynomialFeatures"),
    ]:
        with pytest.raises(ValueError, match=name):
            to_onnx(model.fit(X, y))
    with pytest.raises(ValueError, match="'label' reaches DecisionTree as categories"):
        to_onnx(
            make_pipeline(preprocessing.FunctionTransformer(), DecisionTree()).fit(*_mixed(rng))
        )
    with pytest.raises(ValueError, match="kernel is precomputed"):
        to_onnx(SmoothSVC(kernel="precomputed").fit(X @ X.T, y))
    with pytest.raises(NotFittedError):
        to_onnx(DecisionStump())


def test_the_error_without_onnx_names_the_extra():
    program = "import sys, fastboost; sys.modules['onnx'] = None; fastboost.to_onnx(None)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "install fastboost's onnx extra" in result.stderr
