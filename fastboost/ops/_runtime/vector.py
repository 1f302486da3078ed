"""Arithmetic that vectorises.

Without SVML, `math.exp` and `math.log1p` are calls that keep a loop scalar. These versions are
branch-free polynomials, good to 2 ulps, that the loop around them vectorises.
"""

import math
from typing import Any

import numpy as np

from .instructions import bits_of, from_bits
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
    result = series * from_bits((half + 1023) << 52) * from_bits((power - half + 1023) << 52)
    return 0.0 if vanishes else result


@inline("contract")
def log(x: float) -> float:
    """ln(x) for a positive, normal and finite x."""
    return _log_plus(x, 0.0)


@inline("contract")
def log1p(x: float) -> float:
    """ln(1 + x)."""
    total = 1.0 + x
    result = _log_plus(total, (x - (total - 1.0)) / total)  # with what rounding took from 1 + x
    result = x if x == math.inf else result
    result = -math.inf if x == -1.0 else result
    return result if x >= -1.0 else math.nan


@inline("contract")
def _log_plus(total: float, lost: float) -> float:
    """ln(total) + lost, as k ln(2) + 2 atanh(f / (2 + f)) with total = 2**k * (1 + f)."""
    power = (bits_of(total) - _SQRT_HALF_BITS) >> 52
    f = from_bits(bits_of(total) - (power << 52)) - 1.0
    k = from_bits(bits_of(_ROUNDER) + power) - _ROUNDER
    s = f / (2.0 + f)
    c, z = _ATANH_SERIES, s * s
    z2 = z * z
    even = (((c[8] * z2 + c[6]) * z2 + c[4]) * z2 + c[2]) * z2 + c[0]
    odd = (((c[9] * z2 + c[7]) * z2 + c[5]) * z2 + c[3]) * z2 + c[1]
    return k * _LN2_HIGH + (f - (s * (f - z * (odd * z + even)) - (lost + k * _LN2_LOW)))
