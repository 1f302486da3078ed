"""Keeping Ctrl-C out of LLVM.

LLVM calls back into Python while it compiles or loads a kernel. An interrupt raised there is lost,
and the process goes on to crash in code that was never loaded. So it waits for a safe place.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

_waiting: list[Callable[[], object]] = []


@contextmanager
def deferred_interrupts() -> Iterator[None]:
    """Hold Ctrl-C until the end of the block, or until `answer_interrupts`."""
    handler = signal.getsignal(signal.SIGINT)
    if not (callable(handler) and _is_main_thread()):
        yield
        return
    try:
        signal.signal(signal.SIGINT, lambda *details: _waiting.append(partial(handler, *details)))
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        answer_interrupts()


def answer_interrupts() -> None:
    if _waiting and _is_main_thread():
        answer = _waiting.pop()
        _waiting.clear()
        answer()


def _is_main_thread() -> bool:
    """Python handles signals on no other."""
    return threading.current_thread() is threading.main_thread()
