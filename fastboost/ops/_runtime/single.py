"""An exponential in float32, whose vectors hold twice as many numbers and need half the terms."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from .instructions import _reinterpret
from .jit import Array, _options, inline, instruction
from .vector import exp

# Every constant is a float32, since one float64 would widen the whole expression.
_LN2_HIGH, _LN2_LOW = np.float32(0.693359375), np.float32(math.log(2) - 0.693359375)
_LOG2_E = np.float32(1 / math.log(2))
_ROUNDER = np.float32(1.5 * 2**23 + 127)  # adding it leaves k's biased exponent in the low bits
_SERIES = tuple(np.float32(1 / math.factorial(power)) for power in range(7))
_LEAST, _ZERO = np.float32(-87.0), np.float32(0.0)


@instruction(_reinterpret(types.float32, types.int32))
def _bits_of(value: Any) -> Any:
    return int(np.float32(value).view(np.int32))


@instruction(_reinterpret(types.int32, types.float32))
def _from_bits(bits: Any) -> Any:
    return np.int32(bits).view(np.float32)


@inline("contract")
def _exp_single(x: Any) -> Any:
    """e**x for x <= 0, to 3e-7. What would be a denormal is 0."""
    vanishes = x < _LEAST
    x = _ZERO if vanishes else x
    shifted = x * _LOG2_E + _ROUNDER
    k = shifted - _ROUNDER
    r, c = x - k * _LN2_HIGH - k * _LN2_LOW, _SERIES
    series = (((((c[6] * r + c[5]) * r + c[4]) * r + c[3]) * r + c[2]) * r + c[1]) * r + c[0]
    return _ZERO if vanishes else series * _from_bits(np.int32((_bits_of(shifted) & 255) << 23))


def _in_single(out: Array, x: Any) -> Any:
    return _exp_single(np.float32(x))


def _in_double(out: Array, x: Any) -> Any:
    return exp(x)


def exp_for(out: Array, x: Any) -> Any:
    """e**x for x <= 0, in the precision of the array that it is meant for."""
    return (_in_single if out.dtype == np.float32 else _in_double)(out, x)


@overload(exp_for, jit_options={"forceinline": True, **_options(())})
def _choose_exp(out: Array, x: Any) -> Any:
    return _in_single if out.dtype == types.float32 else _in_double
