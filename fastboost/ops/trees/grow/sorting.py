"""Sorting inside a kernel, where NumPy's sort would have to allocate."""

import numpy as np

from ..._runtime import Array, inline, wide_vectors

INDEX_BITS = 16


def new_counts() -> Array:
    return np.zeros((4, 256), np.uint32)


@inline()
def sort_few(unsorted: Array, out: Array) -> None:
    """Place distinct keys by counting the lesser ones, which vectorises and has no branch."""
    wide_vectors()
    for i in range(len(unsorted)):
        key, place = unsorted[i], 0
        for j in range(len(unsorted)):
            place += unsorted[j] < key
        out[np.uint64(place)] = key


@inline()
def sort_keys(keys: Array, spare: Array, counts: Array, few: int) -> None:
    """Sort keys that are each a 32-bit number above an index. The indices start out ascending."""
    count = len(keys)
    if count <= few:
        for i in range(count):
            spare[i] = keys[i]
        sort_few(spare[:count], keys)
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
