"""A tree, perceptron or SVM that stands alone, or for one member of an ensemble."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from .._state import State, require
from ..ops._runtime import Array
from ..ops.probabilities import log_softmax, softmax
from ..ops.trees.nodes import majorities
from .fitted import Fitted
from .members import Surface
from .planes import PlaneMembers
from .trees import TreeMembers


@dataclass(frozen=True, eq=False)
class LoneTree(Fitted):
    """Its scores are its leaves' class shares, or their means."""

    members: TreeMembers

    def scores(self, X: Any) -> Array:
        return self.members.forest.look_up(X, self.leaf_scores)

    def state(self) -> State:
        members = replace(self.members, votes=self.leaf_scores, columns=np.zeros(1, np.int64))
        return Fitted.state(replace(self, members=members))

    @cached_property
    def leaf_scores(self) -> Array:
        values = self.members.values
        if self.classes is None:
            return values
        values = np.where(values.any(axis=1, keepdims=True), values, 1.0)
        return values / values.sum(axis=1, keepdims=True)

    @classmethod
    def check_values(cls, members: TreeMembers, classes: Array | None) -> None:
        """Stored trees must have a weight for each of these classes, or else a mean."""
        require(members.values.shape[1] == cls._count_columns(classes), "values")
        if classes is not None:  # a weight that came from a subtraction may be just below 0
            require(members.values.min() >= -1e-6 * members.values.max(), "values")

    def _answer(self, scores: Array, response: str) -> Array:
        return majorities(scores) if response == "class" else scores[:, : len(self.classes)]

    @staticmethod
    def _count_columns(classes: Array | None) -> int:
        return 1 if classes is None else max(2, len(classes))

    @classmethod
    def _read_fields(cls, state: State) -> dict[str, Any]:
        fields = super()._read_fields(state)
        members = fields["members"]
        require(isinstance(members, TreeMembers) and len(members) == 1, "tree")
        cls.check_values(members, fields["classes"])
        return fields


@dataclass(frozen=True, eq=False)
class LonePlanes(Fitted):
    """Its scores are the decision values of one plane for two classes, or of one per class."""

    members: PlaneMembers

    @cached_property
    def pruned(self) -> PlaneMembers:
        """A member of an ensemble also holds the others' support vectors, and this does not."""
        return self.members.pruned()

    def scores(self, X: Any) -> Array:
        return self.members.decision_values(X)

    def surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        return self.members.decision_surface(at, features, xs)

    def _answer(self, scores: Array, response: str) -> Array:
        if response in ("proba", "log_proba"):
            if self.members.temperature is None:
                raise NotFittedError(
                    "probabilities need an SVM that was fitted alone, with probability=True"
                )
            normalize = softmax if response == "proba" else log_softmax
            return normalize(np.ascontiguousarray(scores), self.members.temperature)
        if scores.shape[1] == 1:
            return (scores[:, 0] > 0).view(np.uint8) if response == "class" else scores[:, 0]
        return scores.argmax(axis=1) if response == "class" else scores

    @classmethod
    def _read_fields(cls, state: State) -> dict[str, Any]:
        fields = super()._read_fields(state)
        members = fields["members"]
        require(isinstance(members, PlaneMembers) and len(members) == 1, "planes")
        return fields
