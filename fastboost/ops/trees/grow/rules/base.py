"""The moments at which a rule may act on a growing tree. A *level* is a slice of its nodes."""

from ...._runtime import Array
from ..growth import Growth
from ..problem import Problem


class Rule:
    def __init__(self, growth: Growth) -> None:
        self.growth = growth
        self.nodes, self.states = growth.nodes, growth.states

    def begin(self, seed: int) -> None:
        """Before each tree."""

    def prepare(self, problem: Problem, level: slice) -> None:
        """Before a level is searched. It may close nodes."""

    def reopen(self, level: slice) -> bool:
        """After a search. Returns whether some nodes are to be searched again."""
        return False

    def veto(self, level: slice) -> None:
        """Before a level's splits are made. It may take some back."""

    def finish(self) -> None:
        """When the last level stands."""

    def adjust(self, values: Array) -> None:
        """Change the finished leaves' values."""

    @property
    def is_regression(self) -> bool:
        return bool(self.growth.is_regression)
