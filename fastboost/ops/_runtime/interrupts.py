"""Keeping Ctrl-C out of LLVM.

LLVM calls back into Python while it compiles or loads a kernel. An interrupt raised there is lost,
and the process goes on to crash in code that was never loaded. So it waits for a safe place.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_handlers: list[Callable[..., object]] = []  # the program's own, while it is replaced
_presses: list[tuple[Any, ...]] = []


@contextmanager
def deferred_interrupts() -> Iterator[None]:
    """Hold Ctrl-C until the end of the block, or until `answer_interrupts`."""
    try:
        _hold()
        yield
    finally:
        _release()


def answer_interrupts() -> None:
    if _presses:
        try:
            _release()
        finally:
            _hold()  # the handler may have installed another


def _hold() -> None:
    if _is_main_thread() and callable(handler := signal.getsignal(signal.SIGINT)):
        _handlers.append(handler)
        signal.signal(signal.SIGINT, lambda *details: _presses.append(details))


def _release() -> None:
    if _is_main_thread() and _handlers:
        handler = _handlers.pop()
        signal.signal(signal.SIGINT, handler)
        if _presses:
            details, _presses[:] = _presses[-1], []
            handler(*details)


def _is_main_thread() -> bool:
    """Python handles signals on no other."""
    return threading.current_thread() is threading.main_thread()
