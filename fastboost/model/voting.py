"""A boosted classifier, whose scores are the sum of its members' votes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._state import State, require
from ..ops._runtime import Array
from ..ops.probabilities import log_softmax, softmax
from ..ops.trees.nodes import majorities
from .additive import AdditiveEnsemble
from .ensemble import MAX_LEAD, TEMPERATURE


@dataclass(frozen=True, eq=False)
class VotingEnsemble(AdditiveEnsemble):
    tolerance: float  # a lead below this share of the greatest possible is a tie
    divisor: float = 1.0  # scikit-learn divides scores before it compares them, which can make ties

    @cached_property
    def max_lead(self) -> float:
        """The greatest lead that one class can have over another."""
        at_start = np.ptp(self.base) if len(self.base) > 1 else abs(self.base[0])
        return float(self.records[:, MAX_LEAD].sum() + at_start)

    @property
    def temperature(self) -> float:
        return float(self.records[-1, TEMPERATURE]) if self.n_rounds else 1.0

    def with_temperatures(self, temperatures: Any) -> Self:
        records = self.records.copy()
        records[:, TEMPERATURE] = temperatures
        return replace(self, records=records)

    def error(self, scores: Array, targets: Array, weights: Array) -> float:
        return float(weights[self._answer(scores, "class") != targets].sum())

    def margins(self, X: Any, labels: Array) -> Array:
        """Each row's lead over the best other class, as a share of the greatest possible."""
        scores = self.scores(X)
        if scores.shape[1] == 1:
            leads = np.where(labels, scores[:, 0], -scores[:, 0])
        else:
            own = np.arange(len(scores)), labels
            leads, scores[own] = scores[own], -np.inf
            leads -= scores.max(axis=1)
        return np.clip(leads / (self.max_lead or 1.0), -1.0, 1.0)

    def state(self) -> State:
        return super().state() | {"tolerance": self.tolerance, "divisor": self.divisor}

    def _answer(self, scores: Array, response: str) -> Array:
        n_classes, tie = len(self.classes), self.tolerance * self.max_lead
        if response == "class":
            return choose_classes(scores if self.divisor == 1 else scores / self.divisor, tie)
        if response == "decision":
            return scores - scores.mean(axis=1, keepdims=True) if n_classes > 2 else scores[:, 0]
        if n_classes == 1:
            return np.full((len(scores), 1), float(response == "proba"))
        if n_classes == 2 and tie:
            scores = scores * (np.abs(scores) > tie)
        return (softmax if response == "proba" else log_softmax)(scores, self.temperature)

    def losing_decision(self, decisions: Array) -> float:
        return -1 - self.max_lead  # a constant, so that contributions can add up to it

    @classmethod
    def _read_fields(cls, state: State) -> dict[str, Any]:
        require(0 < state["divisor"] < np.inf, "divisor")
        require(0 <= state["tolerance"] < 1, "tolerance")
        own = {name: float(state[name]) for name in ("tolerance", "divisor")}
        return super()._read_fields(state) | own


def choose_classes(scores: Array, tie: float) -> Array:
    """Each row's class. A lead of up to `tie` is none, and then the first class wins."""
    if scores.shape[1] == 1:
        return (scores[:, 0] > tie).view(np.uint8)
    return majorities(scores) if tie else scores.argmax(axis=1)
