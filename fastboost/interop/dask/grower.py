"""Growing one tree on several workers, each of which searches its own columns.

A level takes two exchanges. Each worker offers its best split of every node, and all pick the same
winners. Then the winners' owners send a bit for each row, which says where it goes.

While a tree grows, a worker counts the features from its own first one, round to the one before.
So the search sees an ordinary table, and the rules see a number for every feature.
"""

from dataclasses import replace

import numpy as np

from ...learners.protocol import Task
from ...ops import tuning
from ...ops._runtime import Array, run_ranges
from ...ops.trees.grow.candidates import NO_GAIN
from ...ops.trees.grow.grower import Tree, TreeGrower
from ...ops.trees.grow.growth import Growth
from ...ops.trees.grow.problem import Problem
from ...ops.trees.grow.ranks import NO_RANKS
from ...ops.trees.grow.routing import Router
from ...ops.trees.grow.rules import Rule
from ...ops.trees.grow.settings import TreeSettings
from ...ops.trees.grow.sides import WORD, find_sides, follow_sides
from ...ops.trees.grow.table import BinnedTable
from ...ops.trees.grow.workspace import Workspace
from ...ops.trees.nodes import NODE, TIE
from .team import Team


class ShardGrower(TreeGrower):
    def __init__(
        self, table: BinnedTable, settings: TreeSettings, is_proven: Array, task: Task
    ) -> None:
        self._team, self._first = task.X.team, task.X.features.start
        n_categories, self._n_features = task.schema.n_categories, task.schema.n_features
        self._set_bytes = (int(n_categories.max()) + 7) // 8
        if len(directions := settings.directions(n_categories, task.n_classes)):
            settings = replace(settings, monotonic_cst=tuple(np.roll(directions, -self._first)))
        super().__init__(
            table,
            settings,
            task.n_classes or None,
            np.pad(is_proven, (0, self._n_features - len(is_proven))),
            np.roll(n_categories, -self._first),
        )
        if len(self._growth.feature_ranks):
            self._rules.append(_CountFromOwn(self._growth, self._first))
        self._offer_type = np.dtype(
            [
                ("highest", float),
                ("gain", float),
                ("split", NODE),
                ("set", np.uint8, (self._set_bytes,)),
            ]
        )

    def _new_router(self, space: Workspace) -> Router:
        """The sets that the search writes give way to the agreed ones, a row for each node."""
        growth, width = self._growth, self._set_bytes
        self._own_sets = self._category_sets
        self._category_sets = sets = np.zeros((len(growth.nodes) * bool(width), width), np.uint8)
        return _ShardRouter(self._team, space, sets)

    def _settle(self, problem: Problem, level: slice) -> int:
        """The rule of `candidates.py`, among the workers' winners, whose columns rise by rank."""
        nodes, states = self._growth.nodes, self._growth.states
        searched = level.start + np.flatnonzero(states["open"][level])
        leaves = nodes[searched]
        super()._settle(problem, level)
        shared = self._team.share(self._offer(searched).tobytes(), searched.tobytes())
        offers = np.frombuffer(b"".join(shared), self._offer_type).reshape(len(shared), -1)
        highest = offers["highest"].max(axis=0)
        owners = (offers["highest"] >= highest - TIE).argmax(axis=0)
        best = offers[owners, np.arange(len(searched))]
        is_split = (highest > NO_GAIN) & (best["gain"] >= highest - TIE)
        is_undecided = (highest > NO_GAIN) & ~is_split
        states["floor"][searched] = highest - TIE
        states["split"][searched], states["open"][searched] = is_split, is_undecided
        splits = best["split"]
        splits["feature"] = (splits["feature"] - self._first) % self._n_features
        if len(self._category_sets):
            self._category_sets[searched] = best["set"]
            splits["category_set"] = np.where(splits["category_set"] >= 0, searched, -1)
        nodes[searched] = np.where(is_split, splits, leaves)
        return int(np.count_nonzero(is_undecided))

    def _offer(self, searched: Array) -> Array:
        """How these nodes were settled here. An undecided one has a `highest` but no `gain`."""
        found, offers = self._search.found[:, searched], np.zeros(len(searched), self._offer_type)
        splits = offers["split"] = self._growth.nodes[searched]
        offers["highest"] = found["highest"].max(axis=0)
        rivals = np.where(found["highest"] >= offers["highest"] - TIE, found["feature"], np.inf)
        gains = found["gain"][rivals.argmin(axis=0), np.arange(len(searched))]
        offers["gain"] = np.where(self._growth.states["split"][searched], gains, NO_GAIN)
        offers["split"]["feature"] += self._first
        if len(self._own_sets):  # codes that only wider columns have follow the missing values
            offers["set"] = 255 * splits["missing_left"][:, None]
            offers["set"][:, : self._own_sets.shape[1]] = self._own_sets[splits["category_set"]]
        return offers

    def _finish(self, n_nodes: int) -> Tree:
        tree = super()._finish(n_nodes)
        nodes = tree.nodes.copy()
        nodes["feature"] = (
            (nodes["feature"] + self._first) % self._n_features * (nodes["child"] > 0)
        )
        return tree._replace(nodes=nodes)


class _ShardRouter(Router):
    """Without ranks a router walks the columns to set `node_of_row`. This one asks the team."""

    def __init__(self, team: Team, space: Workspace, sets: Array) -> None:
        super().__init__(space._replace(ranks=NO_RANKS), sets)
        self._team, self._sides = team, np.zeros(-(-space.table.n_rows // WORD), np.int64)

    def _walk(self, level: slice) -> None:
        growth, table, sides = self._space.growth, self._space.table, self._sides
        splits = growth.nodes[growth.states["parent"][level][::2]]
        own = splits[splits["feature"] < table.n_features]
        cost = tuning.move_cost(table.n_rows, is_streamed=True)
        if len(own):
            sets = self._sets if (own["category_set"] >= 0).any() else self._sets[:0]
            run_ranges(find_sides, len(sides), table.values, growth, sets, sides, cost=cost)
        else:
            sides.fill(0)
        for theirs in self._team.share(sides if len(own) else None, "sides"):
            if theirs is not None:
                sides |= theirs
        run_ranges(follow_sides, len(sides), growth, sides, cost=cost)


class _CountFromOwn(Rule):
    """Renumbers the shuffled features, so that a node searches those it would on one machine."""

    def __init__(self, growth: Growth, first: int) -> None:
        super().__init__(growth)
        self._first = first

    def begin(self, seed: int) -> None:
        self.growth.feature_ranks[:] = np.roll(self.growth.feature_ranks, -self._first)
