"""Which rows a pilot is fitted to."""

import numpy as np

from ..data import take_rows
from ..learners.distinct_rows import DistinctRows, count_distinct_rows
from ..learners.protocol import Task
from ..model.members import Members
from ..ops._runtime import Array

_FEWEST_ROWS = 20
_FEW_DISTINCT, _OFTEN = 200, 5  # distinct rows, and how often each is repeated


def choose_pilot_rows(task: Task, enough_rows: float, members: Members) -> Array | None:
    """A mask; None if the table has `enough_rows` distinct rows, or a pilot cannot help."""
    n_rows = len(task.targets)
    if n_rows >= enough_rows > 0:  # a part of the table usually settles it
        probe = take_rows(task.X, slice(None, None, max(1, int(n_rows / enough_rows / 1.5))))
        if count_distinct_rows(probe) >= enough_rows:
            return None
    distinct = DistinctRows.of(task.X)
    count = len(distinct.firsts)
    if not _FEWEST_ROWS <= count < enough_rows or _repeats_itself(task, distinct.groups, count):
        return None
    # Half of a small table, a quarter of most, and an eighth of a large one.
    share = max(min(count / 2, 500), min(count / 4, 5000), count / 8) / count
    return distinct.ranks(task.targets, members.row_keys(task.X)) * share % 1 < share


def _repeats_itself(task: Task, groups: Array, n_groups: int) -> bool:
    """Whether new rows will mostly be rows already seen, which held-out rows would belie."""
    if n_groups < _FEW_DISTINCT and max(task.total_weight, len(groups)) >= _OFTEN * n_groups:
        return True
    some_label = np.empty(n_groups, task.targets.dtype)
    some_label[groups] = task.targets
    is_mixed = np.bincount(groups, task.targets != some_label[groups]) > 0
    return bool(task.weights @ is_mixed[groups] > 0.5)
