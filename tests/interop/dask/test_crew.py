"""Workers in processes of their own, some of which die. A fit must never hang."""

import os
from concurrent.futures import Future
from contextlib import ExitStack
from types import SimpleNamespace

import dask
import pytest
from distributed import get_worker
from distributed.core import Status

from fastboost import AdaBoostClassifier, DecisionStump, Variant, get_num_threads, set_num_threads
from fastboost.interop.dask import crew, fit, mailbox

from .cluster import assert_same_model, eventually, is_idle, lazy, local_client, mixed, numbers


class Fatal(Variant):
    """Ends one worker's process in the middle of a round."""

    def __init__(self, address):
        self.address = address

    def alpha(self, error, n_classes):
        if get_worker().address == self.address:
            os._exit(1)
        return 1.0


@pytest.mark.slow
def test_a_dead_worker_ends_the_fit_and_the_next_fit_works():
    frame, y = mixed()
    expected = AdaBoostClassifier(n_estimators=4, random_state=0).fit(frame, y)
    with local_client(2, processes=True) as client:
        model = AdaBoostClassifier(n_estimators=4, random_state=0).fit(lazy(frame), lazy(y))
        assert_same_model(model, expected)
        before = model._fitted
        model.set_params(algorithm=Fatal(max(client.nthreads())))
        with pytest.raises(RuntimeError, match="lost a Dask worker"):
            model.fit(lazy(frame), lazy(y))
        assert model._fitted is before
        eventually(lambda: is_idle(client))
        assert_same_model(model.set_params(algorithm="SAMME").fit(lazy(frame), y), expected)


def test_a_worker_that_leaves_while_the_table_is_read():
    X, y = numbers()
    with local_client(2, processes=False), pytest.raises(RuntimeError, match="lost a Dask worker"):
        DecisionStump().fit(lazy(X).map_blocks(_close_worker, meta=X), y)


def _close_worker(block):
    worker = get_worker()
    worker.loop.add_callback(worker.close)
    return block


def test_a_worker_out_of_memory(monkeypatch):
    monkeypatch.setattr(crew, "LONGEST_PAUSE", 0.0)
    X, y = numbers()
    never_resume = dask.config.set({"distributed.worker.memory.pause": False})
    with (
        never_resume,
        local_client(2, processes=False),
        pytest.raises(MemoryError, match="no room"),
    ):
        DecisionStump().fit(lazy(X).map_blocks(_pause_worker, meta=X), y)


def _pause_worker(block):
    worker = get_worker()
    worker.loop.add_callback(setattr, worker, "status", Status.paused)
    return block


def test_without_a_cluster_or_without_workers():
    X, y = numbers()
    with pytest.raises(ValueError, match="needs a cluster"):
        DecisionStump().fit(lazy(X), y)
    with local_client(0, processes=False), pytest.raises(RuntimeError, match="no running worker"):
        DecisionStump().fit(lazy(X), y)


def test_a_call_that_timed_out_is_not_waited_for_again():
    call = Future()
    assert not mailbox.has_ended(call)
    call.set_exception(TimeoutError())
    with pytest.raises(RuntimeError, match="lost a Dask worker"):
        mailbox.has_ended(call)


def test_overlapping_fits_give_a_worker_its_thread_count_back(monkeypatch):
    worker = SimpleNamespace(nanny=True, state=SimpleNamespace(nthreads=3))
    monkeypatch.setattr(fit, "get_worker", lambda: worker)
    set_num_threads(1)
    first, second = ExitStack(), ExitStack()
    for stack in (first, second):
        stack.enter_context(fit._on_all_threads())
    first.close()
    assert get_num_threads() == 3
    second.close()
    assert get_num_threads() == 1


def test_a_busy_event_loop_is_not_taken_for_a_lost_worker():
    def result(timeout):
        if timeout < 1:  # the loop that hands it over is held up for a second
            raise TimeoutError

    assert mailbox.has_ended(SimpleNamespace(done=lambda: True, result=result))
