"""A lone SVM's temperature, from the decision values of rows that were held out of a fit."""

import math
from collections.abc import Callable

import numpy as np

from ...ops._runtime import Array
from ...ops.probabilities import fit_temperature
from ..protocol import Task

_FOLDS = 5
_ENOUGH_ROWS = 2000  # held out; they fix a temperature to a few per cent
_STEEPEST = 100.0  # the greatest temperature, for decision values of unit size


def held_out_temperature(task: Task, decide: Callable[[Array], Array]) -> float:
    """`decide(shares)` fits to weights that sum to 1, and gives decision values [plane, row]."""
    folds, n_held = _deal_folds(task), 0
    all_rows, all_scores = [], []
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
        all_rows, all_scores = [np.arange(len(folds))], [decide(task.weights).T]
    rows, scores = np.concatenate(all_rows), np.ascontiguousarray(np.concatenate(all_scores))
    shares, total = task.weights[rows], task.weights[rows].sum()
    centred = scores - scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else scores
    gain = _STEEPEST / max(math.sqrt(shares @ (centred**2).mean(axis=1) / total), 1e-100)
    held_out = task.targets[rows], shares / total, total * task.total_weight
    return gain * fit_temperature(gain * centred, *held_out)


def _deal_folds(task: Task) -> Array:
    """Each row's fold, evenly from each class. Repeated rows stay together."""
    mixture = np.random.default_rng(0).standard_normal(task.X.shape[1])
    keys = np.einsum("ij,j", task.X, mixture)  # unlike BLAS, it rounds equal rows alike
    _, cells = np.unique(keys, return_inverse=True)
    labels = np.zeros(cells.max() + 1, task.targets.dtype)
    np.maximum.at(labels, cells, task.targets)
    return np.argsort(np.argsort(labels, kind="stable"))[cells] % _FOLDS
