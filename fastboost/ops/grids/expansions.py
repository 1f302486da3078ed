"""What the grids of kernel learners share: decision values in blocks that stay in cache."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from .._runtime import Array, read_only
from ..decisions import add_decision_votes, choose_classes
from ..reweighting import index_type

_BLOCK_CELLS = 2**17


class ExpansionGrid(ABC):
    def __init__(self, intercept: Array, width: int, n_terms: int) -> None:
        """`intercept` is [learner, plane], and a grid row takes `n_terms` numbers per plane."""
        self._intercept, self._width, self._n_terms = intercept, width, n_terms

    def decision_values(self, ys: Array) -> Array:
        """Decision values [plane, pixel] of a lone learner."""
        out = np.empty((self._intercept.shape[1], len(ys), self._width))
        for _, rows, decisions in self._blocks(ys):
            out[:, rows] = decisions.reshape(len(out), -1, self._width)
        return out.reshape(len(out), -1)

    def choices(self, ys: Array) -> Array:
        """The classes [y, x] that a lone learner picks."""
        out = np.empty((len(ys), self._width), index_type(self._intercept.shape[1]))
        for _, rows, decisions in self._blocks(ys):
            out[rows] = choose_classes(decisions, len(decisions)).reshape(-1, self._width)
        return out

    def votes(self, ys: Array, alphas: Array) -> Array:
        """The sums of the votes, [y, x, score column]."""
        n_planes, alphas = self._intercept.shape[1], read_only(alphas)
        scores = np.zeros((len(ys), self._width, n_planes))
        for learners, rows, decisions in self._blocks(ys):
            pixels = scores[rows].reshape(-1, n_planes)
            add_decision_votes(decisions, alphas[learners], pixels)
        return scores

    @abstractmethod
    def _along_y(self, ys: Array) -> Array:
        """[y, term]: what all learners share along these rows."""

    @abstractmethod
    def _decisions(self, learners: slice, along_y: Array) -> Array:
        """[(learner, plane, y), x]"""

    def _blocks(self, ys: Array) -> Iterator[tuple[slice, slice, Array]]:
        """Yield (learners, grid rows, decisions[learner * planes + plane, pixel])."""
        n_learners, n_planes = self._intercept.shape
        line = n_planes * max(self._width, self._n_terms)
        group = max(1, _BLOCK_CELLS // line)
        height = max(1, _BLOCK_CELLS // (line * min(group, n_learners)))
        for start in range(0, len(ys), height):
            rows = slice(start, start + height)
            along_y = self._along_y(ys[rows])
            for first in range(0, n_learners, group):
                learners = slice(first, first + group)
                decisions = self._decisions(learners, along_y)
                yield learners, rows, decisions.reshape(-1, len(along_y) * self._width)
