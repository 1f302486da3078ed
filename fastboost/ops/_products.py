"""Products of a block of rows with a vector, four rows at a time to share the vector's loads.

A compiled kernel calls both on one block while it is in cache, and so reads a matrix from memory
once, where two BLAS calls would read it twice.
"""

from ._runtime import Array, inline, wide_vectors


@inline("reassoc", "contract")
def multiply(rows: Array, vector: Array, out: Array) -> None:
    """out = rows @ vector"""
    wide_vectors()
    whole = len(rows) // 4 * 4
    for row in range(0, whole, 4):
        a = b = c = d = 0.0
        for i in range(rows.shape[1]):
            a += rows[row, i] * vector[i]
            b += rows[row + 1, i] * vector[i]
            c += rows[row + 2, i] * vector[i]
            d += rows[row + 3, i] * vector[i]
        out[row], out[row + 1], out[row + 2], out[row + 3] = a, b, c, d
    for row in range(whole, len(rows)):
        out[row] = dot(rows[row], vector)


@inline("reassoc", "contract")
def dot(first: Array, second: Array) -> float:
    wide_vectors()
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@inline("contract")
def add_transposed(rows: Array, vector: Array, out: Array) -> None:
    """out += rows.T @ vector, without reading rows whose factor is zero."""
    wide_vectors()
    n_waiting = i = j = k = 0
    for row in range(len(rows)):
        if vector[row] == 0:
            continue
        if n_waiting == 3:
            a, b, c, d = vector[i], vector[j], vector[k], vector[row]
            first, second, third, fourth = rows[i], rows[j], rows[k], rows[row]
            for column in range(len(first)):
                pair = a * first[column] + b * second[column]
                out[column] += pair + c * third[column] + d * fourth[column]
        i, j, k, n_waiting = j, k, row, (n_waiting + 1) & 3
    for _ in range(n_waiting):
        factor, line, j, k = vector[k], rows[k], i, j
        for column in range(len(line)):
            out[column] += factor * line[column]


def count_parts(n_rows: int, n_columns: int) -> int:
    """How many parts a sum over rows has. It ignores the threads, so the sum does too."""
    size = n_rows * (n_columns + 16)
    return max(1, min(n_rows // 32, 16 if size > 2**18 else 1), size // 2**24)
