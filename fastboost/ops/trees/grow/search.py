"""Finding the best split of each node in a level: by histograms while they pay, then by sweeps."""

from functools import cached_property

from ... import tuning
from ..._runtime import Array, task_count
from .categories import CategorySearch
from .deep import DeepSearch
from .problem import Problem
from .shallow import HistogramSearch
from .tasks import Findings
from .workspace import Workspace


class LevelSearch:
    """Leaves the best candidates in `found[task, node]`."""

    def __init__(self, space: Workspace, criterion: int, credits: Array) -> None:
        self._space, table = space, space.table
        n_groups = task_count(tuning.sweep_cost(table.n_entries), table.n_features)
        self._findings = findings = Findings(
            space.growth, criterion, n_groups, table.has_categories
        )
        self.categories = CategorySearch(space, findings, credits) if table.has_categories else None
        self._shallow = HistogramSearch(space, findings, self.categories)
        self.found, self.histograms = findings.found, self._shallow.histograms
        self._is_deep = False  # whether this tree's histograms have ended

    def run(self, problem: Problem, level: slice) -> None:
        """Search the newest nodes. The root's histogram must be planned already."""
        self._is_deep &= level.start > 0
        if self.categories:
            self.categories.prepare(problem)
        if not self._is_deep and not self._shallow.run(problem, level):
            self._is_deep = True
            self._deep.begin()
        if self._is_deep:
            self._deep.run(problem, level)

    def run_again(self, problem: Problem, level: slice) -> None:
        """Search those that are still open once more."""
        if self._is_deep:
            self._deep.run(problem, level)
        else:
            self._shallow.run_again(problem)

    @cached_property
    def _deep(self) -> DeepSearch:
        return DeepSearch(self._space, self._findings, self.categories)
