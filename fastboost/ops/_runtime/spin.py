"""Waiting a moment without the GIL, and without going to sleep.

Waking a thread takes about 25 microseconds, twice for every shared job, and the next job of a fit
usually comes sooner than that costs. These waits are only hints: whoever ends one still takes the
real lock.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from .instructions import element_address
from .jit import Array, instruction, kernel

OFFERED, FINISHED = 0, 1  # the two counters in `signals`
_PATIENCE = 10_000  # pauses, which come to a third of a millisecond or so
_COURTESY = 100


def compile_waiting() -> None:
    await_signal(np.zeros(2, np.int64), FINISHED, -1)


@kernel()
def await_signal(signals: Array, counter: int, seen: int) -> bool:
    """Whether a counter soon moves on. To wait for an offer is to say that one has finished."""
    signals[FINISHED] += counter == OFFERED
    for _ in range(_PATIENCE):
        if _pause_and_load(signals, counter) != seen:
            for _ in range(_COURTESY * (counter == OFFERED)):  # the caller still holds the GIL
                _pause_and_load(signals, counter)
            return True
    return False


def _lower_pause_and_load(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if builder.module.triple.startswith("x86_64"):  # leave the core to its other thread
            nothing = ir.FunctionType(ir.VoidType(), [])
            builder.call(builder.module.declare_intrinsic("llvm.x86.sse2.pause", (), nothing), [])
        address = element_address(context, builder, signature.args, arguments)
        return builder.load_atomic(address, "acquire", 8)

    return types.int64(array, types.intp), generate


@instruction(_lower_pause_and_load)
def _pause_and_load(array: Array, index: int) -> int:
    return array[index]
