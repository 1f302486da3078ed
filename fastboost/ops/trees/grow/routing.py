"""Sending the rows to the newest nodes and summing them there, a chunk of rows to each thread."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ... import tuning
from ..._runtime import Array, bind
from ..._runtime.compress import LANES
from ..._runtime.masks import MASK_WIDTH
from . import walks
from .growth import is_for_stumps
from .moves import Move, move_rows
from .problem import Problem, Step, bind_step
from .segments import cut_chunks
from .tasks import Task, ignoring_problem, run_steps
from .totals import merge_totals, new_gathered, sum_segments
from .workspace import Workspace


class Router:
    """Keeps `node_of_row`, the segments and the totals in step with a growing tree."""

    def __init__(self, space: Workspace, sets: Array) -> None:
        table, _, growth, segments, example = self._space = space
        self._sets, self._has_ranks = sets, len(space.ranks.shifts) > 0
        self._is_stump = is_for_stumps(growth)
        self._longest = int(np.diff(segments.chunk_starts).max())
        self._chunks = cut_chunks(segments, tuning.move_cost(table.n_rows, is_streamed=False))
        self._sums = [[self._bind_sums(chunks)] for chunks in self._chunks]
        self._merge_totals = bind_step(merge_totals, growth, segments, example)
        self._root_cost = tuning.move_cost(table.n_rows, is_streamed=True)
        self._level_cost = tuning.move_cost(table.n_rows, is_streamed=self._is_stump)

    def gather_at_root(self, problem: Problem) -> None:
        """Put all rows in a newly planted root."""
        run_steps(self._sums, problem, self._root_cost)
        self._merge_totals(problem)

    def descend(self, problem: Problem, level: slice) -> None:
        """Move the rows to the newest level. A stump's leaves get no segments."""
        if not self._has_ranks:
            self._walk(level)
        run_steps(self._descents, problem, self._level_cost)
        self._merge_totals(problem)

    @cached_property
    def _descents(self) -> list[Task]:
        if self._is_stump and not self._has_ranks:  # the walk has done all the moving
            return self._sums
        tasks = zip(self._chunks, self._sums, strict=True)
        return [[self._bind_move(chunks), *sums] for chunks, sums in tasks]

    def _bind_sums(self, chunks: tuple[int, int]) -> Step[None]:
        _, _, growth, segments, example = self._space
        scratch = new_gathered(growth, example, 0 if self._is_stump else self._longest)
        return bind_step(sum_segments, growth, segments, *chunks, scratch, example)

    def _bind_move(self, chunks: tuple[int, int]) -> Step[None]:
        table, ranks, growth, segments, _ = self._space
        sides, grades = np.empty((2, self._longest + MASK_WIDTH), np.uint8)
        spare = np.empty(0 if self._is_stump else self._longest + LANES, np.uint32)
        move = Move(*chunks, ranks, table.codes, self._sets, sides, grades, spare)
        return ignoring_problem(bind(move_rows, table.columns, growth, segments, move))

    def _walk(self, level: slice) -> None:
        if level.stop - level.start <= tuning.MOST_MARKED or level.start == 1:
            self._move_marked_rows()
        else:
            spans = np.zeros((self._space.table.n_features, 2), np.int64)
            walks.walk_columns(self._space.table.columns, self._space.growth, spans)

    @cached_property
    def _move_marked_rows(self) -> Callable[[], None]:
        marks = np.zeros(self._space.table.n_rows, bool)
        return bind(walks.move_marked_rows, self._space.table.columns, self._space.growth, marks)
