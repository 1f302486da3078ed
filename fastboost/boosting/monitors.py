"""Reasons to stop that lie outside the variant: the training error, and validation rows."""

import math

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


class EarlyStopping:
    """Stops when `patience` rounds have not lowered the loss on the validation rows.

    For classes that is the log loss at its best temperature, since the error itself can stay flat
    for many rounds.
    """

    def __init__(self, validation: Task, patience: int, start: Ensemble) -> None:
        self._validation, self._patience, self._start = validation, patience, start
        self._scores_after = start.running_scores(validation.X)
        self.losses: list[float] = []  # after each round
        self.temperatures: list[float] = []
        self.best_length, self._least = 0, math.inf
        for scores in start.stages(validation.X) if start.n_rounds else ():
            self._record(scores)

    def __call__(self, run: Run) -> str | None:
        self._record(self._scores_after(run.newest()))
        return "early_stopping" if len(self.losses) - self.best_length >= self._patience else None

    def _record(self, scores: Array) -> None:
        rows = self._validation
        if rows.classes is None:
            self.losses.append(self._start.error(scores, rows.targets, rows.weights))
        else:
            arguments = scores, rows.targets, rows.weights, rows.total_weight
            self.temperatures.append(fit_temperature(*arguments))
            self.losses.append(smoothed_log_loss(*arguments, self.temperatures[-1]))
        if self.losses[-1] < self._least * (1 - 1e-12):
            self._least, self.best_length = self.losses[-1], len(self.losses)
