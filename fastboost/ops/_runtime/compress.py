"""Parting an array in order, a vector at a time, which Numba cannot say.

One at a time, each store's address waits for the load before it, and that takes a dozen cycles.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .instructions import broadcast, element_address
from .jit import Array, inline, instruction

LANES = 8


@inline()
def part_in_order(array: Array, keys: Array, mask: int, least: int, spare: Array) -> int:
    """Move the integers whose `key & mask >= least` to the end, and count them.

    `keys` may be the array itself. `spare` must be longer than it by `LANES`.
    """
    n_moved, n_whole = 0, len(array) // LANES * LANES
    for i in range(0, n_whole, LANES):
        n_moved += _part_lanes(array, keys, spare, i, n_moved, mask, least)
    for i in range(n_whole, len(array)):
        is_moved = keys[i] & mask >= least
        array[i - n_moved] = spare[n_moved] = array[i]
        n_moved += is_moved
    moved = array[len(array) - n_moved :]
    for i in range(len(moved)):
        moved[i] = spare[i]
    return n_moved


def _lower_part_lanes(
    typing_context: Any, array: Any, keys: Any, spare: Any, i: Any, n: Any, mask: Any, least: Any
) -> Any:
    kinds = array, keys, spare

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        *arrays, index, n_moved, mask, least = arguments
        word, flags = ir.IntType(64), ir.VectorType(ir.IntType(1), LANES)

        def address(which: int, offset: Any) -> Any:
            element = element_address(context, builder, kinds[which:], (arrays[which], offset))
            vector = ir.VectorType(ir.IntType(kinds[which].dtype.bitwidth), LANES)
            return builder.bitcast(element, vector.as_pointer())

        values, keys = (builder.load(address(which, index), align=1) for which in (0, 1))
        masks, leasts = (
            broadcast(builder, context.cast(builder, each, types.int64, kinds[1].dtype), LANES)
            for each in (mask, least)
        )
        compress = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(values.type, [values.type, flags, values.type]),
            f"llvm.experimental.vector.compress.v{LANES}{values.type.element}",
        )
        is_moved = builder.icmp_signed(">=", builder.and_(keys, masks), leasts)
        for is_chosen, target in (
            (builder.not_(is_moved), address(0, builder.sub(index, n_moved))),
            (is_moved, address(2, n_moved)),
        ):
            builder.store(builder.call(compress, [values, is_chosen, values]), target, align=1)
        return builder.zext(builder.ctpop(builder.bitcast(is_moved, ir.IntType(LANES))), word)

    return types.int64(*kinds, *[types.int64] * 4), generate


@instruction(_lower_part_lanes)
def _part_lanes(
    array: Array, keys: Array, spare: Array, index: int, n_moved: int, mask: int, least: int
) -> int:
    """Part the lanes from `index`, and count those that are moved.

    They go to `spare[n_moved:]`, and the others close up at `array[index - n_moved:]`. A whole
    vector may be overwritten in each.
    """
    values, is_moved = array[index : index + LANES], keys[index : index + LANES] & mask >= least
    moved, kept = values[is_moved], values[~is_moved]
    spare[n_moved:][: len(moved)], array[index - n_moved :][: len(kept)] = moved, kept
    return len(moved)
