"""A forest's votes as one TreeEnsemble node."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from ...ops._runtime import Array
from ...ops.trees.predict.forest import Forest
from .graph import ML, Graph
from .inputs import FIRST_CODE

_AT_MOST, _IS_MEMBER = 0, 6  # ONNX's modes of a split


def tree_votes(
    graph: Graph, table: str, forest: Forest, votes: Array, columns: Array, width: int
) -> str:
    """[row, width]: what `Forest.add_votes` adds."""
    lists = _Lists()
    for index, first_column in enumerate(columns):
        nodes = forest.nodes[forest.roots[index] : forest.roots[index + 1]]
        own_votes = votes[forest.roots[index] : forest.roots[index + 1]]
        leaf_votes = own_votes * (nodes["child"] == 0)[:, None]
        # An ONNX leaf votes in one column, so a tree is repeated until all its votes are cast.
        targets = np.argsort(leaf_votes == 0, axis=1, kind="stable")
        weights = np.take_along_axis(leaf_votes, targets, axis=1)
        for turn in range(max(1, np.count_nonzero(leaf_votes, axis=1).max())):
            lists.add_tree(
                nodes, forest.category_sets, targets[:, turn] + first_column, weights[:, turn]
            )
    return graph.op("TreeEnsemble", table, domain=ML, n_targets=width, **lists.attributes())


class _Lists:
    """The attributes of a TreeEnsemble, which has its splits and its leaves in separate lists."""

    def __init__(self) -> None:
        self._parts: dict[str, list[Any]] = defaultdict(list)
        self._n_splits = self._n_leaves = 0

    def add_tree(self, nodes: Array, sets: Array, targets: Array, weights: Array) -> None:
        if len(nodes) == 1:  # every ONNX tree begins with a split
            nodes, targets, weights = (each.repeat(3) for each in (nodes, targets, weights))
            nodes["child"][0] = 1
        is_leaf, order = nodes["child"] == 0, _splits_depth_first(nodes["child"].tolist())
        places = self._n_leaves + np.cumsum(is_leaf) - 1
        places[order] = self._n_splits + np.arange(len(order))
        splits = nodes[order]
        left, right, is_set = splits["child"], splits["child"] + 1, splits["category_set"] >= 0
        additions = {
            "tree_roots": [self._n_splits],
            "nodes_featureids": splits["feature"],
            "nodes_modes": np.where(is_set, _IS_MEMBER, _AT_MOST).astype(np.uint8),
            "nodes_splits": splits["threshold"],
            "nodes_missing_value_tracks_true": splits["missing_left"],
            "nodes_truenodeids": places[left],
            "nodes_trueleafs": is_leaf[left].astype(np.int64),
            "nodes_falsenodeids": places[right],
            "nodes_falseleafs": is_leaf[right].astype(np.int64),
            "leaf_targetids": targets[is_leaf],
            "leaf_weights": weights[is_leaf],
        }
        for name, values in additions.items():
            self._parts[name].append(values)
        for bits in sets[splits["category_set"][is_set]]:
            codes = np.flatnonzero(np.unpackbits(bits, bitorder="little")) + FIRST_CODE
            # NaN ends a set. One that is empty gets a member that matches nothing.
            self._parts["membership_values"] += [codes if len(codes) else [-1], [math.nan]]
        self._n_splits += len(order)
        self._n_leaves += len(nodes) - len(order)

    def attributes(self) -> dict[str, Any]:
        tensors = ("nodes_modes", "nodes_splits", "leaf_weights", "membership_values")
        joined = {name: np.concatenate(parts) for name, parts in self._parts.items()}
        return {name: each if name in tensors else each.tolist() for name, each in joined.items()}


def _splits_depth_first(children: list[int]) -> list[int]:
    """Runtimes hand out the sets either as they descend or as listed, so both must be the same."""
    order, pending = [], [0]
    while pending:
        node = pending.pop()
        if children[node]:
            order.append(node)
            pending += (children[node] + 1, children[node])
    return order
