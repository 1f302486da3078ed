"""`max_leaf_nodes`: of all leaves, the one whose split gains most is split first.

The search works a level at a time. So after each level, that order is played through on the splits
known so far. Later splits can only push earlier ones out, so what is out already needs no children.
What is pushed out later is cut off at the end.
"""

from heapq import heappop, heappush

import numpy as np

from ...._runtime import Array
from ..growth import Growth
from .base import Rule

_STEPS = 2.0**36  # gains are rounded to these parts of the root's, so that equal ones tie


class BestFirst(Rule):
    def __init__(self, growth: Growth, max_leaves: int) -> None:
        super().__init__(growth)
        self._max_splits = max_leaves - 1

    def veto(self, level: slice) -> None:
        if level.stop > self._max_splits:
            self._unsplit(level.start + np.flatnonzero(~self._choose(level.stop)[level]))

    def finish(self) -> None:
        growth, n_nodes = self.growth, int(self.growth.level["stop"][0])
        if n_nodes <= 2 * self._max_splits + 1:
            return
        is_split, parents = self._choose(n_nodes), self.states["parent"][:n_nodes].tolist()
        places, kept = [0], [0]  # each node's new number or its new leaf's; the nodes that stay
        for node in range(1, n_nodes):
            if is_split[parents[node]]:
                places.append(len(kept))
                kept.append(node)
            else:
                places.append(places[parents[node]])
        self._unsplit(np.flatnonzero(~is_split))
        renumbered = np.array(places, growth.node_of_row.dtype)
        self.nodes["child"][:n_nodes] = renumbered[self.nodes["child"][:n_nodes]]
        for by_node in (self.nodes, self.states, growth.totals, growth.means):
            by_node[: len(kept)] = by_node[kept]
        growth.node_of_row[:] = renumbered.take(growth.node_of_row)
        growth.level["stop"] = len(kept)

    def _choose(self, n_nodes: int) -> Array:
        """Whether each node is split. A tie goes to the earlier one."""
        root, nodes = self.states[0], self.nodes[:n_nodes]
        span = min(root["high"] - root["low"], 1e100) if self.is_regression else 1.0
        ranks = (-np.rint(nodes["gain"] / max(root["weight"] * span**2, 1e-290) * _STEPS)).tolist()
        can_split, children = self.states["split"][:n_nodes].tolist(), nodes["child"].tolist()
        is_chosen, frontier = np.zeros(n_nodes, bool), [(ranks[0], 0)] * can_split[0]
        for _ in range(self._max_splits):
            if not frontier:
                break
            _, node = heappop(frontier)
            is_chosen[node] = True
            for child in (children[node], children[node] + 1) if children[node] else ():
                if can_split[child]:
                    heappush(frontier, (ranks[child], child))
        return is_chosen
