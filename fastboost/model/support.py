"""The support vectors of SVMs with the norm penalty."""

from typing import NamedTuple, Self

import numpy as np

from .._state import State, stored_array, stored_floats
from ..ops._runtime import Array


class Support(NamedTuple):
    """The training rows that support any learner of an ensemble."""

    rows: Array  # [vector]: its index in the table that `fit` was given, ascending
    vectors: Array  # [vector, feature]; with a kernel function, they are the centres
    is_used: Array  # [learner, vector]

    def take(self, chosen: Array) -> Self:
        return type(self)(self.rows[chosen], self.vectors[chosen], self.is_used[:, chosen])

    def followed_by(self, other: Self) -> tuple[Self, Array, Array]:
        """Both sets of learners over the union, and the places of each one's vectors in it."""
        keys = np.vstack([np.column_stack((each.rows, each.vectors)) for each in (self, other)])
        union, places = np.unique(keys, axis=0, return_inverse=True)
        ours, theirs = np.split(places, [len(self.rows)])
        is_used = [
            spread(self.is_used, ours, len(union)),
            spread(other.is_used, theirs, len(union)),
        ]
        joined = type(self)(union[:, 0].astype(np.int64), union[:, 1:].copy(), np.vstack(is_used))
        return joined, ours, theirs

    def state(self, has_centers: bool) -> State:
        return self._asdict() | ({"vectors": None} if has_centers else {})

    @classmethod
    def from_state(
        cls, state: State, n_learners: int, n_features: int, centers: Array | None
    ) -> Self:
        vectors = stored_floats(state, "vectors", None, n_features) if centers is None else centers
        rows = stored_array(state, "rows", np.int64, len(vectors))
        return cls(rows, vectors, stored_array(state, "is_used", np.bool_, n_learners, len(rows)))


def spread(values: Array, places: Array, size: int) -> Array:
    """Zeros whose last axis has this size, with `values` at some of its places."""
    out = np.zeros((*values.shape[:-1], size), values.dtype)
    out[..., places] = values
    return out
