"""The few processor instructions and hints that Numba does not expose.

Each plain function says what the instruction does, and the function above it says that to LLVM.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from .jit import Array, instruction
from .numba_internals import add_function_attribute


def _reinterpret(source: Any, target: Any) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(target))

    return lambda typing_context, value: (target(source), generate)


@instruction(_reinterpret(types.float64, types.int64))
def bits_of(value: float) -> Any:
    return np.float64(value).view(np.int64)


@instruction(_reinterpret(types.int64, types.float64))
def from_bits(bits: int) -> Any:
    return np.int64(bits).view(np.float64)


def _select(prefers_second: Callable[[Any, Any], bool]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compare = context.get_function(prefers_second, types.boolean(*signature.args))
        is_float = isinstance(signature.return_type, types.Float)
        flags = sorted(context.fastmath.flags) if is_float and context.fastmath else []
        return builder.select(compare(builder, arguments), arguments[1], arguments[0], flags=flags)

    def lowering(typing_context: Any, first: Any, second: Any) -> Any:
        common = typing_context.unify_types(first, second)
        return common(common, common), generate

    return lowering


@instruction(_select(operator.gt))
def lesser(first: Any, second: Any) -> Any:
    """`min` with the caller's fast-math flags, without which a running minimum stays scalar."""
    return min(first, second)


@instruction(_select(operator.lt))
def greater(first: Any, second: Any) -> Any:
    """`max`, in the same way."""
    return max(first, second)


def _fma(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = ir.DoubleType()
        function_type = ir.FunctionType(double, [double] * 3)
        function = builder.module.declare_intrinsic("llvm.fmuladd", [double], function_type)
        return builder.call(function, arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


@instruction(_fma)
def fma(a: float, b: float, c: float) -> float:
    """Rounded the same way in every kernel, vectorised or not."""
    return a * b + c


def _wide_vectors(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        add_function_attribute(builder.function, '"prefer-vector-width"="512"')
        return context.get_dummy_value()

    return types.void(), generate


@instruction(_wide_vectors)
def wide_vectors() -> None:
    """Vectorise the calling function's loops with 512 bits, even on Intel processors."""


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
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


@instruction(_prefetch)
def prefetch(array: Array, index: int) -> None:
    """Start loading `array[index]`. An index out of range is harmless."""


def _add_lanes(typing_context: Any, array: Any, index: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector_type = ir.VectorType(ir.DoubleType(), len(values))
        vector = ir.Constant(vector_type, ir.Undefined)
        for lane, value in enumerate(cgutils.unpack_tuple(builder, arguments[2])):
            vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
        address = element_address(context, builder, signature.args, arguments)
        address = builder.bitcast(address, vector_type.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=8), vector), address, align=8)
        return context.get_dummy_value()

    return types.void(array, types.intp, types.UniTuple(types.float64, len(values))), generate


@instruction(_add_lanes)
def add_lanes(array: Array, index: Any, values: tuple[float, ...]) -> None:
    """One vector addition to consecutive floats."""
    array[index:][: len(values)] += values


def _copy_eight(
    typing_context: Any, array: Any, index: Any, source: Any, source_index: Any, offset: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        eight = ir.VectorType(ir.IntType(32), 8)
        target = element_address(context, builder, signature.args, arguments)
        origin = element_address(context, builder, signature.args[2:], arguments[2:])
        offsets = broadcast(builder, arguments[4], 8)
        values = builder.load(builder.bitcast(origin, eight.as_pointer()), align=4)
        builder.store(
            builder.add(values, offsets), builder.bitcast(target, eight.as_pointer()), align=4
        )
        return context.get_dummy_value()

    return types.void(array, types.intp, source, types.intp, types.uint32), generate


@instruction(_copy_eight)
def copy_eight(array: Array, index: int, source: Array, source_index: Any, offset: int) -> None:
    """For 32-bit integers."""
    array[index:][:8] = source[source_index:][:8] + offset


def broadcast(builder: Any, value: Any, n_lanes: int) -> Any:
    """A vector with this value in every lane."""
    vector, index = ir.VectorType(value.type, n_lanes), ir.IntType(32)
    first = builder.insert_element(vector(ir.Undefined), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, n_lanes)(None))


def element_address(context: Any, builder: Any, argument_types: Any, arguments: Any) -> Any:
    """Of `array[index]`, which are the first two arguments."""
    array = context.make_array(argument_types[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])
