"""Boosted linear or kernel learners as one matrix of coefficients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from .._state import State, require, stored_array, stored_floats
from ..ops import margins as ops
from ..ops._runtime import Array, read_only
from ..ops.gram_matrix import KERNELS, Centers, KernelFunction
from ..ops.grids.expansions import ExpansionGrid
from ..ops.grids.linear import LinearGrid
from ..ops.grids.planes import find_grid
from ..ops.reweighting import index_type
from .members import Member, Members, Surface


class Planes(NamedTuple):
    """One learner: a single plane for two classes, and otherwise one per class."""

    coef: Array  # [plane, feature or centre]
    intercept: Array
    n_iter: int


@dataclass(frozen=True, eq=False)
class PlaneMembers(Members):
    kind = "margins"

    coef: Array  # [learner, plane, feature or centre]
    intercept: Array  # [learner, plane]
    alphas: Array
    n_iter: Array
    centers: Centers | None  # shared by all learners; None if they are linear

    @classmethod
    def of(cls, members: Sequence[Member], shape: tuple[int, int], centers: Centers | None) -> Self:
        return cls(
            np.array([member.model.coef for member in members]).reshape(-1, *shape),
            np.array([member.model.intercept for member in members]).reshape(-1, shape[0]),
            np.array([member.alpha for member in members]),
            np.array([member.model.n_iter for member in members], np.int64),
            centers,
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
        return replace(self, **arrays)

    def followed_by(self, other: Self) -> Self:
        ours, theirs = self.state(), other.state()
        if ours["kernel"] != theirs["kernel"] or not np.array_equal(
            ours["centers"], theirs["centers"]
        ):
            raise ValueError("warm_start needs the same kernel and training rows as the first fit")
        joined: dict[str, Any] = {
            name: np.concatenate((ours[name], theirs[name])) for name in self._arrays()
        }
        return replace(self, **joined)

    def decision_values(self, X: Array) -> Array:
        """[row, learner * planes + plane]"""
        out = np.empty((len(X), self.intercept.size))

        def keep(rows: slice, margins: Array) -> None:
            out[rows] = margins.T

        ops.for_each_block(X, self.coef, self.intercept, self.centers, keep)
        return out

    def choices(self, X: Array) -> Array:
        """[learner, row]: the class that each learner picks."""
        out = np.empty((len(self), len(X)), index_type(self.coef.shape[1]))

        def choose(rows: slice, margins: Array) -> None:
            out[:, rows] = ops.choose_classes(margins, self.coef.shape[1])

        ops.for_each_block(X, self.coef, self.intercept, self.centers, choose)
        return out

    def add_votes(self, X: Any, scores: Array) -> None:
        ops.add_votes(X, self.coef, self.intercept, self.centers, self.alphas, scores)

    def add_in_stages(self, X: Any, scores: Array, stride: int) -> Iterator[None]:
        group = max(1, 2**26 // len(X))  # learners that share one evaluation of the kernel
        for start in range(0, len(self), group):
            part = self.part(start, min(start + group, len(self)))
            for choices, alpha in zip(
                part.choices(X), read_only(part.alphas[:, None]), strict=True
            ):
                ops.add_choice_votes(choices[None], alpha, scores)
                yield

    def surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        grid = self._grid(at, features, xs)
        return partial(grid.votes, alphas=self.alphas) if grid else None

    def decision_surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        """`surface` for the decision values of a lone learner."""
        grid = self._grid(at, features, xs)
        if grid is None:
            return None
        return lambda ys: np.ascontiguousarray(grid.margins(ys).T).reshape(len(ys), len(xs), -1)

    def state(self) -> State:
        return {
            **self._arrays(),
            "centers": self.centers.points if self.centers else None,
            "kernel": list(self.centers.function) if self.centers else None,
        }

    @classmethod
    def from_state(cls, state: State, n_features: int, n_columns: int) -> Self:
        centers, n_inputs = None, n_features
        if state["kernel"] is not None:
            name, gamma, degree, coef0 = state["kernel"]
            require(name in KERNELS and 0 <= gamma < np.inf and 0 <= degree < 2**63, "kernel")
            points = stored_floats(state, "centers", None, n_features)
            require(len(points), "centers")
            function = KernelFunction(name, float(gamma), int(degree), float(coef0))
            centers, n_inputs = Centers(points, function), len(points)
        alphas = stored_floats(state, "alphas", None)
        return cls(
            stored_floats(state, "coef", len(alphas), n_columns, n_inputs),
            stored_floats(state, "intercept", len(alphas), n_columns),
            alphas,
            stored_array(state, "n_iter", np.int64, len(alphas)),
            centers,
        )

    def _arrays(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("coef", "intercept", "alphas", "n_iter")}

    def _grid(
        self, at: Array, features: tuple[int, int], xs: Array
    ) -> LinearGrid | ExpansionGrid | None:
        return find_grid(self.coef, self.intercept, self.centers, at, features, xs)
