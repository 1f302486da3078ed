"""What boosted models share: their rounds, and cutting and joining them."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._state import State, require, stored_array, stored_floats
from ..ops._runtime import Array, read_only
from .fitted import Fitted
from .members import score_columns

# The columns of `Ensemble.records`, by their stored names.
RECORDS = ("alphas", "errors", "normalizers", "reaches", "temperatures")
ALPHA, ERROR, NORMALIZER, MAX_LEAD, TEMPERATURE = range(len(RECORDS))
_PLAIN_FIELDS = ("base", "variant", "seed", "stop_reason", "validation_losses")


@dataclass(frozen=True, eq=False)
class Ensemble(Fitted):
    # [round, record]. MAX_LEAD is the most that the round can add to a class's lead. TEMPERATURE
    # is that of a classifier that ends with the round, and 1 in a regressor.
    records: Array
    base: Array  # [column]: the scores before the first round
    estimator: Any  # the unfitted weak learner, or None if it is another library's
    variant: Any  # its name, or a user's own `Variant`
    seed: int
    stop_reason: str
    validation_losses: Array  # after each round tried

    @abstractmethod
    def stages(self, X: Any) -> Iterator[Array]:
        """The scores after each round. The next stage may overwrite them."""

    @abstractmethod
    def running_scores(self, X: Any) -> Callable[[Self], Array]:
        """A function that takes further rounds, and returns the scores of these and all taken."""

    @abstractmethod
    def error(self, scores: Array, targets: Array, weights: Array) -> float:
        """The weight of the mistakes, or a regressor's weighted loss."""

    @property
    def n_rounds(self) -> int:
        return len(self.records)

    @property
    def members_per_round(self) -> int:
        return len(self.members) // self.n_rounds if self.n_rounds else 1

    def record(self, column: int) -> Array:
        return read_only(self.records[:, column].copy())

    def staged_responses(self, X: Any, response: str) -> Iterator[Array]:
        """What the ensemble would `respond` if it ended with each round."""
        for stop, scores in enumerate(self.stages(X), 1):
            answer = replace(self, records=self.records[:stop]).respond(scores, response)
            yield answer.copy() if answer.base is scores else answer

    def rounds(self, start: int, stop: int) -> Self:
        """An ensemble of only these rounds."""
        stride = self.members_per_round
        members = self.members.part(start * stride, stop * stride)
        return replace(self, members=members, records=self.records[start:stop])

    def followed_by(self, other: Self) -> Self:
        if not (self.n_rounds and other.n_rounds):
            return self if self.n_rounds else other
        members = self.members.followed_by(other.members)
        return replace(other, members=members, records=np.vstack((self.records, other.records)))

    def importances(self) -> Array:
        """The members' importances, averaged by alpha."""
        weights = np.repeat(self.records[:, ALPHA], self.members_per_round)
        importances = self.members.importances(self.schema.n_features, weights)
        return importances / (importances.sum() or 1.0)

    def state(self) -> State:
        return {
            **super().state(),
            **dict(zip(RECORDS, self.records.T.copy(), strict=True)),
            "learner": self.estimator,
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
        }

    @classmethod
    def _read_fields(cls, state: State) -> dict[str, Any]:
        fields = super()._read_fields(state)
        n_rounds, n_columns = len(state["alphas"]), score_columns(fields["classes"])
        require(len(fields["members"]) in (n_rounds, n_rounds * n_columns), "number of rounds")
        records = np.column_stack([stored_floats(state, name, n_rounds) for name in RECORDS])
        require((records[:, TEMPERATURE] > 0).all(), "temperatures")
        require(isinstance(state["seed"], int | np.integer) and state["seed"] >= 0, "seed")
        require(isinstance(state["stop_reason"], str), "stop_reason")
        return fields | {
            **{name: state[name] for name in _PLAIN_FIELDS},
            "records": records,
            "base": stored_floats(state, "base", n_columns),
            "validation_losses": stored_array(state, "validation_losses", np.float64, None),
            "estimator": state["learner"],
        }
