"""Whether stored nodes are safe for compiled kernels to follow."""

import math

from ..._runtime import Array, kernel, read_only

_FAULTS = (None, "child", "feature", "category_set", "threshold", "leaf")
_NONE, _CHILD, _FEATURE, _CATEGORY_SET, _THRESHOLD, _LEAF = range(len(_FAULTS))


def find_fault(nodes: Array, roots: Array, n_features: int, n_sets: int) -> str | None:
    """What is wrong with the first bad node. `roots` must rise from 0 to the number of nodes."""
    return _FAULTS[_find_fault(nodes, read_only(roots), n_features, n_sets)]


@kernel()
def _find_fault(nodes: Array, roots: Array, n_features: int, n_sets: int) -> int:
    """Nodes must be numbered level by level, so that every walk ends in a leaf of its own tree."""
    for tree in range(len(roots) - 1):
        size, n_reached = roots[tree + 1] - roots[tree], 1
        for place in range(size):
            node = nodes[roots[tree] + place]
            if place >= n_reached or (node.child != 0 and node.child != n_reached):
                return _CHILD
            n_reached += 2 * (node.child != 0)
            if not 0 <= node.feature < n_features:
                return _FEATURE
            if not -1 <= node.category_set < n_sets:
                return _CATEGORY_SET
            if node.threshold != node.threshold:
                return _THRESHOLD
            sends_all_left = (node.threshold == math.inf) & (node.missing_left == 1)
            if node.child == 0 and not (sends_all_left and node.category_set == -1):
                return _LEAF
        if n_reached != size:
            return _CHILD
    return _NONE
