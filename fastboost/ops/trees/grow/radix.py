"""Sorting inside a kernel, where NumPy's sort would have to allocate."""

import numpy as np

from ..._runtime import Array, inline

INDEX_BITS = 16


def new_counts() -> Array:
    return np.zeros((4, 256), np.uint32)


@inline()
def sort_keys(keys: Array, count: int, spare: Array, counts: Array, few: int) -> None:
    """Sort the first keys, each a 32-bit number above an index. The indices start out ascending."""
    if count <= few:
        for i in range(1, count):
            key, j = keys[i], i
            while j and keys[j - 1] > key:
                keys[j] = keys[j - 1]
                j -= 1
            keys[j] = key
        return
    for digit in range(4):
        for value in range(256):
            counts[digit, value] = 0
    for i in range(count):
        for digit in range(4):
            counts[digit, keys[i] >> INDEX_BITS + 8 * digit & 255] += 1
    for digit in range(4):
        places, total = counts[digit], 0
        for value in range(256):
            places[value], total = total, total + places[value]
        for i in range(count):
            value = keys[i] >> INDEX_BITS + 8 * digit & 255
            spare[places[value]] = keys[i]
            places[value] += 1
        keys, spare = spare, keys
