"""The one compile policy.

A kernel takes arrays, scalars and bundles or named tuples of them, releases the GIL and allocates
nothing. It compiles on first use and is cached on disk. An `inline` function is a piece of the
kernels that call it, and an `instruction` is a piece written in LLVM's own terms.

Under `NUMBA_DISABLE_JIT=1` they all run as plain Python, where a debugger can follow them.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from .bundle import type_of
from .numba_internals import NO_REFERENCE_COUNTS, use_kernel_files, wrap_compile
from .waiting import compile_aside

type Array = NDArray[Any]


def kernel[F: Callable[..., Any]](*fastmath: str) -> Callable[[F], F]:
    """Compile a function that Python calls, with only the named LLVM fast-math flags."""

    def decorate(function: F) -> Any:
        if numba.config.DISABLE_JIT:  # machine code does not warn of overflows either
            return np.errstate(all="ignore")(function)
        dispatcher = numba.njit(function, nogil=True, **_options(fastmath))
        use_kernel_files(dispatcher)
        wrap_compile(dispatcher, compile_aside)
        return dispatcher

    return decorate


def inline[F: Callable[..., Any]](*fastmath: str) -> Callable[[F], F]:
    """Compile a function into the kernels that call it, keeping its own fast-math flags."""
    return register_jitable(forceinline=True, **_options(fastmath))


def spliced[F: Callable[..., Any]](function: F) -> F:
    """Compile a function as if its text stood in its caller, and so with the caller's flags.

    An `inline` function is also compiled on its own, with all that it calls. So this is for those
    that have one caller and call much themselves.
    """
    return numba.njit(function, inline="always")


def instruction[F: Callable[..., Any]](lowering: Callable[..., Any]) -> Callable[[F], F]:
    """Have kernels use a Numba intrinsic in place of the plain function that says what it does."""
    return lambda function: function if numba.config.DISABLE_JIT else intrinsic(lowering)


def bind[Result](function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
    """Fix a kernel's arguments, so that repeated calls skip Numba's type dispatch."""
    if not numba.config.DISABLE_JIT:
        function = _specialized(function, tuple(map(type_of, arguments)))
    return partial(function, *arguments)


@cache
def _specialized(dispatcher: Any, signature: tuple[Any, ...]) -> Callable[..., Any]:
    return dispatcher.compile(signature)


def record_type(fields: list[tuple[str, Any]], align: bool = False) -> np.dtype[Any]:
    """A structured dtype whose fields are attributes in Python, as they are in kernels."""
    return np.dtype((np.record, np.dtype(fields, align=align)))


def read_only(array: Array) -> Array:
    """A read-only view: kernels then compile once for writable and read-only input."""
    view = array.view()
    view.setflags(write=False)
    return view


def _options(fastmath: tuple[str, ...]) -> dict[str, Any]:
    return {
        "error_model": "numpy",  # a check for division by zero would stop vectorisation
        "fastmath": set(fastmath),
        "no_cfunc_wrapper": True,
        **NO_REFERENCE_COUNTS,
    }
