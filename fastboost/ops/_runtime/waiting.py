"""Waiting for the compiler: Ctrl-C stays safe, and a long wait is explained once.

LLVM calls back into Python while it compiles or loads a kernel. An interrupt raised there is lost,
and the process goes on to crash in code that was never loaded. Python raises interrupts only on the
main thread, so the work is done on another. No signal handler has to be replaced.
"""

import gc
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

lazy from rich.console import Console

_NOTICE = "fastboost is compiling its kernels; later runs load them from a cache."
_TICK = 0.1  # seconds; loading from the cache takes far less

_ticks_until_notice = 10


def compile_aside(compile_kernel: Callable[[Any], Any], signature: Any) -> Any:
    """Compile or load on a thread of its own, which finishes even if this one is interrupted."""
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            with _collector_paused():
                compiled = compile_kernel(signature)
            outcome.set_result(compiled)
        except BaseException as failure:
            outcome.set_exception(failure)

    # Not a daemon, because to exit in the middle of LLVM crashes.
    worker = threading.Thread(target=work, name="fastboost compiler", daemon=False)
    worker.start()
    worker.join(_TICK)
    while worker.is_alive():
        _count_tick()
        worker.join(_TICK)
    return outcome.result()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """It would walk all of scikit-learn many times over, which adds a second to a first fit."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def _count_tick() -> None:
    global _ticks_until_notice
    _ticks_until_notice -= 1
    if _ticks_until_notice == 0:
        console = Console(stderr=True)
        if console.is_terminal or console.is_jupyter:
            console.out(_NOTICE, highlight=False)
