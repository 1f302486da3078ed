"""Sharing out a level's search: a task is a *group* of features in a *part* of the nodes."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from ..._runtime import Array, Constant, greater, kernel, run_tasks
from .candidates import CANDIDATE, NO_GAIN, SWEEP, Search
from .growth import Growth
from .problem import Problem, Step

type Task = list[Step[None]]
type Group = tuple[int, int]  # the first feature, and one past the last

ALL_NODES = np.array([0, 2**62])


class Findings:
    """Each group's best candidate for each node, with numeric and categorical ones kept apart."""

    def __init__(self, growth: Growth, criterion: int, n_groups: int, has_categories: bool) -> None:
        self.n_groups, self._n_kinds = n_groups, 1 + has_categories
        self.found = np.zeros((n_groups * self._n_kinds, len(growth.nodes)), CANDIDATE)
        self._highest, self._most_used = self.found["highest"], 0
        self._highest.fill(NO_GAIN)
        self._criterion, self._n_channels = Constant(criterion), growth.totals.shape[1]

    def new_search(self, index: int, group: Group, nodes: Array, is_categorical: bool) -> Search:
        # Padded, so that no two tasks write to one cache line.
        sweep, left = np.zeros(32, SWEEP)[16:17], np.zeros(self._n_channels + 16)[8:-8]
        found = self.found[index * self._n_kinds + is_categorical]
        return Search(self._criterion, *group, nodes, found, sweep, left)

    def use_groups(self, n_groups: int, level: slice) -> None:
        """For a level that uses only so many, clear what the others found for earlier trees."""
        if n_groups < self._most_used:
            self._highest[n_groups * self._n_kinds :, level] = NO_GAIN
        else:
            self._most_used = n_groups


def ignoring_problem(bound: Callable[[], None]) -> Step[None]:
    """A step from a kernel that needs no problem, and so is compiled only once."""
    return lambda problem: bound()


def run_steps(tasks: Sequence[Task], problem: Problem, cost: float) -> None:
    if len(tasks) == 1:
        for step in tasks[0]:
            step(problem)
    else:
        run_tasks(lambda index: [step(problem) for step in tasks[index]], len(tasks), cost)


def cut_features(costs: Array, n_groups: int) -> list[Group]:
    """Up to `n_groups` runs of features, of about equal cost."""
    shares = costs * (n_groups / costs.sum())
    firsts = np.searchsorted(shares.cumsum() - shares / 2, np.arange(n_groups))
    return list(pairwise(np.unique(np.append(firsts, len(costs))).tolist()))


@kernel()
def cut_nodes(growth: Growth, edges: Array, n_parts: int) -> float:
    """Share out pairs of siblings by their `work`, and return the largest part's share of it."""
    first, stop, states = growth.level[0].first, growth.level[0].stop, growth.states
    total = done = largest = 0.0
    for node in range(first, stop):
        total += states[node].work
    edges[0] = node = first
    for part in range(1, n_parts + 1):
        before = done
        while node < stop:
            work = states[node].work + states[node + 1].work
            if part < n_parts and (done + work / 2) * n_parts > part * total:
                break
            node, done = node + 2, done + work
        edges[part], largest = node, greater(largest, done - before)
    return largest / greater(total, 1.0)
