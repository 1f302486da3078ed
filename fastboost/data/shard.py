"""A worker's part of a table that no one process holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from ..ops._runtime import Array
from ..ops.trees.predict.forest import Forest

if TYPE_CHECKING:
    from .schema import Schema


class Shard(ABC):
    """Some whole columns of a table, standing for all of it. `interop/dask` implements it.

    Other workers hold the other columns, and all call the same methods in the same order.
    """

    shape: tuple[int, int]  # of the whole table
    features: slice  # its columns that are here
    values: Any  # those columns

    @abstractmethod
    def __getitem__(self, rows: Array | slice) -> Self: ...

    @abstractmethod
    def learn(self, weights_for: Callable[[int], Array]) -> tuple[Schema, Self, Array]:
        """`learn_table` for the whole table."""

    @abstractmethod
    def read(self, schema: Schema, owner: str) -> Self:
        """`Schema.read` for the whole table."""

    @abstractmethod
    def add_votes(self, forest: Forest, votes: Array, columns: Array, scores: Array) -> None:
        """`Forest.add_votes` for the whole table."""

    @abstractmethod
    def add_up(self, own: Array) -> Array:
        """The sum of what the workers pass."""
