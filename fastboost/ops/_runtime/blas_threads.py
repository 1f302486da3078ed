"""Holding BLAS to one thread while the pool's threads call it on tiles of their own."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

from .. import tuning

_lock = threading.Lock()


def serial_blas(cost: float) -> AbstractContextManager[None]:
    """Hold BLAS for a job of this cost. It does not thread a small job, so that needs no hold."""
    return nullcontext() if cost < tuning.SERIAL_BLAS_FROM_COST else _hold_blas()


@contextmanager
def _hold_blas() -> Iterator[None]:
    with ExitStack() as limiters:
        # The limit is process-wide. A library found at one thread is left to whoever put it there.
        with _lock:
            if paths := [each.filepath for each in _blas().lib_controllers if each.num_threads > 1]:
                threaded = _blas().select(filepath=paths)
                # Ctrl-C may land while the limits are set, or while they are first restored.
                original = limiters.enter_context(threaded.limit(limits=None))
                limiters.callback(original.restore_original_limits)
                threaded.limit(limits=1)
        yield


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _replace_lock() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):  # another thread may have held it
    os.register_at_fork(after_in_child=_replace_lock)
