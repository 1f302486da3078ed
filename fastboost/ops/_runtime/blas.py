"""SciPy's BLAS and LAPACK for kernels, which work in place and without the GIL.

The routines take Fortran's arguments, so a C-ordered matrix is their transpose.
"""

from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

LOWER, PLAIN, TRANSPOSED = b"LNT"


def _routine(library: str, name: str) -> Any:
    # By name, because an address would not hold in the next process that loads the kernel.
    symbol = f"fastboost_{name}"
    llvm.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = []
        values = cgutils.unpack_tuple(builder, arguments[0])
        for kind, value in zip(signature.args[0], values, strict=True):
            if isinstance(kind, types.Array):
                pointer = context.make_array(kind)(context, builder, value).data
            else:  # a letter is the low byte of an integer
                wanted = types.int32 if isinstance(kind, types.Integer) else types.float64
                pointer = cgutils.alloca_once_value(
                    builder, context.cast(builder, value, kind, wanted)
                )
            pointers.append(builder.bitcast(pointer, cgutils.voidptr_t))
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, symbol), pointers
        )
        return context.get_dummy_value()

    @intrinsic
    def call(typing_context: Any, *arguments: Any) -> Any:
        return types.void(types.StarArgTuple.from_types(arguments)), generate

    return call


dsyrk, dtrsv, dpotrf = (
    _routine("blas", "dsyrk"),
    _routine("blas", "dtrsv"),
    _routine("lapack", "dpotrf"),
)
