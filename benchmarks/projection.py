"""How long a call would take on more threads than the machine has: a projection, not a timing.

The call is cut into tasks as it would be for that many threads, but one thread runs and times them
all. Each shared job is then charged the time that its tasks take if each goes to the first idle
thread, plus the measured cost of handing them out. All else is charged in full. Nothing is charged
for threads that compete for memory or cache.
"""

import heapq
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import perf_counter
from typing import Any
from unittest import mock

import fastboost
from fastboost.ops._runtime import pool


@contextmanager
def threads(n_threads: int) -> Iterator[None]:
    before = fastboost.get_num_threads()
    fastboost.set_num_threads(n_threads)
    try:
        yield
    finally:
        fastboost.set_num_threads(before)


def project(call: Callable[[], Any], n_threads: int) -> float:
    """In seconds."""
    handover, real, saved, is_in_job = _handover_seconds(), pool.run_tasks, 0.0, False

    def run_tasks(task: Callable[[int], object], n_tasks: int, cost: float) -> None:
        nonlocal saved, is_in_job
        n_workers = min(pool.task_count(cost, n_tasks), n_threads)
        if is_in_job or n_workers < 2:
            return real(task, n_tasks, 0.0)
        is_in_job, started, busy_until = True, perf_counter(), [0.0] * n_workers
        for index in range(n_tasks):
            start = perf_counter()
            task(index)
            heapq.heapreplace(busy_until, busy_until[0] + perf_counter() - start)
        saved += perf_counter() - started - max(busy_until) - handover * (n_tasks - 1)
        is_in_job = False
        return None

    with ExitStack() as stack:
        stack.enter_context(threads(n_threads))
        for name, module in list(sys.modules.items()):
            if name.startswith("fastboost.") and vars(module).get("run_tasks") is real:
                stack.enter_context(mock.patch.object(module, "run_tasks", run_tasks))
        start = perf_counter()
        call()
        return perf_counter() - start - saved


def _handover_seconds(n_jobs: int = 2000) -> float:
    """What it costs the caller to offer one task to another thread."""
    with threads(2):
        start = perf_counter()
        for _ in range(n_jobs):
            pool.run_tasks(int, 2, 1e9)
        return (perf_counter() - start) / n_jobs
