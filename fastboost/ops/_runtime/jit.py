"""The one compile policy.

A kernel takes arrays, scalars and named tuples of them, releases the GIL and allocates nothing,
so it runs without reference counting. It compiles on first use and is cached on disk. An
`inline` function is a piece of the kernels that call it and cannot be called from Python.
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

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


def kernel(*fastmath: str) -> Callable[[Function], Function]:
    """Compile a function that Python calls, with only the named LLVM fast-math flags."""

    def decorate(function: Function) -> Function:
        dispatcher = _jit(function, fastmath)
        with suppress(RuntimeError):  # no writable folder: compile in memory
            dispatcher._cache = _KernelCache(function)
        return dispatcher

    return decorate


def inline(*fastmath: str) -> Callable[[Function], Function]:
    """Compile a function into the kernels that call it, keeping its own fast-math flags."""
    return lambda function: _jit(function, fastmath, forceinline=True, no_cpython_wrapper=True)


def bind(function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
    """Fix a kernel's arguments, so that repeated calls skip Numba's type dispatch."""
    dispatcher: Any = function
    signature = tuple(map(_type_of, arguments))
    compiled = dispatcher.overloads.get(signature)
    return partial(compiled.entry_point if compiled else dispatcher.compile(signature), *arguments)


def read_only(array: Array) -> Array:
    """A read-only view: kernels then compile once for writable and read-only input."""
    view = array.view()
    view.setflags(write=False)
    return view


def _jit(function: Function, fastmath: tuple[str, ...], **options: bool) -> Any:
    return numba.njit(
        function,
        nogil=True,
        error_model="numpy",  # a check for division by zero would stop vectorisation
        fastmath=set(fastmath),
        no_cfunc_wrapper=True,
        _nrt=False,
        **options,
    )


_known_types: dict[bytes, Any] = {}


def _type_of(value: Any) -> Any:
    """`numba.typeof`, remembered: it takes longer than a whole small boosting round."""
    fingerprint = numba._dispatcher.compute_fingerprint(value)
    if fingerprint not in _known_types:
        _known_types[fingerprint] = numba.typeof(value)
    return _known_types[fingerprint]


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
