"""SciPy's BLAS and LAPACK for kernels, which work in place and without the GIL.

The routines take Fortran's arguments, so a C-ordered matrix is their transpose. Every integer and
letter is passed in 64 bits. Numba's processors store the low bytes first, so that also serves a
SciPy built with 32-bit integers. LAPACK's error code must likewise be a 64-bit zero.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address

from .jit import Array, instruction

LOWER, PLAIN, TRANSPOSED = b"LNT"


def new_error_code() -> Array:
    return np.zeros(1, np.int64)


def _routine(library: str, name: str) -> Callable[..., None]:
    # By name, because an address would not hold in the next process that loads the kernel.
    symbol = f"fastboost_{name}"
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    llvm.add_symbol(symbol, address)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = []
        values = cgutils.unpack_tuple(builder, arguments[0])
        for kind, value in zip(signature.args[0], values, strict=True):
            if isinstance(kind, types.Array):
                pointer = context.make_array(kind)(context, builder, value).data
            else:
                wanted = types.int64 if isinstance(kind, types.Integer) else types.float64
                pointer = cgutils.alloca_once_value(
                    builder, context.cast(builder, value, kind, wanted)
                )
            pointers.append(builder.bitcast(pointer, cgutils.voidptr_t))
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, symbol), pointers
        )
        return context.get_dummy_value()

    def lowering(typing_context: Any, *arguments: Any) -> Any:
        return types.void(types.StarArgTuple.from_types(arguments)), generate

    @instruction(lowering)
    def call(*arguments: Any) -> None:
        slots = [np.asarray(argument) for argument in arguments]
        function = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(slots))(address)
        function(*(slot.ctypes.data for slot in slots))

    return call


dsyrk = _routine("blas", "dsyrk")
dtrsv = _routine("blas", "dtrsv")
dpotrf = _routine("lapack", "dpotrf")
