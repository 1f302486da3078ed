"""A lone SVM's temperature, from the decision values of rows that were held out of a fit."""

import math
from collections.abc import Callable

import numpy as np

from ...ops._runtime import Array
from ...ops.probabilities import fit_temperature
from ..distinct_rows import DistinctRows
from ..protocol import Task

_FOLDS = 5
_ENOUGH_ROWS = 2000  # held out; they fix a temperature to a few per cent
_STEEPEST = 100.0  # the greatest temperature, for decision values of unit size


def held_out_temperature(task: Task, decisions: Array, decide: Callable[[Array], Array]) -> float:
    """`decide(shares)` fits to weights that sum to 1, and gives decision values [plane, row].

    `decisions` are those of the fit to all rows.
    """
    folds = DistinctRows.of(task.X).ranks(task.targets, decisions[0]) % _FOLDS
    all_rows, all_scores, n_held = [], [], 0
    for fold in range(_FOLDS):
        is_held = folds == fold
        is_kept_class = np.bincount(task.targets[~is_held], minlength=task.n_classes) > 0
        is_held &= is_kept_class[task.targets]  # a class cannot be learned without a row
        if is_held.any() and n_held < _ENOUGH_ROWS:
            n_held += int(is_held.sum())
            kept = task.weights * ~is_held
            all_rows.append(np.flatnonzero(is_held))
            all_scores.append(decide(kept / kept.sum()).T[is_held])
    if not all_rows:  # every class has one distinct row
        return _fit_temperature(task, np.arange(len(folds)), decisions.T)
    return _fit_temperature(task, np.concatenate(all_rows), np.concatenate(all_scores))


def _fit_temperature(task: Task, rows: Array, scores: Array) -> float:
    """`fit_temperature` stops at 1, so the scores [row, plane] are first magnified."""
    held_share = task.weights[rows].sum()
    shares = task.weights[rows] / held_share
    if scores.shape[1] > 1:
        scores = scores - scores.mean(axis=1, keepdims=True)
    gain = _STEEPEST / max(math.sqrt(shares @ (scores**2).mean(axis=1)), 1e-100)
    magnified, total_weight = np.ascontiguousarray(gain * scores), held_share * task.total_weight
    return gain * fit_temperature(magnified, task.targets[rows], shares, total_weight)
