"""Random mixtures of options, each held to what must be true whatever they are."""

import pickle

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer

import fastboost

from .interop.test_onnx import _answers, _check_with_reference, _feeds
from .ops.paths import force
from .random_fits import random_case
from .strategies import one_of, seeds

FEW = settings(max_examples=settings().max_examples // 2)

pytestmark = [
    pytest.mark.filterwarnings("ignore:the first weak learner did no better"),
    pytest.mark.filterwarnings("ignore:boosting diverged"),
    pytest.mark.filterwarnings("ignore:column 'kind'"),
]


def scores(model, X):
    return model.decision_function(X) if hasattr(model, "decision_function") else model.predict(X)


def assert_same_answers(first, second, X):
    np.testing.assert_array_equal(scores(first, X), scores(second, X))
    for ours, theirs in zip(_answers(first, X), _answers(second, X), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def assert_close(first, second):
    np.testing.assert_allclose(first, second, rtol=1e-9, atol=1e-9)


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


def lattice(X, xs, ys):
    """The first row of a table, with its first two features on a grid."""
    x, y = (each.ravel() for each in np.meshgrid(xs, ys))
    if hasattr(X, "iloc"):
        return X.iloc[[0] * len(x)].assign(a=x, b=y)
    return np.column_stack((x, y, dense(X)[[0] * len(x), 2:]))


def known_values(X, feature):
    column = np.asarray(dense(X))[:, feature].astype(float)
    return column[~np.isnan(column)]


@FEW
@given(seeds)
@example(seed=228739)  # no rounds, and balanced classes that tie
def test_every_way_to_ask_a_model_agrees(tmp_path, seed):
    case = random_case(np.random.default_rng(seed))
    model, X = case.fit(), case.X_new
    check_stages(model, X)
    for each in (model, *np.ravel(model[-1:])[-1:]):  # and its last member, if it has one
        check_grid(each, X)
        check_stored(each, X, tmp_path / "model.fastboost")
        exported = fastboost.to_onnx(each)
        _check_with_reference(exported, _feeds(exported, dense(X)), _answers(each, X))
    if "X_val" in case.arguments:
        check_validation_losses(model, X, case.y_new, case.arguments.get("sample_weight_val"))
    if case.has_trees:
        check_constraint(model, X)
    if case.has_trees and model.algorithm != "R2":
        check_explanations(model, X, case.X)


def check_stages(model, X):
    for method in ("predict", "decision_function", "predict_proba"):
        if hasattr(model, method):
            stages = list(getattr(model, f"staged_{method}")(X))
            assert len(stages) == len(model)
            same = np.testing.assert_array_equal if method == "predict" else assert_close
            for count, stage in enumerate(stages, 1):
                same(stage, getattr(model.truncated(count), method)(X))


def check_grid(model, X):
    xs, ys = known_values(X, 0), known_values(X, 1)
    rows, at = lattice(X, xs, ys), dense(X)[:1]
    methods = {"value": "predict"}
    if is_classifier(model):
        methods = {"decision": "decision_function", "proba": "predict_proba"}
        classes = fastboost.predict_grid(model, xs, ys, at=at)
        np.testing.assert_array_equal(model.classes_[classes.ravel()], model.predict(rows))
    for response, method in methods.items():
        if hasattr(model, method):
            grid = fastboost.predict_grid(model, xs, ys, at=at, response=response)
            assert_close(grid.reshape(-1, *grid.shape[2:]), getattr(model, method)(rows))


def check_stored(model, X, path):
    fastboost.save(model, path)
    for twin in (fastboost.load(path), pickle.loads(pickle.dumps(model))):
        assert_same_answers(twin, model, X)


def check_validation_losses(model, X_val, y_val, weights):
    if model.scoring == "loss" or getattr(model, "class_weight", None):
        return
    scorer = get_scorer(model.scoring or ("accuracy" if is_classifier(model) else "r2"))
    stages = map(model.truncated, range(1, len(model) + 1))
    losses = [-scorer(stage, X_val, y_val, sample_weight=weights) for stage in stages]
    assert_close(model.validation_losses_[: len(model)], losses)


def check_constraint(model, X):
    if directions := model.estimator.monotonic_cst:
        xs, ys = np.unique(known_values(X, 0)), known_values(X, 1)
        along_rows = scores(model, lattice(X, xs, ys)).reshape(len(ys), len(xs))
        assert (directions[0] * np.diff(along_rows) >= -1e-12).all()


def check_explanations(model, X, background):
    parts = model.explain(X, background)
    assert_close(parts.base_values + parts.values.sum(axis=1), scores(model, X))
    assert_close(parts.base_values[0], scores(model, background).mean(axis=0))
    assert model.rules().count("round ") >= len(model)
    if is_classifier(model) and model.estimator.max_depth == 1:
        assert_close(model.contributions(X).sum(axis=1), scores(model, X))


@FEW
@given(seeds)
def test_threads_and_containers_change_nothing(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    case = random_case(rng, one_of(rng, "sparse", "frame"))
    fastboost.set_num_threads(1)
    expected = case.fit()

    def convert(X):
        return X.toarray() if sparse.issparse(X) else X.to_dict("records")

    arguments = dict(case.arguments)
    if "X_val" in arguments:
        arguments["X_val"] = convert(arguments["X_val"])
    fastboost.set_num_threads(3)
    with monkeypatch.context() as patch:
        force(patch, SHARED_FROM_COST=1)
        model = case._replace(X=convert(case.X), arguments=arguments).fit()
        assert_same_answers(model, expected, case.X_new)


@FEW
@given(seeds)
def test_a_warm_start_from_a_file_is_one_longer_fit(tmp_path, seed):
    rng = np.random.default_rng(seed)
    case = random_case(rng)
    whole, n_rounds = case.fit(), case.model.n_estimators
    first = case.fit(n_estimators=int(rng.integers(1, n_rounds)), warm_start=True)
    assume("diverged" not in (first.stop_reason_, whole.stop_reason_))  # it is judged at the end
    fastboost.save(first, tmp_path / "model.fastboost")
    resumed = fastboost.load(tmp_path / "model.fastboost").set_params(n_estimators=n_rounds)
    resumed.fit(case.X, case.y, **case.arguments)
    assert (len(resumed), resumed.stop_reason_) == (len(whole), whole.stop_reason_)
    np.testing.assert_allclose(resumed.estimator_errors_, whole.estimator_errors_, atol=1e-9)
    np.testing.assert_allclose(scores(resumed, case.X), scores(whole, case.X), atol=1e-7)
