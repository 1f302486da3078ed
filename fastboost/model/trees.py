"""Boosted trees as one forest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._state import State, require, stored_array, stored_floats
from ..data import Shard
from ..ops._runtime import Array
from ..ops.trees.nodes import NODE, trees_of_nodes
from ..ops.trees.predict.forest import Forest
from ..ops.trees.predict.integrity import find_fault
from .members import Member, Members


@dataclass(frozen=True, eq=False)
class TreeMembers(Members):
    kind = "trees"

    forest: Forest
    values: Array  # [node, class]: the training weights in each leaf; or [node, 1]: its mean
    votes: Array  # [node, column]
    columns: Array  # [tree]: the first score column that it votes in

    @classmethod
    def of(cls, members: Sequence[Member]) -> Self:
        trees = [member.model for member in members]
        sizes = [len(tree.nodes) for tree in trees]
        return cls(
            _join([tree.nodes for tree in trees], sizes, [tree.category_sets for tree in trees]),
            _stack([tree.values for tree in trees]),
            _stack([member.votes for member in members]),
            np.array([member.column for member in members], np.int64),
        )

    def __len__(self) -> int:
        return len(self.forest)

    @property
    def n_parameters(self) -> float:
        return float(np.count_nonzero(self.forest.nodes["child"]))

    def part(self, start: int, stop: int) -> Self:
        nodes = slice(self.forest.roots[start], self.forest.roots[stop])
        forest = self.forest.trees(start, stop)
        return type(self)(forest, self.values[nodes], self.votes[nodes], self.columns[start:stop])

    def followed_by(self, other: Self) -> Self:
        forests = (self.forest, other.forest)
        sizes = np.concatenate([np.diff(forest.roots) for forest in forests])
        return type(self)(
            _join([f.nodes for f in forests], sizes, [_used_sets(f) for f in forests]),
            np.concatenate((self.values, other.values)),
            np.concatenate((self.votes, other.votes)),
            np.concatenate((self.columns, other.columns)),
        )

    def add_votes(self, X: Any, scores: Array) -> None:
        self._vote(X, self.columns, scores)

    def outputs(self, X: Any) -> Array:
        outputs = np.zeros((X.shape[0], len(self)))
        self._vote(X, np.arange(len(self)), outputs)
        return outputs

    def add_in_stages(self, X: Any, scores: Array, stride: int) -> Iterator[None]:
        for start in range(0, len(self), stride):
            part = self.part(start, start + stride)
            part._vote(X, part.columns, scores, check=start == 0)
            yield

    def _vote(self, X: Any, columns: Array, scores: Array, check: bool = True) -> None:
        if isinstance(X, Shard):
            X.add_votes(self.forest, self.votes, columns, scores)
        else:
            self.forest.add_votes(X, self.votes, columns, scores, check)

    def importances(self, n_features: int, weights: Array) -> Array:
        nodes, tree_of_node = self.forest.nodes, trees_of_nodes(self.forest.roots)
        totals = np.bincount(tree_of_node, nodes["gain"], len(self))
        shares = nodes["gain"] / np.where(totals > 0, totals, 1.0)[tree_of_node]
        sums = np.bincount(nodes["feature"], shares * weights[tree_of_node], n_features)
        return sums.astype(np.float64)  # without trees they are integers

    def thresholds(self, feature: int) -> Array:
        return self.forest.thresholds(feature)

    def state(self) -> State:
        nodes = self.forest.nodes
        return {
            **{name: nodes[name].copy() for name in NODE.names or ()},
            "roots": self.forest.roots,
            "category_sets": self.forest.category_sets,
            "values": self.values,
            "votes": self.votes,
            "columns": self.columns,
        }

    @classmethod
    def from_state(cls, state: State, n_features: int, n_columns: int) -> Self:
        roots = stored_array(state, "roots", np.int64, None)
        require(len(roots) and roots[0] == 0 and (roots[1:] > roots[:-1]).all(), "roots")
        values = stored_floats(state, "values", int(roots[-1]), None)
        votes = stored_floats(state, "votes", len(values), None)
        columns = stored_array(state, "columns", np.int64, len(roots) - 1)
        require(values.shape[1] and votes.shape[1], "votes")
        require(((columns >= 0) & (columns <= n_columns - votes.shape[1])).all(), "columns")
        sets = stored_array(state, "category_sets", np.uint8, None, None)
        nodes = np.empty(len(values), NODE)
        for name in NODE.names or ():
            nodes[name] = stored_array(state, name, NODE[name].type, len(nodes))
        require(((state["missing_left"] == 0) | (state["missing_left"] == 1)).all(), "missing_left")
        fault = find_fault(nodes, roots, n_features, len(sets))
        require(not fault, str(fault))
        return cls(Forest(nodes, roots, sets), values, votes, columns)


def _stack(parts: list[Array]) -> Array:
    """A lone tree's is not copied: with many classes it can take hundreds of megabytes."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts or [np.zeros((0, 1))])


def _join(parts: list[Array], sizes: Any, category_sets: list[Array]) -> Forest:
    """`category_sets` has one row for each categorical split, in the order of the nodes."""
    nodes = np.frombuffer(bytearray().join(part.tobytes() for part in parts), NODE)
    categorical = (nodes["category_set"] >= 0).nonzero()[0]
    nodes["category_set"][categorical] = np.arange(len(categorical))
    sets = [part for part in category_sets if len(part)] or [np.zeros((0, 0), np.uint8)]
    return Forest(nodes, np.array([0, *sizes], np.int64).cumsum(), np.concatenate(sets))


def _used_sets(forest: Forest) -> Array:
    rows = forest.nodes["category_set"]
    return forest.category_sets[rows[rows >= 0]]
