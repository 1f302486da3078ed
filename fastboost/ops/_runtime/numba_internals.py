"""Every undocumented part of Numba that fastboost uses, and the reason for each.

`tests/ops/runtime/test_numba_internals.py` shows whether a new release of Numba still has them.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr

from .cache import KernelFiles

# Kernels allocate nothing. Without this option each array that one touches is still reference
# counted, with atomic instructions that stay in its inner loops.
NO_REFERENCE_COUNTS = {"_nrt": False}


def use_kernel_files(dispatcher: Any) -> None:
    """Cache a kernel on disk. `cache=True` misses edits to callees, and trusts damaged files."""
    with suppress(RuntimeError):  # no writable folder: compile in memory
        dispatcher._cache = _KernelCache(dispatcher.py_func)


def wrap_compile(dispatcher: Any, wrapper: Callable[..., Any]) -> None:
    """Have `wrapper(compile, signature)` run each compile or load. No event surrounds a load."""
    dispatcher.compile = partial(wrapper, dispatcher.compile)


def declare_attributes(numba_type: type, type_of_attribute: Callable[[Any, str], Any]) -> None:
    """`overload_attribute` compiles a function for each field, which adds 3 s to a first fit."""

    @infer_getattr
    class Attributes(AttributeTemplate):
        key = numba_type
        generic_resolve = staticmethod(type_of_attribute)


def add_function_attribute(function: Any, attribute: str) -> None:
    """llvmlite's own `add` refuses the attributes that it does not list."""
    set.add(function.attributes, attribute)


class _KernelCache(FunctionCache):
    """Numba still chooses the folder, and turns machine code into bytes and back."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = KernelFiles(Path(self.cache_path), function)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base method first sets up the whole compiler, which doubles a warm start's loading.
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs the next process a compile, nothing more
            super().save_overload(sig, data)
