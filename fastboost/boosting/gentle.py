"""Gentle AdaBoost (Friedman, Hastie and Tibshirani 2000).

A least-squares fit to y = ±1 picks the same splits as a two-class Gini tree, and its leaf means
are differences of class shares. So the rule grows classification trees.
"""

import math

import numpy as np

from ..learners.protocol import Task, Weak
from ..ops._runtime import Array
from .rule import Prepare, Proposal, Round, Rule
from .samme import ExponentialRule


class Gentle(ExponentialRule):
    """For two classes."""

    def vote(self, weak: Weak, choices: Array, error: float) -> tuple[Array, float, float]:
        against, favour = weak.outputs[:, :1], weak.outputs[:, 1:]
        votes = self.rate * (favour - against) / np.maximum(favour + against, 1e-300)
        return votes, self.rate, float(np.abs(votes).max())


class GentleAgainstRest(Rule):
    """One two-class booster per class. A round reports their mean error and normaliser."""

    chance = math.inf

    def __init__(self, task: Task, rate: float) -> None:
        super().__init__(task, rate)
        sides = np.array([False, True])
        self._rules = [
            Gentle(
                task._replace(targets=(task.targets == label).view(np.uint8), classes=sides), rate
            )
            for label in range(task.n_classes)
        ]

    def prepare(self, prepare: Prepare) -> None:
        self.trainer = prepare(self._rules[0].task)
        for rule in self._rules:
            rule.trainer = self.trainer.with_task(rule.task)

    def propose(self, index: int, rng: np.random.Generator | None) -> Proposal:
        proposals = [rule.propose(index, rng) for rule in self._rules]
        errors = [proposal.error for proposal in proposals]
        is_useful = all(proposal.is_useful for proposal in proposals) and min(errors) < 0.5 - 1e-12
        return Proposal(sum(errors) / len(errors), proposals, is_useful)

    def accept(self, proposal: Proposal) -> Round | None:
        members, normalizer, reach = [], 0.0, 0.0
        for label, (rule, part) in enumerate(zip(self._rules, proposal.details, strict=True)):
            weak, totals, choices = part.details
            kept = rule.update(weak, totals, part.error, *rule.vote(weak, choices, part.error))
            if kept is None:
                return None
            members.append(kept.members[0]._replace(column=label))
            normalizer, reach = (
                normalizer + kept.normalizer / len(self._rules),
                max(reach, kept.reach),
            )
        return Round(members, self.rate, proposal.error, normalizer, 2 * reach)

    def follow(self, scores: Array, alpha: float) -> None:
        for label, rule in enumerate(self._rules):
            rule.follow(scores[:, label : label + 1], alpha)
        self.weights = np.sum([rule.weights for rule in self._rules], axis=0) / len(self._rules)
