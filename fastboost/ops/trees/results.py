"""What a `SortedTable`'s searches return. Later searches leave these as they are."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from .._runtime import Array
from .grow.grower import Tree
from .inputs import as_table, column_names
from .predict.forest import Forest


class _StumpFields(NamedTuple):
    feature: int
    threshold: float
    left: Any
    right: Any
    error: float


class Stump(_StumpFields):
    """One split. It unpacks as `feature, threshold, left, right, error`.

    Attributes
    ----------
    feature : int
        The column that is split.
    threshold : numpy.float64
        Rows with `x[feature] <= threshold` go left. It is infinite if there is no split, if the
        split parts missing from present values, or if the feature is categorical. NumPy would
        round a Python float to the dtype of a float32 column, so compare with it as it is.
    left, right
        The label that each side predicts.
    error : float
        The share of the total weight that is labelled wrongly.
    missing_left : bool
        Whether missing values go left. Categories that had no weight follow them.
    categories : tuple of int or None
        For a categorical feature, the codes that go left.
    """

    missing_left: bool = True
    categories: tuple[int, ...] | None = None

    def _replace(self, /, **changes: Any) -> Self:
        stump = super()._replace(**changes)
        vars(stump).update(vars(self))
        return stump

    __replace__ = _replace

    def __repr__(self) -> str:
        more = f"missing_left={self.missing_left}, categories={self.categories}"
        return f"{super().__repr__()[:-1]}, {more})"


@dataclass(frozen=True, eq=False)
class GrownTree:
    """A tree from `SortedTable.grow_tree`. Its nodes are numbered level by level.

    Attributes
    ----------
    leaves : array of shape (n_rows,)
        The node in which each training row ends, whatever its weight.
    values : array of shape (n_nodes,)
        What each leaf predicts, so `values[leaves]` is the prediction for the training rows.
    classes : array of shape (n_classes,) or None
        The sorted labels; None for regression.
    class_weights : array of shape (n_nodes, n_classes) or None
        The training weight of each class in each leaf; None for regression.
    """

    leaves: Array
    values: Array
    classes: Array | None
    class_weights: Array | None
    _tree: Tree = field(repr=False)
    _n_features: int = field(repr=False)
    _frame_columns: list[Any] | None = field(repr=False)  # if the table was a data frame

    def predict(self, X: Any) -> Array:
        """Predict each row's label, or its target for regression.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            In any form that `SortedTable` takes. Unknown codes count as missing.

        Returns
        -------
        array of shape (n_rows,)
        """
        return self.values[self.apply(X)]

    def apply(self, X: Any) -> Array:
        """Find each row's leaf.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            As for `predict`.

        Returns
        -------
        array of int, of shape (n_rows,)
            Indices into `values`.
        """
        table, names = as_table(X), column_names(X)
        if table.shape[1] != self._n_features:
            raise ValueError(f"X must have {self._n_features} columns, got {table.shape[1]}")
        if names and self._frame_columns and names != self._frame_columns:
            raise ValueError(f"X must have the columns {self._frame_columns}, got {names}")
        return self._forest.find_leaves(table)

    @cached_property
    def _forest(self) -> Forest:
        nodes, sets = self._tree.nodes.copy(), self._tree.category_sets
        nodes["category_set"][nodes["category_set"] >= 0] = np.arange(len(sets))
        return Forest(nodes, np.array([0, len(nodes)]), sets)
