import threading
import time
import weakref
from types import SimpleNamespace

import joblib
import numpy as np
import pytest

import fastboost
from fastboost.ops._runtime import pool, run_tasks
from fastboost.ops._runtime.spin import FINISHED, OFFERED, await_signal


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


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, 6),
        ({"OMP_NUM_THREADS": "1"}, 1),
        ({"OMP_NUM_THREADS": "4,2"}, 4),
        ({"OMP_NUM_THREADS": "64"}, 6),
        ({"OMP_NUM_THREADS": "0"}, 6),
        ({"OMP_NUM_THREADS": ""}, 6),
        ({"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "9"}, 9),
    ],
)
def test_the_default_thread_count_keeps_to_limits(monkeypatch, variables, expected):
    monkeypatch.setattr(pool, "os", SimpleNamespace(environ=variables))
    monkeypatch.setattr(pool, "numba", SimpleNamespace(config=SimpleNamespace(NUMBA_NUM_THREADS=9)))
    monkeypatch.setattr(joblib, "cpu_count", lambda: 6)  # a container's quota
    monkeypatch.setattr(pool, "_num_threads", 0)
    assert fastboost.get_num_threads() == expected
