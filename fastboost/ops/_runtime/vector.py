"""Arithmetic that vectorises, and the few processor hints that Numba does not expose.

Without SVML, `math.exp` and `math.log1p` are calls that keep a loop scalar. These versions are
branch-free polynomials, good to 2 ulps, that the loop around them vectorises.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .compiler import WIDE_VECTORS
from .jit import Array, inline

_LN2_HIGH = 0.693147180369123816490  # ends in 21 zero bits, so small multiples are exact
_LN2_LOW = 1.90821492927058770002e-10
_LOG2_E = 1 / math.log(2.0)
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(14))
_ATANH_SERIES = tuple(2 / (2 * power + 3) for power in range(10))
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def aligned_zeros(shape: tuple[int, int], dtype: Any = np.float64) -> Array:
    """Zeros that start a cache line. A vector that straddles two takes twice as long to load."""
    size = shape[0] * shape[1]
    if size < 1024:
        return np.zeros(shape, dtype)
    memory = np.zeros(size + 64, dtype)
    return memory[-memory.ctypes.data % 64 // memory.itemsize :][:size].reshape(shape)


@inline("contract")
def exp(x: float) -> float:
    """e**x, as 2**k * e**r with |r| <= ln(2) / 2."""
    vanishes = x < -745.2
    x = 0.0 if vanishes else x  # an underflow would cost a hundred cycles on some processors
    x = 710.0 if x > 710.0 else x
    shifted = x * _LOG2_E + _ROUNDER
    k = shifted - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    c, r2 = _EXP_SERIES, r * r
    even = ((((c[12] * r2 + c[10]) * r2 + c[8]) * r2 + c[6]) * r2 + c[4]) * r2 + c[2]
    odd = ((((c[13] * r2 + c[11]) * r2 + c[9]) * r2 + c[7]) * r2 + c[5]) * r2 + c[3]
    series = 1.0 + ((odd * r + even) * r2 + r)
    # Two factors, because 2**k alone is out of range at both ends.
    power = bits_of(shifted) - bits_of(_ROUNDER)
    half = power >> 1
    result = series * _from_bits((half + 1023) << 52) * _from_bits((power - half + 1023) << 52)
    return 0.0 if vanishes else result


@inline("contract")
def log1p(x: float) -> float:
    """ln(1 + x), as k ln(2) + 2 atanh(f / (2 + f)) with 1 + x = 2**k * (1 + f)."""
    total = 1.0 + x
    power = (bits_of(total) - _SQRT_HALF_BITS) >> 52
    f = _from_bits(bits_of(total) - (power << 52)) - 1.0
    k = _from_bits(bits_of(_ROUNDER) + power) - _ROUNDER
    s = f / (2.0 + f)
    c, z = _ATANH_SERIES, s * s
    z2 = z * z
    even = (((c[8] * z2 + c[6]) * z2 + c[4]) * z2 + c[2]) * z2 + c[0]
    odd = (((c[9] * z2 + c[7]) * z2 + c[5]) * z2 + c[3]) * z2 + c[1]
    lost = (x - (total - 1.0)) / total  # what rounding took from 1 + x
    result = k * _LN2_HIGH + (f - (s * (f - z * (odd * z + even)) - (lost + k * _LN2_LOW)))
    result = x if x == math.inf else result
    result = -math.inf if x == -1.0 else result
    return result if x >= -1.0 else math.nan


@intrinsic
def bits_of(typing_context: Any, x: Any) -> Any:
    return types.int64(types.float64), _reinterpret


@intrinsic
def _from_bits(typing_context: Any, bits: Any) -> Any:
    return types.float64(types.int64), _reinterpret


def _reinterpret(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@intrinsic
def fma(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded the same way in every kernel, vectorised or not."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = ir.DoubleType()
        function_type = ir.FunctionType(double, [double] * 3)
        function = builder.module.declare_intrinsic("llvm.fmuladd", [double], function_type)
        return builder.call(function, arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


@intrinsic
def wide_vectors(typing_context: Any) -> Any:
    """Vectorise and unroll the calling kernel's loops, with 512 bits even on Intel processors.

    Other kernels get neither, and compile faster for it.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # llvmlite's own `add` refuses attributes that it does not know.
        set.add(builder.function.attributes, WIDE_VECTORS)
        return context.get_dummy_value()

    return types.void(), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]`. An index out of range is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        address = builder.bitcast(
            element_address(context, builder, signature.args, arguments), cgutils.voidptr_t
        )
        builder.call(function, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate


@intrinsic
def add_pair(typing_context: Any, array: Any, index: Any, first: Any, second: Any) -> Any:
    """Add to `array[index]` and `array[index + 1]` with one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pair_type = ir.VectorType(ir.DoubleType(), 2)
        pair = ir.Constant(pair_type, ir.Undefined)
        for lane in range(2):
            pair = builder.insert_element(pair, arguments[2 + lane], ir.IntType(32)(lane))
        address = element_address(context, builder, signature.args, arguments)
        address = builder.bitcast(address, pair_type.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=8), pair), address, align=8)
        return context.get_dummy_value()

    return types.void(array, types.intp, types.float64, types.float64), generate


@intrinsic
def copy_eight(
    typing_context: Any, array: Any, index: Any, source: Any, source_index: Any, offset: Any
) -> Any:
    """`array[index:][:8] = source[source_index:][:8] + offset`, for 32-bit integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        eight = ir.VectorType(ir.IntType(32), 8)
        target = element_address(context, builder, signature.args, arguments)
        origin = element_address(context, builder, signature.args[2:], arguments[2:])
        offsets = builder.insert_element(eight(ir.Undefined), arguments[4], ir.IntType(32)(0))
        offsets = builder.shuffle_vector(offsets, offsets, eight([0] * 8))
        values = builder.load(builder.bitcast(origin, eight.as_pointer()), align=4)
        builder.store(
            builder.add(values, offsets), builder.bitcast(target, eight.as_pointer()), align=4
        )
        return context.get_dummy_value()

    return types.void(array, types.intp, source, types.intp, types.uint32), generate


def element_address(context: Any, builder: Any, argument_types: Any, arguments: Any) -> Any:
    """Of `array[index]`, which are the first two arguments."""
    array = context.make_array(argument_types[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])
