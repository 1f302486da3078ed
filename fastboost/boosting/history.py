"""The kept rounds of an ensemble, as flat arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._state import State, require, stored_floats
from ..learners.foreign import ForeignCommittee
from ..learners.margin_committee import MarginCommittee
from ..learners.protocol import Committee, Trainer
from ..learners.tree_committee import TreeCommittee
from ..ops._runtime import Array
from .rule import Round

_COMMITTEES: dict[str, type[Committee]] = {
    cls.kind: cls for cls in (TreeCommittee, MarginCommittee, ForeignCommittee)
}
_RECORDS = ("alphas", "errors", "normalizers", "reaches")


class History(NamedTuple):
    committee: Committee
    alphas: Array  # one entry per round, like the next three
    errors: Array
    normalizers: Array
    reaches: Array

    @classmethod
    def of(cls, rounds: Sequence[Round], trainer: Trainer) -> History:
        records = np.array([(r.alpha, r.error, r.normalizer, r.reach) for r in rounds]).reshape(
            -1, 4
        )
        members = [member for kept in rounds for member in kept.members]
        return cls(trainer.assemble(members), *records.T.copy())

    @property
    def n_rounds(self) -> int:
        return len(self.alphas)

    @property
    def total_reach(self) -> float:
        return float(self.reaches.sum())

    @property
    def members_per_round(self) -> int:
        return len(self.committee) // self.n_rounds if self.n_rounds else 1

    def first(self, n_rounds: int) -> History:
        committee = self.committee.part(0, n_rounds * self.members_per_round)
        return History(committee, *(record[:n_rounds] for record in self[1:]))

    def followed_by(self, other: History) -> History:
        if not other.n_rounds:
            return self
        records = (np.concatenate(pair) for pair in zip(self[1:], other[1:], strict=True))
        return History(self.committee.followed_by(other.committee), *records)

    def state(self) -> State:
        return {name: getattr(self, name) for name in _RECORDS}

    @classmethod
    def from_state(cls, state: State, n_features: int, n_columns: int) -> History:
        stored = state["committee"]
        committee = _COMMITTEES[stored["kind"]].from_state(stored, n_features, n_columns)
        n_rounds = len(stored_floats(state, "alphas", None))
        require(len(committee) in (n_rounds, n_rounds * n_columns), "number of rounds")
        return cls(committee, *(stored_floats(state, name, n_rounds) for name in _RECORDS))
