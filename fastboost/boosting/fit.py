"""From training rows, a recipe and monitors to a fitted ensemble."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
lazy from sklearn.model_selection import train_test_split

from ..learners.protocol import Task
from ..model.ensemble import Ensemble
from ..model.voting import VotingEnsemble
from ..ops._runtime import Array
from .calibration import calibrate
from .loop import boost
from .monitors import EarlyStopping, meets_target, watch_training_error
from .run import Monitor, Recipe, Run
from .settings import Settings

_PILOT_REDRAWS = 2  # a pilot that has run out of good rounds has shown enough


def fit_ensemble(
    task: Task, recipe: Recipe, monitors: Sequence[Monitor] = (), earlier: Ensemble | None = None
) -> Ensemble:
    """Boost, after the rounds of `earlier` if it is given, and fit a classifier's temperatures."""
    training, validation = _hold_out(task, recipe.settings)
    ensemble, scores = _run_rounds(training, validation, recipe, monitors, earlier)
    if validation or not (isinstance(ensemble, VotingEnsemble) and ensemble.n_rounds):
        return ensemble

    def fit_pilot(rows: Task, n_rounds: int) -> Ensemble:
        redraws = min(recipe.settings.max_redraws, _PILOT_REDRAWS)
        settings = replace(recipe.settings, n_estimators=n_rounds, max_redraws=redraws)
        return _run_rounds(rows, None, recipe._replace(settings=settings), (), None)[0]

    return calibrate(ensemble, training, scores, fit_pilot if recipe.settings.calibrate else None)


def fitted_so_far(run: Run) -> Ensemble:
    """The model as it stands in the middle of a fit, with the training rows' temperature."""
    ensemble = run.ensemble("n_estimators")
    if isinstance(ensemble, VotingEnsemble):
        return calibrate(ensemble, run.task, run.booster.scores, None)
    return ensemble


def _run_rounds(
    task: Task,
    validation: Task | None,
    recipe: Recipe,
    monitors: Sequence[Monitor],
    earlier: Ensemble | None,
) -> tuple[Ensemble, Array | None]:
    """The ensemble, and the training rows' scores if they are at hand."""
    run, settings, watchers = Run(task, recipe, earlier), recipe.settings, list(monitors)
    policy = settings.policy(
        recipe.learner, run.booster.chance, recipe.variant._resamples_by_default
    )
    early_stopping = None
    if validation and settings.n_iter_no_change:
        early_stopping = EarlyStopping(validation, settings.n_iter_no_change, run.start)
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

    ensemble = run.ensemble(reason)
    if early_stopping:
        return _keep_best_rounds(ensemble, early_stopping), None
    ensemble = replace(ensemble, validation_losses=np.zeros(0))
    if ensemble.n_rounds and (
        reason == "diverged" or (settings.learning_rate > 1 and _has_relapsed(ensemble, task))
    ):
        return _drop_diverged_rounds(ensemble, task), None
    return ensemble, run.booster.scores


def _hold_out(task: Task, settings: Settings) -> tuple[Task, Task | None]:
    """The training rows, and the validation rows."""
    if settings.n_iter_no_change is None:
        return task, None
    fraction = float(settings.validation_fraction)
    try:
        kept, held_out = train_test_split(
            np.arange(len(task.targets)),
            test_size=fraction,
            random_state=settings.seed,
            stratify=None if task.classes is None else task.targets,
        )
    except ValueError as error:
        raise ValueError(f"validation_fraction={fraction} cannot be held out: {error}") from None
    return task.take(np.sort(kept)), task.take(np.sort(held_out))


def _training_error(ensemble: Ensemble, task: Task) -> float:
    return ensemble.error(ensemble.scores(task.X), task.targets, task.weights)


def _has_arrived(earlier: Ensemble, task: Task, settings: Settings) -> bool:
    """Whether the earlier rounds meet, on these rows too, the goal that stopped them."""
    goal = {"perfect": 0.0, "target_error": settings.target_error}.get(earlier.stop_reason)
    return goal is not None and meets_target(_training_error(earlier, task), goal)


def _keep_best_rounds(ensemble: Ensemble, early_stopping: EarlyStopping) -> Ensemble:
    if isinstance(ensemble, VotingEnsemble):
        ensemble = ensemble.with_temperatures(early_stopping.temperatures)
    best = ensemble.rounds(0, early_stopping.best_length)
    return replace(best, validation_losses=np.array(early_stopping.losses))


def _has_relapsed(ensemble: Ensemble, task: Task) -> bool:
    """Whether the later rounds have lost half of what the first gained over a constant."""
    if task.classes is None:
        constant = task.weights @ (task.targets - task.weights @ task.targets) ** 2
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
    return replace(ensemble.rounds(0, n_rounds), stop_reason="diverged")
