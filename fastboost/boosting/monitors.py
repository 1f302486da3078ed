"""Reasons to stop that lie outside the variant: the training error, and validation rows."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ..learners.protocol import Task
from ..model.ensemble import Ensemble
from ..model.voting import VotingEnsemble, choose_classes
from ..ops._runtime import Array
from ..ops.probabilities import fit_temperature, smoothed_log_loss
from .run import Run


def meets_target(error: float, target: float | None) -> bool:
    return target is not None and error <= target * (1 + 1e-12)


def watch_training_error(target: float, run: Run) -> str | None:
    booster, task = run.booster, run.task
    assert booster.scores is not None
    assert isinstance(run.start, VotingEnsemble)
    choices = choose_classes(booster.scores, run.start.tolerance * booster.max_lead)
    is_met = meets_target(float(task.weights[choices != task.targets].sum()), target)
    return "target_error" if is_met else None


class Validation(NamedTuple):
    """Rows that are not trained on, and how to score a model on them."""

    rows: Task
    # From the model so far and its scores on those rows to a loss; None for the model's own loss.
    scorer: Callable[[Ensemble, Array], float] | None


class EarlyStopping:
    """Stops when `patience` rounds have not lowered the loss on the validation rows.

    A classifier's own loss is the log loss at its best temperature, since the error itself can stay
    flat for many rounds.
    """

    def __init__(self, validation: Validation, patience: float, start: Ensemble) -> None:
        self._rows, self._scorer, self._patience = *validation, patience
        self._model = start  # only a scorer needs it to keep up
        self._scores_after = start.running_scores(self._rows.X)
        self.losses: list[float] = []  # after each round
        self.temperatures: list[float] = []
        self.best_length, self._bar = 0, math.inf
        for stop, scores in enumerate(start.stages(self._rows.X) if start.n_rounds else (), 1):
            self._record(start.rounds(0, stop), scores)

    def __call__(self, run: Run) -> str | None:
        newest = run.newest()
        if self._scorer:
            self._model = self._model.followed_by(newest)
        self._record(self._model, self._scores_after(newest))
        return "early_stopping" if len(self.losses) - self.best_length >= self._patience else None

    def _record(self, model: Ensemble, scores: Array) -> None:
        rows = self._rows
        arguments = scores, rows.targets, rows.weights, rows.total_weight
        if isinstance(model, VotingEnsemble):
            self.temperatures.append(fit_temperature(*arguments))
            model = model.with_temperatures(self.temperatures[-1]) if self._scorer else model
        if self._scorer:
            loss = self._scorer(model, scores)
        elif self.temperatures:
            loss = smoothed_log_loss(*arguments, self.temperatures[-1])
        else:
            loss = model.error(scores, rows.targets, rows.weights)
        self.losses.append(loss)
        if loss < self._bar:
            self._bar, self.best_length = loss - 1e-12 * abs(loss), len(self.losses)
