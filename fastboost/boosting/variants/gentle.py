"""Gentle AdaBoost (Friedman, Hastie and Tibshirani 2000).

A least-squares fit to y = ±1 picks the same splits as a two-class Gini tree, and its leaf means
are differences of class shares. So this variant grows classification trees.
"""

import math
from functools import partial

import numpy as np

from ...learners.protocol import Learner, Task
from ...ops._runtime import Array
from ..booster import Booster, Proposal, Round
from ..draws import Draws
from .base import Variant
from .samme import VotingBooster

LEAST_SQUARES = "a DecisionStump or DecisionTree with criterion='gini', which is least squares"


class Gentle(Variant):
    def leaf_votes(self, class_weights: Array, half_row: float) -> Array:
        against, favour = class_weights[:, :1], class_weights[:, 1:]
        return (favour - against) / np.maximum(favour + against, 1e-300)

    def _unmet_need(self, learner: Learner) -> str | None:
        return None if learner.fits_least_squares else LEAST_SQUARES

    def _booster(self, task: Task, rate: float, l2: float) -> Booster:
        return (_AgainstRest if task.n_classes > 2 else VotingBooster)(task, rate, l2, self)


class _AgainstRest(Booster):
    """One two-class booster per class. A round reports their mean error and normaliser."""

    chance = math.inf

    def __init__(self, task: Task, rate: float, l2: float, variant: Variant) -> None:
        super().__init__(task, rate, l2)
        self._boosters = []
        for label in range(task.n_classes):
            is_member = (task.targets == label).view(np.uint8)
            against_rest = task._replace(targets=is_member, classes=np.array([False, True]))
            self._boosters.append(VotingBooster(against_rest, rate, l2, variant))
            self._boosters[-1].stops_when_perfect = False

    def prepare(self, learner: Learner) -> None:
        self.trainer = learner.prepare(self.task)
        for booster in self._boosters:
            booster.trainer = self.trainer.with_task(booster.task)

    def keep_scores(self) -> None:
        super().keep_scores()
        for label, booster in enumerate(self._boosters):
            assert self.scores is not None
            booster.scores = self.scores[:, label : label + 1]

    def propose(self, index: int, draws: Draws | None) -> Proposal:
        parts = [booster.propose(index, draws) for booster in self._boosters]
        errors = [part.error for part in parts]
        error = sum(errors) / len(errors)
        is_useful = all(part.accept for part in parts) and min(errors) < 0.5 - 1e-12
        return Proposal(error, partial(self._accept, parts, error) if is_useful else None)

    def follow(self, scores: Array) -> None:
        for label, booster in enumerate(self._boosters):
            booster.follow(scores[:, label : label + 1])
        self.weights = np.sum([booster.weights for booster in self._boosters], axis=0)

    def _accept(self, parts: list[Proposal], error: float) -> Round | None:
        rounds = [kept for part in parts if part.accept and (kept := part.accept())]
        if len(rounds) < len(parts):
            return None
        members = [kept.members[0]._replace(column=label) for label, kept in enumerate(rounds)]
        normalizer = sum(kept.normalizer for kept in rounds) / len(rounds)
        return Round(
            members, self.rate, error, normalizer, 2 * max(kept.max_lead for kept in rounds)
        )
