"""Boosted linear or kernel learners as one matrix of coefficients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from .._state import State, require, stored_array, stored_floats
from ..ops import decisions as ops
from ..ops._runtime import Array, read_only
from ..ops.given_kernels import CALLABLE, PRECOMPUTED, make_centers
from ..ops.gram_matrix import KERNELS, Centers, KernelFunction
from ..ops.grids.expansions import ExpansionGrid
from ..ops.grids.linear import LinearGrid
from ..ops.grids.planes import find_grid
from ..ops.reweighting import index_type
from .members import Member, Members, Surface
from .support import Support, spread


class Planes(NamedTuple):
    """One learner: a single plane for two classes, and otherwise one per class."""

    coef: Array  # [plane, feature or centre]
    intercept: Array
    n_iter: int
    is_support: Array | None = None  # [row or centre], under the norm penalty
    temperature: float | None = None  # of a lone SVM with probabilities


@dataclass(frozen=True, eq=False)
class PlaneMembers(Members):
    kind = "margins"

    coef: Array  # [learner, plane, feature or centre]
    intercept: Array  # [learner, plane]
    alphas: Array
    n_iter: Array
    centers: Centers | None  # shared by all learners; None if they are linear
    support: Support | None = None  # under the norm penalty
    temperature: float | None = None  # of a lone SVM with probabilities

    @classmethod
    def of(cls, members: Sequence[Member], shape: tuple[int, int], centers: Centers | None) -> Self:
        return cls(
            np.array([member.model.coef for member in members]).reshape(-1, *shape),
            np.array([member.model.intercept for member in members]).reshape(-1, shape[0]),
            np.array([member.alpha for member in members]),
            np.array([member.model.n_iter for member in members], np.int64),
            centers,
            temperature=members[0].model.temperature if members else None,
        )

    def __len__(self) -> int:
        return len(self.alphas)

    @property
    def n_parameters(self) -> float:
        return self.coef.size

    @property
    def uses_blas(self) -> bool:  # type: ignore[override]
        return self.centers is not None

    def part(self, start: int, stop: int) -> Self:
        arrays: dict[str, Any] = {name: array[start:stop] for name, array in self._arrays().items()}
        support = self.support and self.support._replace(is_used=self.support.is_used[start:stop])
        return replace(self, **arrays, support=support)

    def pruned(self) -> Self:
        """Without the support vectors that no learner uses."""
        if not self.support:
            return self
        is_used = self.support.is_used.any(axis=0)
        is_used[:1] |= not is_used.any()  # a kernel function needs a centre
        coef = self.coef.compress(is_used, axis=2) if self.centers else self.coef
        return self._supported_by(self.support.take(is_used), coef)

    def followed_by(self, other: Self) -> Self:
        if not self._can_join(other):
            raise ValueError(
                "warm_start needs the same kernel, penalty and training rows as the first fit"
            )
        first, second = self, other
        if self.support and other.support:
            support, own_places, other_places = self.support.followed_by(other.support)
            own_coef = self._coef_among(support, own_places)
            first = self._supported_by(support, own_coef)
            second = replace(other, coef=other._coef_among(support, other_places))
        joined: dict[str, Any] = {
            name: np.concatenate((array, getattr(second, name)))
            for name, array in first._arrays().items()
        }
        return replace(first, **joined)

    def decision_values(self, X: Array) -> Array:
        """[row, learner * planes + plane]"""
        out = np.empty((len(X), self.intercept.size))

        def keep(rows: slice, decisions: Array) -> None:
            out[rows] = decisions.T

        ops.for_each_block(X, self.coef, self.intercept, self.centers, keep)
        return out

    def choices(self, X: Array) -> Array:
        """[learner, row]: the class that each learner picks."""
        out = np.empty((len(self), len(X)), index_type(self.coef.shape[1]))

        def choose(rows: slice, decisions: Array) -> None:
            out[:, rows] = ops.choose_classes(decisions, self.coef.shape[1])

        ops.for_each_block(X, self.coef, self.intercept, self.centers, choose)
        return out

    def add_votes(self, X: Any, scores: Array) -> None:
        ops.add_votes(X, self.coef, self.intercept, self.centers, self.alphas, scores)

    def add_in_stages(self, X: Any, scores: Array, stride: int) -> Iterator[None]:
        group = max(1, 2**26 // len(X))  # learners that share one evaluation of the kernel
        for start in range(0, len(self), group):
            part = self.part(start, min(start + group, len(self)))
            alphas = read_only(part.alphas[:, None])
            for choices, alpha in zip(part.choices(X), alphas, strict=True):
                ops.add_choice_votes(choices[None], alpha, scores)
                yield

    def row_keys(self, X: Any) -> Array:
        return self.part(0, 1).decision_values(X)[:, 0]

    def grid(
        self, at: Array, features: tuple[int, int], xs: Array
    ) -> LinearGrid | ExpansionGrid | None:
        """None if the learners must be evaluated point by point."""
        return find_grid(self.coef, self.intercept, self.centers, at, features, xs)

    def surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        grid = self.grid(at, features, xs)
        return partial(grid.votes, alphas=self.alphas) if grid else None

    def decision_surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        """`surface` for the decision values of a lone learner."""
        grid = self.grid(at, features, xs)
        if grid is None:
            return None

        def surface(ys: Array) -> Array:
            return np.ascontiguousarray(grid.decision_values(ys).T).reshape(len(ys), len(xs), -1)

        return surface

    def state(self) -> State:
        return {
            **self._arrays(),
            "centers": self.centers.points if self.centers else None,
            "kernel": list(self.centers.function) if self.centers else None,
            "kernel_callable": getattr(self.centers, "call", None),
            "support": self.support and self.support.state(self.centers is not None),
            "temperature": self.temperature,
        }

    @classmethod
    def from_state(cls, state: State, n_features: int, n_columns: int) -> Self:
        centers = None if state["kernel"] is None else _read_centers(state, n_features)
        points, n_inputs = (centers.points, len(centers.points)) if centers else (None, n_features)
        support, temperature = state["support"], state["temperature"]
        require(temperature is None or 0 < temperature < np.inf, "temperature")
        alphas = stored_floats(state, "alphas", None)
        return cls(
            stored_floats(state, "coef", len(alphas), n_columns, n_inputs),
            stored_floats(state, "intercept", len(alphas), n_columns),
            alphas,
            stored_array(state, "n_iter", np.int64, len(alphas)),
            centers,
            support and Support.from_state(support, len(alphas), n_features, points),
            temperature,
        )

    def _arrays(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("coef", "intercept", "alphas", "n_iter")}

    def _can_join(self, other: Self) -> bool:
        """Support vectors can be pooled, but other centres must be the same."""
        if bool(self.support) != bool(other.support):
            return False
        if not (self.centers and other.centers):
            return self.centers is other.centers
        if self.centers.function != other.centers.function:
            return False
        return bool(self.support) or np.array_equal(self.centers.points, other.centers.points)

    def _coef_among(self, support: Support, places: Array) -> Array:
        """For a larger set of support vectors, in which these learners' own have some places."""
        return spread(self.coef, places, len(support.rows)) if self.centers else self.coef

    def _supported_by(self, support: Support, coef: Array) -> Self:
        centers = self.centers and make_centers(
            support.vectors, self.centers.function, getattr(self.centers, "call", None)
        )
        return replace(self, coef=coef, centers=centers, support=support)


def _read_centers(state: State, n_features: int) -> Centers:
    (name, gamma, degree, coef0), call = state["kernel"], state["kernel_callable"]
    is_known = name in (*KERNELS, PRECOMPUTED) or (name == CALLABLE and callable(call))
    require(is_known and 0 <= gamma < np.inf and 0 <= degree < 2**63, "kernel")
    require(abs(coef0) < np.inf, "kernel")
    points = stored_floats(state, "centers", None, 1 if name == PRECOMPUTED else n_features)
    require(len(points), "centers")
    require(name != PRECOMPUTED or 0 <= points.min() <= points.max() < n_features, "centers")
    return make_centers(points, KernelFunction(name, float(gamma), int(degree), float(coef0)), call)
