"""Threads, forks, interrupts and failures within one process."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from threadpoolctl import threadpool_info

import fastboost
from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionTree,
    Perceptron,
    SmoothSVC,
    ops,
)

from .strategies import awkward_table, noisy_labels


def _table(n_classes=2):
    rng = np.random.default_rng(0)
    X = awkward_table(rng, 30_000, 24)
    return X, noisy_labels(rng, X, n_classes)


def _scores(model=None, n_classes=2):
    X, y = _table(n_classes)
    model = (
        clone(AdaBoostClassifier() if model is None else model)
        .set_params(n_estimators=8, random_state=0)
        .fit(X, y)
    )
    return getattr(model, "predict_proba", model.predict)(X)


def _at_each_thread_count(function):
    results = []
    for n in (1, 2, 5):
        fastboost.set_num_threads(n)
        results.append(function())
    return results


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        (AdaBoostClassifier(), 2),
        (AdaBoostClassifier(DecisionTree(3), resample=True), 2),
        (AdaBoostClassifier(DecisionTree(10)), 4),
        (AdaBoostClassifier(algorithm="logit"), 2),
        (AdaBoostClassifier(algorithm="gentle"), 3),
        (AdaBoostRegressor(loss="square"), 5),
    ],
)
def test_fits_are_identical_at_any_thread_count(model, n_classes):
    first, *others = _at_each_thread_count(lambda: _scores(model, n_classes))
    for other in others:
        np.testing.assert_array_equal(other, first)


def test_ops_are_identical_at_any_thread_count(rng):
    X, step = rng.standard_normal((1500, 3)), rng.standard_normal(1500)

    def everything():
        K = ops.gram(X, kernel="rbf")
        gradient = ops.ssvm_objective(np.append(step, 0), K, np.sign(step))[1]
        ops.bfgs_update(K, step, step + step**3)
        return (
            K,
            gradient,
            ops.roulette(step**2, 300_000, rng=0),
            ops.predict_linear(X, X, step, step),
        )

    first, *others = _at_each_thread_count(everything)
    np.testing.assert_equal(others, [first, first])


def test_svms_agree_at_any_thread_count(rng):
    X = rng.standard_normal((3000, 10))
    model = SmoothSVC(random_state=0)
    first, *others = _at_each_thread_count(
        lambda: model.fit(X, X[:, 0] * X[:, 1] > 0).decision_function(X)
    )
    np.testing.assert_allclose(others, [first, first], atol=1e-7)


def test_calls_from_several_threads_at_once(rng):
    X, blas_before = rng.standard_normal((900, 20)), threadpool_info()

    def work(_):
        return _scores(), ops.gram(X, kernel="rbf")

    with ThreadPoolExecutor(4) as workers:
        scores, grams = zip(*workers.map(work, range(8)), strict=True)
    np.testing.assert_array_equal(scores, [work(0)[0]] * 8)
    np.testing.assert_allclose(grams, [work(0)[1]] * 8, atol=1e-14)
    assert threadpool_info() == blas_before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fork_after_use():
    expected = _scores()
    with multiprocessing.get_context("fork").Pool(1) as workers:
        np.testing.assert_array_equal(workers.apply_async(_scores).get(120), expected)


@pytest.mark.slow
def test_joblib_workers_share_the_cores():
    def threads():
        return fastboost.get_num_threads()

    counts = joblib.Parallel(2)(joblib.delayed(threads)() for _ in range(2))
    assert counts == [max(1, joblib.cpu_count() // 2)] * 2


@pytest.fixture
def interruptible():
    """A shell starts background jobs with Ctrl-C ignored. And Python drops an interrupt that lands
    in a finaliser, or in Hypothesis's collector hook.
    """
    gc.collect()
    hooks, gc.callbacks[:] = gc.callbacks[:], []
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)
    gc.callbacks[:] = hooks


@pytest.mark.parametrize(
    "model", [AdaBoostClassifier(n_estimators=10**7), Perceptron(max_iter=10**9)]
)
@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_is_answered_and_leaves_the_library_usable(model):
    (X, y), expected = _table(), _scores()
    sent = []

    def press():
        sent.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)

    first, rescue = threading.Timer(0.5, press), threading.Timer(15, press)
    first.start()
    rescue.start()  # a lost interrupt then fails the test, and does not hang it
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y)
    finally:
        rescue.cancel()
    assert time.monotonic() - sent[0] < 10  # uninterrupted, the fit would run for hours
    with pytest.raises(NotFittedError):
        model.predict(X)
    np.testing.assert_array_equal(_scores(), expected)


@pytest.mark.parametrize("model", [AdaBoostClassifier(), DecisionTree()])
def test_a_failed_fit_changes_nothing(moons, model):
    bad = [[0, 0, np.inf], [1, 1, 1]], ["p", "q"]
    with pytest.raises(ValueError, match="infinity"):
        model.fit(*bad)
    assert not [name for name in vars(model) if name.endswith("_")]
    expected = model.fit(*moons).predict(moons[0])
    with pytest.raises(ValueError, match="infinity"):
        model.fit(*bad)
    np.testing.assert_array_equal(model.predict(moons[0]), expected)


@pytest.mark.parametrize(
    "model", [AdaBoostClassifier(), AdaBoostRegressor(random_state=0), Perceptron(), SmoothSVC()]
)
def test_inputs_are_neither_modified_nor_kept(moons, rng, model):
    inputs = [moons[0], moons[1] + 0.0, rng.random(400)]
    originals = [array.copy() for array in inputs]
    expected = model.fit(*inputs).predict(inputs[0])
    np.testing.assert_equal(inputs, originals)
    for array in inputs:
        array[:] = 0
    np.testing.assert_array_equal(model.predict(originals[0]), expected)
