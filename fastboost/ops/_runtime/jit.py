"""The one compile policy.

A kernel takes arrays, scalars and bundles or named tuples of them, releases the GIL and allocates
nothing, so it runs without reference counting. It compiles on first use and is cached on disk. An
`inline` function is a piece of the kernels that call it.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numpy.typing import NDArray

from .bundle import type_of
from .compiler import KernelCompiler, register_piece
from .interrupts import deferred_interrupts

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


def kernel(*fastmath: str) -> Callable[[Function], Function]:
    """Compile a function that Python calls, with only the named LLVM fast-math flags."""

    def decorate(function: Function) -> Function:
        dispatcher: Any = numba.jit(function, pipeline_class=KernelCompiler, **_options(fastmath))
        dispatcher.compile = deferred_interrupts()(dispatcher.compile)
        with suppress(RuntimeError):  # no writable folder: compile in memory
            dispatcher._cache = _KernelCache(function)
        return dispatcher

    return decorate


def inline(*fastmath: str) -> Callable[[Function], Function]:
    """Compile a function into the kernels that call it, keeping its own fast-math flags."""

    def decorate(function: Function) -> Function:
        register_piece(function, _options(fastmath))
        return function

    return decorate


def bind(function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
    """Fix a kernel's arguments, so that repeated calls skip Numba's type dispatch."""
    dispatcher: Any = function
    signature = tuple(map(type_of, arguments))
    compiled = dispatcher.overloads.get(signature)
    return partial(compiled.entry_point if compiled else dispatcher.compile(signature), *arguments)


def read_only(array: Array) -> Array:
    """A read-only view: kernels then compile once for writable and read-only input."""
    view = array.view()
    view.setflags(write=False)
    return view


def _options(fastmath: tuple[str, ...]) -> dict[str, Any]:
    return {
        "nopython": True,
        "nogil": True,
        "error_model": "numpy",  # a check for division by zero would stop vectorisation
        "fastmath": set(fastmath),
        "no_cfunc_wrapper": True,
        "_nrt": False,
    }


@cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


class _KernelCache(FunctionCache):
    """Numba's disk cache, with one index per signature, processor and state of the sources.

    Numba's own key misses edits to callees in other files. Its shared index also lets two
    processes give one file name to different signatures, and then load each other's code.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        key = (sig, target_context.codegen().magic_tuple(), numba.config.BOUNDSCHECK)
        digest = hashlib.sha256(f"{key}{_source_digest()}".encode()).hexdigest()[:16]
        self._cache_file = IndexDataCacheFile(
            self._cache_path, f"{self._impl.filename_base}-{digest}", source_stamp=digest
        )
        # The base method would first set up the whole compiler, which loading does not need.
        with suppress(OSError):
            return self._load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs the next process a compile, nothing more
            super().save_overload(sig, data)
