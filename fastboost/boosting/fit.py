"""From training rows, a recipe and monitors to a fitted ensemble."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..learners.protocol import Task
from ..model.additive import GradientEnsemble
from ..model.ensemble import Ensemble
from ..model.voting import VotingEnsemble
from ..ops._runtime import Array
from .calibration import calibrate
from .loop import boost
from .monitors import EarlyStopping, Validation, meets_target, watch_training_error
from .run import Monitor, Recipe, Run
from .settings import Settings

_PILOT_REDRAWS = 2  # a pilot that has run out of good rounds has shown enough


def fit_ensemble(
    task: Task,
    recipe: Recipe,
    validation: Validation | None = None,
    monitors: Sequence[Monitor] = (),
    earlier: Ensemble | None = None,
) -> Ensemble:
    """Boost, after the rounds of `earlier` if it is given, and fit a classifier's temperatures."""
    ensemble, scores = _run_rounds(task, validation, recipe, monitors, earlier)
    if validation or not (isinstance(ensemble, VotingEnsemble) and ensemble.n_rounds):
        return ensemble

    def fit_pilot(rows: Task, n_rounds: int) -> Ensemble:
        redraws = min(recipe.settings.max_redraws, _PILOT_REDRAWS)
        settings = replace(recipe.settings, n_estimators=n_rounds, max_redraws=redraws)
        return _run_rounds(rows, None, recipe._replace(settings=settings), (), None)[0]

    return calibrate(ensemble, task, scores, fit_pilot if recipe.settings.calibrate else None)


def _run_rounds(
    task: Task,
    validation: Validation | None,
    recipe: Recipe,
    monitors: Sequence[Monitor],
    earlier: Ensemble | None,
) -> tuple[Ensemble, Array | None]:
    """The ensemble, and the training rows' scores if they are at hand."""
    run, settings, watchers = Run(task, recipe, earlier), recipe.settings, list(monitors)
    policy = settings.policy(recipe.learner, run.booster.chance, recipe.variant)
    early_stopping = None
    if validation:
        early_stopping = EarlyStopping(validation, settings.n_iter_no_change or math.inf, run.start)
        watchers.insert(0, early_stopping)
    if settings.target_error is not None:
        watchers.insert(0, partial(watch_training_error, settings.target_error))

    if earlier and _has_arrived(earlier, task, settings):
        reason = earlier.stop_reason
    else:
        indices = range(run.start.n_rounds, settings.n_estimators)
        reason = boost(
            run.booster, policy, indices, [partial(each, run) for each in watchers], run.rounds
        )

    losses = np.array(early_stopping.losses if early_stopping else [])
    ensemble = replace(run.ensemble(reason), validation_losses=losses)
    if early_stopping and isinstance(ensemble, VotingEnsemble):
        ensemble = ensemble.with_temperatures(early_stopping.temperatures)
    if early_stopping and settings.n_iter_no_change:
        return ensemble.rounds(0, early_stopping.best_length), None
    if ensemble.n_rounds and (
        reason == "diverged" or (settings.learning_rate > 1 and _has_relapsed(ensemble, task))
    ):
        return _drop_diverged_rounds(ensemble, task), None
    return ensemble, run.booster.scores


def _training_error(ensemble: Ensemble, task: Task) -> float:
    return ensemble.error(ensemble.scores(task.X), task.targets, task.weights)


def _has_arrived(earlier: Ensemble, task: Task, settings: Settings) -> bool:
    """Whether the earlier rounds meet, on these rows too, the goal that stopped them."""
    goal = {"perfect": 0.0, "target_error": settings.target_error}.get(earlier.stop_reason)
    return goal is not None and meets_target(_training_error(earlier, task), goal)


def _has_relapsed(ensemble: Ensemble, task: Task) -> bool:
    """Whether the later rounds have lost half of what the first gained over a constant."""
    if task.classes is None:
        guesses = np.array([[[task.weights @ task.targets]], [ensemble.base]])
        constant = min(ensemble.error(guess, task.targets, task.weights) for guess in guesses)
    else:
        constant = 1 - np.bincount(task.targets, task.weights).max()
    first = min(_training_error(ensemble.rounds(0, 1), task), constant)
    return bool(_training_error(ensemble, task) > (first + constant) / 2 * (1 + 1e-9))


def _drop_diverged_rounds(ensemble: Ensemble, task: Task) -> Ensemble:
    """Keep the rounds up to the last with the least training error."""
    errors = [
        ensemble.error(scores, task.targets, task.weights) for scores in ensemble.stages(task.X)
    ]
    n_rounds = len(errors) - int(np.argmin(errors[::-1]))
    if isinstance(ensemble, GradientEnsemble):  # whose base alone is a model too
        n_rounds *= min(errors) < _training_error(ensemble.rounds(0, 0), task)
    return replace(ensemble.rounds(0, n_rounds), stop_reason="diverged")
