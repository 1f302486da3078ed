"""Copying some of eight integers at once, which Numba cannot say.

One at a time, each store's address waits for the load before it, and that takes a dozen cycles.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .instructions import element_address
from .jit import Array, instruction


def _part_eight(
    typing_context: Any, array: Any, index: Any, spare: Any, n_moved: Any, mask: Any, least: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, byte = ir.IntType(64), ir.IntType(8)
        eight, flags = ir.VectorType(word, 8), ir.VectorType(ir.IntType(1), 8)
        compress = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(eight, [eight, flags, eight]),
            "llvm.experimental.vector.compress.v8i64",
        )

        def address(argument: int, offset: Any) -> Any:
            pair = signature.args[argument:], (arguments[argument], offset)
            return builder.bitcast(element_address(context, builder, *pair), eight.as_pointer())

        def spread(value: Any) -> Any:
            one = builder.insert_element(eight(ir.Undefined), value, ir.IntType(32)(0))
            return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), 8)([0] * 8))

        values = builder.load(address(0, arguments[1]), align=8)
        keys = builder.and_(values, spread(arguments[4]))
        for comparison, target in (
            ("<", address(0, builder.sub(arguments[1], arguments[3]))),
            (">=", address(2, arguments[3])),
        ):
            is_chosen = builder.icmp_signed(comparison, keys, spread(arguments[5]))
            builder.store(builder.call(compress, [values, is_chosen, values]), target, align=8)
        return builder.zext(builder.ctpop(builder.bitcast(is_chosen, byte)), word)

    return types.int64(array, types.int64, spare, types.int64, types.int64, types.int64), generate


@instruction(_part_eight)
def part_eight(array: Array, index: int, spare: Array, n_moved: int, mask: int, least: int) -> int:
    """Of eight int64s from `index`, move those with `value & mask >= least`, and count them.

    They go to `spare[n_moved:]`, and the others close up at `array[index - n_moved:]`. Eight places
    may be overwritten in each.
    """
    values = array[index : index + 8].copy()
    moved, kept = values[values & mask >= least], values[values & mask < least]
    spare[n_moved:][: len(moved)], array[index - n_moved :][: len(kept)] = moved, kept
    return len(moved)
