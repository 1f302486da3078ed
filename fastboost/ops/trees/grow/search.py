"""Finding the best split of each node in a level: by histograms while they pay, then by sweeps."""

from functools import cached_property

from ... import tuning
from ..._runtime import Array, task_count
from .categories import CategorySearch
from .deep import DeepSearch
from .growth import Growth, is_for_stumps
from .histograms import new_histograms
from .problem import Problem
from .ranks import Ranks
from .segments import Segments
from .shallow import HistogramSearch, Workspace
from .table import BinnedTable
from .tasks import Findings


class LevelSearch:
    """Leaves the best candidates in `found[task, node]`.

    Kernels are bound for problems of the same type as `example`.
    """

    def __init__(
        self,
        table: BinnedTable,
        ranks: Ranks,
        growth: Growth,
        segments: Segments,
        criterion: int,
        credits: Array,
        example: Problem,
    ) -> None:
        self._table, self._growth, self._example = table, growth, example
        is_stump = is_for_stumps(growth)
        resolutions = table.finest_resolution if is_stump else table.resolutions
        self.histograms = new_histograms(table, resolutions, growth, example)
        n_groups = task_count(tuning.sweep_cost(table.n_entries), table.n_features)
        self._findings = findings = Findings(growth, criterion, n_groups, table.has_categories)
        self.found = findings.found
        self.categories = None
        if table.has_categories:
            self.categories = CategorySearch(table, growth, findings, credits, example)
        self._shallow = HistogramSearch(
            Workspace(
                table,
                ranks,
                resolutions,
                growth,
                segments,
                self.histograms,
                findings,
                self.categories,
                example,
            )
        )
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
        return DeepSearch(self._table, self._growth, self._findings, self.categories, self._example)
