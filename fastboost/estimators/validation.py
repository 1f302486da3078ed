"""The validation rows of a fit, and scoring them with scikit-learn's scorers."""

import copy
import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
lazy from sklearn.metrics import check_scoring
lazy from sklearn.model_selection import train_test_split

from ..boosting.monitors import Validation
from ..boosting.settings import Settings
from ..data import take_given_rows
from ..learners.protocol import Task
from ..model.ensemble import Ensemble
from ..ops._runtime import Array
from .base import read_more_rows, read_weighted_targets


class Given(NamedTuple):
    """Rows as the user passed them."""

    X: Any
    y: Any
    sample_weight: Any


def find_scorer(estimator: Any) -> Callable[..., float] | None:
    """None stands for the model's own loss."""
    scoring = estimator.scoring
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise ValueError(f"scoring must be 'loss', one scorer or its name, got {scoring!r}")
    return None if scoring == "loss" else check_scoring(estimator, scoring)


def set_aside(
    estimator: Any, task: Task, settings: Settings, training: Given, given: dict[str, Any]
) -> tuple[Task, Validation | None]:
    """The training rows, and the validation rows: those `given` to `fit`, or else held out."""
    scorer = find_scorer(estimator)
    if given:
        if missing := {"X_val", "y_val"} - given.keys():
            raise ValueError(f"fit got {min(given)} without {min(missing)}")
        source = Given(given["X_val"], given["y_val"], given.get("sample_weight_val"))
        rows = _read_given(estimator, task, source)
        places = np.arange(len(rows.targets))
    elif settings.n_iter_no_change:
        kept, places = _hold_out(task, float(settings.validation_fraction), settings.seed)
        task, rows, source = task.take(kept), task.take(places), training
    else:
        return task, None
    if scorer is None:
        return task, Validation(rows, None)
    shown = _as_given(estimator, task, source, places) if callable(estimator.scoring) else rows.X
    y = rows.targets if rows.classes is None else rows.classes[rows.targets]
    if rows.weights.min() < rows.weights.max() and _takes_weights(scorer):
        scorer = partial(scorer, sample_weight=rows.weights * rows.total_weight)
    return task, Validation(rows, partial(_loss_by_scorer, estimator, scorer, shown, y))


def _read_given(estimator: Any, task: Task, source: Given) -> Task:
    try:
        rows = read_more_rows(estimator, task, *source)
        if not rows.weights.all():
            rows = rows.take(np.flatnonzero(rows.weights))
        if task.schema.accepts == "any":  # kernels would find it in mid-fit, and blame X
            task.schema.refuse_infinity(rows.X)
    except ValueError as error:
        raise ValueError(f"X_val, y_val or sample_weight_val does not fit: {error}") from None
    return rows


def _hold_out(task: Task, fraction: float, seed: int) -> tuple[Array, Array]:
    try:
        kept, held_out = train_test_split(
            np.arange(len(task.targets)),
            test_size=fraction,
            random_state=seed,
            stratify=None if task.classes is None else task.targets,
        )
    except ValueError as error:
        raise ValueError(f"validation_fraction={fraction} cannot be held out: {error}") from None
    return np.sort(kept), np.sort(held_out)


def _as_given(estimator: Any, task: Task, source: Given, places: Array) -> Any:
    """Some of the rows of positive weight, with their names and categories, for a user's scorer."""
    X, y, sample_weight = source
    _, weights = read_weighted_targets(estimator, y, sample_weight, len(y), task.all_classes)
    return take_given_rows(X, np.flatnonzero(weights / weights.sum())[places])


def _loss_by_scorer(
    estimator: Any, scorer: Any, shown: Any, y: Array, model: Ensemble, scores: Array
) -> float:
    """The negated score. The model answers from `scores`, or the cost would be quadratic."""
    stage = copy.copy(estimator)._hold(model)
    compute = stage._scores
    stage._scores = lambda X: scores.copy() if X is shown else compute(X)
    try:
        score = float(scorer(stage, shown, y))
    finally:
        del stage._scores  # a cycle, which would keep every round's model alive
    if not math.isfinite(score):
        raise ValueError(f"scoring={estimator.scoring!r} gave {score} on the validation rows")
    return -score


def _takes_weights(scorer: Any) -> bool:
    """A plain `scorer(estimator, X, y)` is called as it is, as in scikit-learn's searches."""
    parameters = inspect.signature(scorer).parameters
    return any(name == "sample_weight" or p.kind is p.VAR_KEYWORD for name, p in parameters.items())
