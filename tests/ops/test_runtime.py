import signal
import threading
import time
import weakref

import numpy as np
import pytest

import fastboost
from fastboost.ops._runtime import exp, kernel, log1p, run_tasks, wide_vectors
from fastboost.ops._runtime.interrupts import answer_interrupts, deferred_interrupts
from fastboost.ops._runtime.spin import FINISHED, OFFERED, await_signal


@kernel()
def _apply(x, exps, logs):
    wide_vectors()
    for i in range(len(x)):
        exps[i], logs[i] = exp(x[i]), log1p(x[i])


def _exp_and_log1p(x):
    results = np.empty((2, len(x)))
    _apply(x, *results)
    return results


def _ulps(values, function, x):
    exact = function(x.astype(np.longdouble))
    return np.max(np.abs(values - exact) / np.spacing(np.abs(exact.astype(float))))


@pytest.mark.parametrize("limits", [(-745, -700), (-700, 709.7), (-2, 2), (-1e-9, 1e-9)])
def test_exp_is_within_two_ulps(rng, limits):
    x = rng.uniform(*limits, 20_001)
    assert _ulps(_exp_and_log1p(x)[0], np.exp, x) <= 2


def test_log1p_is_within_two_ulps(rng):
    x = np.append(np.exp(rng.uniform(-700, 700, 20_001)), rng.uniform(-1, 1, 20_000))
    assert _ulps(_exp_and_log1p(x)[1], np.log1p, x) <= 2


def test_special_values_match_numpy():
    x = np.tile([np.nan, np.inf, -np.inf, 0.0, -1.0, -2.0, -746.0, 710.0, 1e308, -1e308, 5e-324], 9)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(_exp_and_log1p(x), [np.exp(x), np.log1p(x)], rtol=4e-16)


def test_tasks_run_once_each_on_several_threads():
    barrier, seen = threading.Barrier(3, timeout=30), []
    run_tasks(lambda i: (barrier.wait(), seen.append(i)), 6, cost=1e9)
    assert sorted(seen) == list(range(6))


def test_nested_tasks_do_not_wait_for_each_other():
    seen = []
    run_tasks(lambda i: run_tasks(lambda j: seen.append((i, j)), 5, cost=1e9), 5, cost=1e9)
    assert len(set(seen)) == 25


def test_ctrl_c_does_not_wait_for_a_long_task():
    caller, barrier, release = threading.current_thread(), threading.Barrier(2), threading.Event()
    finished = []

    def task(_):
        barrier.wait(30)
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        finished.append(release.wait(30))

    with pytest.raises(KeyboardInterrupt):
        run_tasks(task, 2, cost=1e9)
    assert not finished
    release.set()


def test_offers_to_busy_helpers_hold_no_memory():
    fastboost.set_num_threads(2)
    alive = []

    def outer(_):
        array = np.zeros(2)
        watch = weakref.ref(array)
        run_tasks(array.__getitem__, 2, cost=1e9)
        del array
        time.sleep(0.05)  # a free helper may still be letting go
        alive.append(watch() is not None)

    run_tasks(outer, 8, cost=1e9)
    assert sum(alive) <= 2


def test_waiting_awake_ends_with_or_without_a_signal():
    signals = np.array([5, 0])
    assert await_signal(signals, OFFERED, 4)
    assert not await_signal(signals, OFFERED, 5)
    assert signals[FINISHED] == 2


def test_a_failure_in_any_task_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda i: 1 / (i - 7), 20, cost=1e9)


@pytest.mark.parametrize("n", [0, -1, 1.5, None])
def test_bad_thread_counts_are_refused(n):
    with pytest.raises(ValueError, match="positive integer"):
        fastboost.set_num_threads(n)


def test_a_handler_that_installs_another_is_not_put_back():
    seen = []

    def second(*details):
        seen.append("second")

    def first(*details):
        seen.append("first")
        signal.signal(signal.SIGINT, second)

    original = signal.signal(signal.SIGINT, first)
    try:
        with deferred_interrupts():
            signal.raise_signal(signal.SIGINT)
            assert seen == []
            answer_interrupts()
            signal.raise_signal(signal.SIGINT)
            assert seen == ["first"]
        assert seen == ["first", "second"]
        assert signal.getsignal(signal.SIGINT) is second
    finally:
        signal.signal(signal.SIGINT, original)
