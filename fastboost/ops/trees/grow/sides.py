"""Routing where each worker has only some columns: a split's owner tells the others the sides.

`sides[word]` has a bit for each of 64 rows, which is set if the row goes right. Kernels take a
range of those words.
"""

import numpy as np

from ..._runtime import Array, greater, kernel, wide_vectors
from ..nodes import goes_right
from .growth import Growth

WORD = 64


@kernel()
def find_sides(first: int, stop: int, X: Array, growth: Growth, sets: Array, sides: Array) -> None:
    """Fill the bits of the rows whose node has just been split on a column of X; others get 0."""
    wide_vectors()
    is_root, root = growth.level[0].first_parent == 0, growth.nodes[0]
    for word in range(first, stop):
        rows, bits = slice(WORD * word, WORD * (word + 1)), np.int64(0)
        places, block = growth.node_of_row[rows], X[rows]
        if is_root:  # the rows may still be in the last tree's leaves
            values = block[:, root.feature]
            for row in range(len(places)):
                bits |= np.int64(goes_right(root, np.float64(values[row]), sets)) << row
        else:
            for row in range(len(places)):
                split = growth.nodes[places[row]]
                is_here = split.feature < X.shape[1]
                value = np.float64(block[row, np.uint32(split.feature * is_here)])
                bits |= np.int64(is_here & goes_right(split, value, sets)) << row
        sides[word] = bits


@kernel()
def follow_sides(first: int, stop: int, growth: Growth, sides: Array) -> None:
    """Move the rows of the nodes just split to the children that their bits name."""
    wide_vectors()
    is_root, nodes = growth.level[0].first_parent == 0, growth.nodes
    for word in range(first, stop):
        places, bits = growth.node_of_row[WORD * word : WORD * (word + 1)], sides[word]
        if is_root:
            child = nodes[0].child
            for row in range(len(places)):
                places[row] = child + (bits >> row & 1)
        else:
            for row in range(len(places)):  # a leaf has child 0, and so keeps its rows
                node = places[row]
                places[row] = greater(np.int64(node), nodes[node].child + (bits >> row & 1))
