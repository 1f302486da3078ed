"""Finished trees as flat arrays, and the sum of their votes over a table."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ... import tuning
from ..._runtime import Array, read_only, run_ranges
from . import ranks
from .descent import Trees, count_lookups, new_descent, new_scratch
from .reading import find_bad_column, read_bands
from .voting import vote_rows

_BLOCK_CELLS = 2**17
_STUMP_NODES = 3


class BadCellError(ValueError):
    """Its `args` are what X contains, and the column's index or name."""

    def __str__(self) -> str:
        return "X contains {} in column {!r}".format(*self.args)


class _Layout(NamedTuple):
    """What the trees need of a block of rows, which holds each feature in use in a *slot*."""

    features: Array  # [slot]: its column of the table
    slots: Array  # [node]: its feature's slot
    most_nodes: int  # of any one tree
    has_categories: bool  # whether any node splits by a set of them


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees laid end to end.

    Attributes
    ----------
    nodes : ndarray of `nodes.NODE`
        Each tree counts its children from its own root.
    roots : ndarray of shape (n_trees + 1,)
        Tree t is `nodes[roots[t]:roots[t + 1]]`.
    category_sets : ndarray of shape (n_sets, n_bytes)
        For each categorical split, a bit for every category that goes left.
    """

    nodes: Array
    roots: Array
    category_sets: Array

    def __len__(self) -> int:
        return len(self.roots) - 1

    def trees(self, start: int, stop: int) -> Forest:
        """The trees from `start` up to `stop`, without a copy of their nodes."""
        roots = self.roots[start : stop + 1]
        return Forest(self.nodes[roots[0] : roots[-1]], roots - roots[0], self.category_sets)

    def add_votes(
        self,
        X: Any,
        votes: Array,
        columns: Array,
        scores: Array,
        check: bool = True,
        allow_nan: bool = True,
    ) -> None:
        """Add each tree's votes for each row's leaf to the row's scores.

        Parameters
        ----------
        X : ndarray or CSR matrix of shape (n_rows, n_features)
            Of any real dtype and layout.
        votes : ndarray of shape (n_nodes, n_votes)
            What each leaf adds.
        columns : ndarray of shape (n_trees,)
            The first column of `scores` that each tree adds to.
        scores : ndarray of shape (n_rows, n_columns)
            C-ordered, and changed in place.
        check : bool
            Whether to refuse infinity in a dense table. It is always refused in a sparse one.
        allow_nan : bool
            If not, that check also refuses NaN.
        """
        features, slots, most_nodes, has_categories = self._layout
        n_rows = X.shape[0]
        arrays = (self.nodes, self.roots, self.category_sets, slots, votes, columns)
        trees = Trees(*map(read_only, arrays))
        is_deep = most_nodes > _STUMP_NODES
        is_plain = not (is_deep or has_categories) and isinstance(X, np.ndarray)
        is_ranked = (
            is_deep
            and not has_categories
            and tuning.ranks_pay(n_rows, len(self), most_nodes, len(features))
        )
        ranking = self._ranking if is_ranked else None
        height = max(16, _BLOCK_CELLS // (len(features) + 1) // 16 * 16)
        height = min(max(n_rows, 1), ranks.HEIGHT if ranking else height, ranks.HEIGHT)
        sums = scores.ravel() if scores.shape[1] == 1 else scores

        def vote_range(start: int, end: int) -> None:
            is_descended = is_deep and not ranking
            descent = new_descent(height, most_nodes, self._n_lookups) if is_descended else None
            ranked = ranks.prepare_ranks(ranking) if ranking else None
            arguments = (trees, new_scratch(len(features), height), descent, ranked)
            bands = read_bands(X, start, end, features, height, check)
            for offset, first, stop, cells, entries in bands:
                needed = None if is_plain else entries
                bad = vote_rows(first, stop, cells, needed, *arguments, sums[offset:], allow_nan)
                if bad >= 0:
                    rows = slice(offset + bad, offset + bad + height)
                    kind = "infinity" if allow_nan else "NaN or infinity"
                    raise BadCellError(kind, find_bad_column(X, rows, allow_nan))

        per_row = len(self) * (math.log2(most_nodes) ** 2 / 16 + (scores.shape[1] > 1))
        run_ranges(
            vote_range, n_rows, cost=n_rows * (per_row + len(features)) / 2 + check * X.size / 4
        )

    def look_up(self, X: Any, by_node: Array) -> Array:
        """For a forest of one tree, the line of `by_node[node, column]` for each row's leaf."""
        found = np.zeros((X.shape[0], by_node.shape[1]))
        if len(found):
            self.add_votes(X, by_node, np.zeros(1, np.int64), found)
        return found

    def find_leaves(self, X: Any) -> Array:
        """For a forest of one tree, the node in which each row ends."""
        numbers = np.arange(len(self.nodes), dtype=np.float64).reshape(-1, 1)
        return self.look_up(X, numbers)[:, 0].astype(np.intp)

    def thresholds(self, feature: int) -> Array:
        """The distinct thresholds on one feature, ascending."""
        nodes = self.nodes
        return np.unique(nodes["threshold"][(nodes["feature"] == feature) & (nodes["child"] > 0)])

    @cached_property
    def _layout(self) -> _Layout:
        features, slots = np.unique(self.nodes["feature"], return_inverse=True)
        return _Layout(
            read_only(features),
            slots.astype(np.uint32),
            int(np.diff(self.roots).max(initial=1)),
            bool(self.category_sets.size and (self.nodes["category_set"] >= 0).any()),
        )

    @cached_property
    def _n_lookups(self) -> Array:
        return count_lookups(self.nodes, self.roots, self.category_sets)

    @cached_property
    def _ranking(self) -> ranks.Ranking:
        return ranks.rank_forest(self.nodes, self.roots, self._layout.slots)
