"""The one thread pool.

Compiled kernels release the GIL, so plain threads run them in parallel. Unlike `prange`, this
survives `fork` and calls from several threads at once. The caller works too and takes back whatever
no helper has started, so a nested call or a busy pool never waits. After a job, helpers stay awake
for a moment, in case another follows.

A *cost* is a rough estimate of a job's time on one thread, in nanoseconds.
"""

import os
import threading
import weakref
from collections import deque
from collections.abc import Callable
from numbers import Integral
from queue import SimpleQueue
from typing import Any

import numba
import numpy as np
lazy import joblib

from .. import tuning
from .spin import FINISHED, OFFERED, await_signal, compile_waiting

type _Job = Callable[[], Callable[[], None] | None]  # a weak reference to the work

_num_threads = 0  # until it is set or first needed


def set_num_threads(n: int) -> None:
    """Set how many threads fastboost's kernels use, in the whole process.

    Parameters
    ----------
    n : int
        At least 1.
    """
    global _num_threads
    if not isinstance(n, Integral) or n < 1:
        raise ValueError(f"n must be a positive integer, got {n!r}")
    _num_threads = int(n)


def get_num_threads() -> int:
    """Tell how many threads fastboost's kernels use.

    Returns
    -------
    int
        What `set_num_threads` set, or else `NUMBA_NUM_THREADS`. Without either it is the number of
        cores that the process may use, up to `OMP_NUM_THREADS`.
    """
    global _num_threads
    _num_threads = _num_threads or _default_threads()
    return _num_threads


def _default_threads() -> int:
    if "NUMBA_NUM_THREADS" in os.environ:  # joblib sets this in its workers
        return numba.config.NUMBA_NUM_THREADS
    cores = joblib.cpu_count()  # unlike Numba's count, it knows a container's quota
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # the outermost level's
    return min(cores, int(limit) or cores) if limit.isdecimal() else cores


def task_count(cost: float, most: int) -> int:
    """How many tasks, up to `most`, to cut a job of this cost into."""
    if cost < tuning.SHARED_FROM_COST:
        return min(1, most)
    # Each thread is handed its task under the GIL, so more than this would only queue for it.
    threads = min(get_num_threads(), int(2 * (cost / tuning.SHARED_FROM_COST) ** 0.5))
    return min(most, threads * int(1 + cost // (threads * tuning.LONGEST_TASK_COST)))


def run_tasks(task: Callable[[int], object], n_tasks: int, cost: float) -> None:
    """Call `task(i)` for every i below `n_tasks`, on several threads if `cost` repays them."""
    if cost < tuning.SHARED_FROM_COST or n_tasks == 1:
        for index in range(n_tasks):
            task(index)
        return
    n_helpers = min(task_count(cost, n_tasks), get_num_threads()) - 1
    indices = iter(range(n_tasks))
    failures: list[BaseException] = []

    def drain() -> None:
        try:
            for index in indices:
                task(index)
        except BaseException as failure:
            failures.append(failure)
            deque(indices, maxlen=0)

    claims = _pool.offer(weakref.ref(drain), n_helpers)  # a stale offer must not hold the arrays
    drain()
    # A claim waits for a helper at work, and bars one that has not started. Ctrl-C does not wait.
    is_interrupted = any(isinstance(failure, KeyboardInterrupt) for failure in failures)
    for claim in claims:
        _pool.linger_for(claim)
        claim.acquire(blocking=not is_interrupted)
    if failures:
        raise failures.pop()


def run_ranges(function: Callable[..., object], n: int, *arguments: Any, cost: float) -> None:
    """Call `function(start, stop, *arguments)` over ranges that cover `range(n)`."""
    if cost < tuning.SHARED_FROM_COST:
        function(0, n, *arguments)
        return
    n_tasks = task_count(cost, n)
    run_tasks(
        lambda i: function(n * i // n_tasks, n * (i + 1) // n_tasks, *arguments), n_tasks, cost
    )


def run_bands(task: Callable[[slice], object], n_rows: int, height: int, cost: float) -> None:
    """Call `task(rows)` on slices of a fixed height that cover `range(n_rows)`."""
    starts = range(0, n_rows, height)
    run_tasks(lambda i: task(slice(starts[i], min(starts[i] + height, n_rows))), len(starts), cost)


class _Pool:
    def __init__(self) -> None:
        self.jobs: SimpleQueue[tuple[threading.Lock, _Job]] = SimpleQueue()
        self.lock = threading.Lock()
        self.n_helpers = 0
        self.signals = np.zeros(2, np.int64)

    def offer(self, job: _Job, n_helpers: int) -> list[threading.Lock]:
        """Offer a job to helpers. Each takes its own claim and holds it while it works."""
        with self.lock:
            while self.n_helpers < n_helpers:
                compile_waiting()  # here, where Ctrl-C reaches it
                threading.Thread(target=self._serve, name="fastboost", daemon=True).start()
                self.n_helpers += 1
        claims = [threading.Lock() for _ in range(n_helpers)]
        for claim in claims:
            self.jobs.put((claim, job))
        self.signals[OFFERED] += 1
        return claims

    def linger_for(self, claim: threading.Lock) -> None:
        """Stay awake for a moment, in case the helper that holds a claim is nearly done."""
        is_worthwhile = True
        while is_worthwhile:
            finished = self.signals.item(FINISHED)
            is_worthwhile = claim.locked() and await_signal(self.signals, FINISHED, finished)

    def _serve(self) -> None:
        while True:
            claim, job = self.jobs.get()
            if (work := job()) and claim.acquire(blocking=False):
                work()
                claim.release()
            del work  # it holds the caller's arrays
            offered = self.signals.item(OFFERED)
            await_signal(self.signals, OFFERED, offered if self.jobs.empty() else -1)


def _replace_pool() -> None:
    global _pool
    _pool = _Pool()


_pool = _Pool()
if hasattr(os, "register_at_fork"):  # a forked child inherits the locks but not the threads
    os.register_at_fork(after_in_child=_replace_pool)
