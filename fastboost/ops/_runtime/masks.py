"""Comparing 64 bytes at once into the bits of one number, and finding those bits."""

from typing import Any

from llvmlite import ir
from numba import types

from .instructions import broadcast, element_address
from .jit import Array, instruction

MASK_WIDTH = 64


def _mask_within(
    typing_context: Any, array: Any, index: Any, low: Any, high: Any, count: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, vector = ir.IntType(MASK_WIDTH), ir.VectorType(ir.IntType(8), MASK_WIDTH)
        address = element_address(context, builder, signature.args, arguments)
        values = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        lows = broadcast(builder, arguments[2], MASK_WIDTH)
        offsets = builder.sub(values, lows)  # those below `low` wrap around
        widths = broadcast(builder, builder.sub(arguments[3], arguments[2]), MASK_WIDTH)
        mask = builder.bitcast(builder.icmp_unsigned("<=", offsets, widths), wide)
        shortened = builder.and_(mask, builder.not_(builder.shl(wide(-1), arguments[4])))
        is_short = builder.icmp_signed("<", arguments[4], wide(MASK_WIDTH))
        return builder.select(is_short, shortened, mask)

    return types.int64(array, types.int64, types.uint8, types.uint8, types.int64), generate


@instruction(_mask_within)
def mask_within(array: Array, index: int, low: Any, high: Any, count: int) -> int:
    """Bit i is set if `low <= array[index + i] <= high` and `i < count`. It reads 64 bytes."""
    return sum(1 << i for i in range(min(count, MASK_WIDTH)) if low <= array[index + i] <= high)


def _lowest_bit(typing_context: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@instruction(_lowest_bit)
def lowest_bit(mask: int) -> int:
    """The index of the lowest set bit. There must be one."""
    return (mask & -mask).bit_length() - 1
