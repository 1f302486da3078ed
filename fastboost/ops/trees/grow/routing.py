"""Sending the rows to the newest nodes and summing them there, a chunk of rows to each thread."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ... import tuning
from ..._runtime import (
    Array,
    bind,
)
from ..._runtime.masks import MASK_WIDTH
from . import walks
from .growth import Growth, is_for_stumps
from .moves import Move, move_rows
from .problem import Problem, bind_step
from .ranks import Ranks
from .segments import Segments, cut_chunks
from .table import BinnedTable
from .tasks import Task, ignoring_problem, run_steps
from .totals import merge_totals, new_gathered, sum_segments


class Router:
    """Keeps `node_of_row`, the segments and the totals in step with a growing tree."""

    def __init__(
        self,
        table: BinnedTable,
        ranks: Ranks,
        growth: Growth,
        segments: Segments,
        sets: Array,
        example: Problem,
    ) -> None:
        self._table, self._ranks, self._growth = table, ranks, growth
        self._segments, self._sets = segments, sets
        self._longest = longest = int(np.diff(segments.chunk_starts).max())
        self._chunks = cut_chunks(segments, tuning.move_cost(table.n_rows, False))
        shared, n_gathered = (
            (sum_segments, growth, segments),
            0 if is_for_stumps(growth) else longest,
        )
        self._sums = [
            [bind_step(*shared, *chunks, new_gathered(growth, example, n_gathered), example)]
            for chunks in self._chunks
        ]
        self._merge_totals = bind_step(merge_totals, growth, segments, example)

    def gather_at_root(self, problem: Problem) -> None:
        """Put all rows in a newly planted root."""
        self._run(self._sums, problem, is_streamed=True)

    def descend(self, problem: Problem, level: slice, is_last: bool) -> None:
        """Move the rows to the newest level. A stump's leaves get no segments."""
        is_stump, has_ranks = is_last and level.start == 1, len(self._ranks.shifts) > 0
        if not has_ranks:
            self._walk(level)
        if is_stump:
            self._run(self._stump_moves if has_ranks else self._sums, problem, is_streamed=True)
        else:
            self._run(self._moves, problem, is_streamed=False)

    def _run(self, tasks: list[Task], problem: Problem, is_streamed: bool) -> None:
        run_steps(tasks, problem, tuning.move_cost(self._table.n_rows, is_streamed))
        self._merge_totals(problem)

    def _bind_moves(self, is_stump: bool) -> list[Task]:
        table, tasks = self._table, []
        for chunks, sums in zip(self._chunks, self._sums, strict=True):
            kinds = np.uint8, np.uint8, np.uint32
            scratch = [np.empty(self._longest + MASK_WIDTH, kind) for kind in kinds]
            move = Move(*chunks, self._ranks, table.codes, self._sets, *scratch)
            shared = table.columns, self._growth, self._segments
            tasks.append([ignoring_problem(bind(move_rows, *shared, move, int(is_stump))), *sums])
        return tasks

    @cached_property
    def _moves(self) -> list[Task]:
        return self._bind_moves(is_stump=False)

    @cached_property
    def _stump_moves(self) -> list[Task]:
        return self._bind_moves(is_stump=True)

    def _walk(self, level: slice) -> None:
        if level.stop - level.start <= tuning.MOST_MARKED or level.start == 1:
            self._move_marked_rows()
        else:
            spans = np.zeros((self._table.n_features, 2), np.int64)
            walks.walk_columns(self._table.columns, self._growth, spans)

    @cached_property
    def _move_marked_rows(self) -> Callable[[], None]:
        marks = np.zeros(self._table.n_rows, bool)
        return bind(walks.move_marked_rows, self._table.columns, self._growth, marks)
