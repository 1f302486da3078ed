"""What every fitted model is: members whose scores [row, column] answer every question."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._state import State, require
from ..data import Schema
from ..ops._runtime import Array
from .foreign import ForeignMembers
from .members import Members, Surface, score_columns
from .planes import PlaneMembers
from .trees import TreeMembers

# By stored kind: the class, and the tables that such members read.
_MEMBERS: dict[str, tuple[type[Members], Any]] = {
    TreeMembers.kind: (TreeMembers, "any"),
    PlaneMembers.kind: (PlaneMembers, "numbers"),
    ForeignMembers.kind: (ForeignMembers, "raw"),
}


@dataclass(frozen=True, eq=False)
class Fitted(ABC):
    schema: Schema
    classes: Any  # the labels that had weight, which the scores are about; None for regression
    all_classes: Any  # those, and the labels whose rows all had weight 0
    members: Any

    @abstractmethod
    def scores(self, X: Any) -> Array:
        """[row, column] for values that `schema.read` gave."""

    def respond(self, scores: Array, response: str) -> Array:
        """A "label" as `predict` gives it, a "class" index, "decision", "proba" or "log_proba"."""
        if self.classes is None:
            return scores[:, 0]
        if response == "label":
            return self.classes.take(self._answer(scores, "class"))
        answer = self._answer(scores, response)
        if len(self.classes) == len(self.all_classes):
            return answer
        places = np.searchsorted(self.all_classes, self.classes)
        if response == "class":
            return places.take(answer)
        if response == "decision":
            return self.widen_decisions(answer, self.losing_decision(answer))
        widened = np.full(
            (len(answer), len(self.all_classes)), 0.0 if response == "proba" else -np.inf
        )
        widened[:, places] = answer
        return widened

    def widen_decisions(self, decisions: Array, losing: Any) -> Array:
        """Decisions, or parts of them, with the value `losing` for the weightless classes."""
        if len(self.classes) <= 2:  # the second's lead, where a lone class is the first
            decisions = np.stack((-decisions / 2, decisions / 2)[: len(self.classes)], axis=-1)
        widened = np.full((*decisions.shape[:-1], len(self.all_classes)), losing)
        widened[..., np.searchsorted(self.all_classes, self.classes)] = decisions
        return widened[..., 1] - widened[..., 0] if len(self.all_classes) == 2 else widened

    def thresholds(self, feature: int) -> Array | None:
        return self.members.thresholds(feature)

    def surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        """The scores on a grid with ascending `xs`, if that is quicker than point by point."""
        return None

    @property
    def n_columns(self) -> int:
        """Of the scores."""
        return self._count_columns(self.classes)

    @property
    def uses_blas(self) -> bool:
        return self.members.uses_blas

    def state(self) -> State:
        """What docs/file-format.md calls the fitted state."""
        members = {"kind": self.members.kind, **self.members.state()}
        classes = {"classes": self.classes, "all_classes": self.all_classes}
        return {**self.schema.state(), **classes, "committee": members}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**cls._read_fields(state))

    @classmethod
    def _read_fields(cls, state: State) -> dict[str, Any]:
        classes, all_classes = state["classes"], state["all_classes"]
        if classes is not None or all_classes is not None:
            require(_is_ascending(classes) and _is_ascending(all_classes), "classes")
            require(set(classes.tolist()) <= set(all_classes.tolist()), "classes")
        kind, accepts = _MEMBERS[state["committee"]["kind"]]
        require(classes is not None or kind is not PlaneMembers, "classes")
        schema = Schema.from_state(state, accepts)
        members = kind.from_state(
            state["committee"], schema.n_features, cls._count_columns(classes)
        )
        return {
            "schema": schema,
            "classes": classes,
            "all_classes": all_classes,
            "members": members,
        }

    @staticmethod
    def _count_columns(classes: Array | None) -> int:
        return score_columns(classes)

    def _answer(self, scores: Array, response: str) -> Array:
        """`respond` for a classifier, among the classes that had weight."""
        raise NotImplementedError

    def losing_decision(self, decisions: Array) -> Any:
        """A decision value below every class's, for each row."""
        return -1 - np.abs(decisions).reshape(len(decisions), -1).max(axis=1, keepdims=True)


def _is_ascending(labels: Any) -> bool:
    is_list = isinstance(labels, np.ndarray) and labels.ndim == 1 and len(labels) > 0
    return is_list and bool((labels[1:] > labels[:-1]).all())
