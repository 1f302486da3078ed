"""The temperatures that make a classifier's probabilities hold on new rows.

A temperature fitted on rows that the ensemble has learned by heart is far too high. So a *pilot*
with the same settings is fitted to some of the rows, and its temperature on the others. That is
carried over in proportion to the two models' `_Stage.scale`. Labels and scores are not touched.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..learners.protocol import Task
from ..model.voting import VotingEnsemble
from ..ops._runtime import Array
from ..ops.probabilities import fit_temperature
from .pilot_rows import choose_pilot_rows

_SAMPLE_ROWS = 1500  # they fix a temperature to a few per cent
_FEW_STUMPS = 50  # with equal votes for their leaves, so few hardly overfit any table
_ROWS_PER_STUMP, _ROWS_PER_PARAMETER = 5, 20  # with more, the training rows are a fair test


class _Stage(NamedTuple):
    """An ensemble after some round, on its own training rows."""

    temperature: float
    scale: float  # the geometric mean of that and of 1 over the scores' root mean square

    @classmethod
    def of(cls, scores: Array, rows: Task) -> _Stage:
        temperature = _best_temperature(scores, rows)
        centred = scores - scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else scores
        size = math.sqrt(np.einsum("i,ij,ij", rows.weights, centred, centred))
        return cls(temperature, math.sqrt(temperature / max(size, 1e-100)))


def calibrate(
    ensemble: VotingEnsemble,
    task: Task,
    scores: Array | None,
    fit_pilot: Callable[[Task, int], Any] | None,
) -> VotingEnsemble:
    """Give each round a temperature. `scores` are the training rows', if they are at hand."""
    scores = ensemble.scores(task.X) if scores is None else scores
    members = ensemble.members
    are_stumps = members.n_parameters <= len(members)
    enough_rows = members.n_parameters * (_ROWS_PER_STUMP if are_stumps else _ROWS_PER_PARAMETER)
    are_discrete_stumps = are_stumps and ensemble.tolerance > 0
    in_pilot = None
    if fit_pilot and not (are_discrete_stumps and len(members) <= _FEW_STUMPS):
        in_pilot = choose_pilot_rows(task, enough_rows, members)
    if not fit_pilot or (in_pilot is None and are_discrete_stumps):  # theirs hardly moves
        return ensemble.with_temperatures(_best_temperature(scores, task))

    stops = _stops(ensemble.n_rounds)
    stages = [*_stages(ensemble, _sample(task), stops[:-1]), _Stage.of(scores, task)]
    temperatures = [stage.temperature for stage in stages]
    if in_pilot is not None:
        ratios = _pilot_ratios(task, in_pilot, stops, fit_pilot)
        temperatures = [
            min(stage.temperature, ratio * stage.scale)
            for stage, ratio in zip(stages, ratios, strict=True)
        ]
    logs = np.interp(np.log(np.arange(1, stops[-1] + 1)), np.log(stops), np.log(temperatures))
    return ensemble.with_temperatures(np.exp(logs))


def _stops(n_rounds: int) -> list[int]:
    """The rounds that are measured: the last, and every quarter of the way back to the first."""
    return sorted({-(-n_rounds // 4**power) for power in range(n_rounds.bit_length() + 1)})


def _pilot_ratios(
    task: Task, in_pilot: Array, stops: list[int], fit_pilot: Callable[[Task, int], Any]
) -> list[float]:
    """At each stop, the pilot's held-out temperature over its scale; infinite if it has none."""
    rows, others = task.take(np.flatnonzero(in_pilot)), _sample(task, np.flatnonzero(~in_pilot))
    try:
        # The ratio settles early, so a quarter of the rounds will do.
        pilot = fit_pilot(rows, stops[max(len(stops) - 2, 0)])
        reached = sorted({min(stop, pilot.n_rounds) for stop in stops} - {0})
        stages = _stages(pilot, _sample(rows), reached)
        held_out = _scores_at(pilot, others, reached)
        ratios = [
            _best_temperature(scores, others) / stage.scale
            for stage, scores in zip(stages, held_out, strict=True)
        ]
    except ValueError:  # such as too few rows of a class for this learner
        ratios = []
    return ratios + (ratios[-1:] or [math.inf]) * (len(stops) - len(ratios))


def _stages(ensemble: VotingEnsemble, rows: Task, stops: list[int]) -> list[_Stage]:
    return [_Stage.of(scores, rows) for scores in _scores_at(ensemble, rows, stops)]


def _scores_at(ensemble: VotingEnsemble, rows: Task, stops: list[int]) -> Iterator[Array]:
    scores = ensemble.starting_scores(rows.X)
    for start, stop in pairwise([0, *stops]):
        ensemble.rounds(start, stop).members.add_votes(rows.X, scores)
        yield scores


def _sample(task: Task, rows: Array | None = None) -> Task:
    rows = np.arange(len(task.targets)) if rows is None else rows
    places = np.linspace(0, len(rows) - 1, min(_SAMPLE_ROWS, len(rows)), dtype=np.intp)
    return task.take(rows[places])


def _best_temperature(scores: Array, rows: Task) -> float:
    return fit_temperature(scores, rows.targets, rows.weights, rows.total_weight)
