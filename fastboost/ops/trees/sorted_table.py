"""A table that is sorted once, and then searched for any labels, targets and weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks as checks
from .._runtime import Array, get_num_threads, read_only
from ..reweighting import misclassified
from . import inputs
from .grow.criteria import CLASS_CRITERIA
from .grow.grower import Tree, TreeGrower
from .grow.settings import TreeSettings
from .grow.table import BinnedTable
from .nodes import majorities
from .results import GrownTree, Stump

_MOST_KINDS = 8  # of search, whose scratch a table keeps


class SortedTable:
    """Sort a table once, to grow many exact stumps and trees on it.

    Labels, targets and weights may differ in every search. Several threads may search one table at
    once, and it can be pickled.

    Parameters
    ----------
    X : table of shape (n_rows, n_features)
        An array of any real dtype and layout, nested lists, a SciPy sparse matrix or a data frame
        of numbers. NaN and masked cells are missing values; infinity is refused.
    n_categories : array of int, of shape (n_features,), optional
        Where it is positive, that column holds the category codes 0 to `n_categories[j] - 1`.
        A sparse table with such a column is made dense.
    names : sequence of length n_features, optional
        What error messages call the columns. A data frame brings its own.
    copy : bool, default=True
        If False, a dense `X` is read in place, and must not change while the table is in use.

    Attributes
    ----------
    n_rows, n_features : int
    n_categories : array of int, of shape (n_features,)
        0 for a numeric column.
    has_categories, has_missing : bool

    Examples
    --------
    >>> from fastboost import ops
    >>> table = ops.SortedTable([[1, 5], [2, 7], [3, 6], [4, 8]])
    >>> table.best_stump(["a", "a", "b", "b"]).feature
    0
    >>> table.best_stump(["a", "b", "a", "b"]).feature
    1
    """

    def __init__(
        self,
        X: Any,
        *,
        n_categories: ArrayLike | None = None,
        names: Sequence[Any] | None = None,
        copy: bool = True,
    ) -> None:
        table, self._frame_columns = inputs.as_table(X), inputs.column_names(X)
        if 0 in table.shape:
            raise ValueError(
                f"X must have at least one row and one column, got shape {table.shape}"
            )
        n_rows, n_features = table.shape
        counts = inputs.as_category_counts(n_categories, n_features)
        names = inputs.as_names(self._frame_columns if names is None else names, n_features)
        if isinstance(table, np.ndarray):
            table = table.copy("K") if copy else table
        elif counts.any():
            remedy = "give its categories as one-hot columns"
            checks.check_fits(8 * n_rows * n_features, "a sparse X with categories", remedy)
            table = table.toarray()
        self._table = BinnedTable(table, counts, names)
        self._forget_searches()

    @property
    def binned(self) -> BinnedTable:
        """What fastboost's own growers read; no stable interface."""
        return self._table

    @property
    def n_rows(self) -> int:
        return self._table.n_rows

    @property
    def n_features(self) -> int:
        return self._table.n_features

    @property
    def n_categories(self) -> Array:
        return read_only(self._table.n_categories)

    @property
    def has_categories(self) -> bool:
        return self._table.has_categories

    @property
    def has_missing(self) -> bool:
        features = self._table.columns.features
        return bool((features["missing"] < features["stop"]).any())

    def best_stump(
        self, y: ArrayLike, sample_weight: ArrayLike | None = None, *, criterion: str = "error"
    ) -> Stump:
        """Search every feature and threshold for the best single split.

        Ties go to the lowest feature and then the lowest threshold.

        Parameters
        ----------
        y : array of shape (n_rows,)
            Class labels of any type that can be sorted. A continuous target is refused.
        sample_weight : array of shape (n_rows,), optional
            Not negative, and not all zero.
        criterion : {"error", "gini", "entropy"}, default="error"
            What the split minimises.

        Returns
        -------
        Stump
            `feature`, `threshold`, `left`, `right` and `error`, with `missing_left` and
            `categories` as further attributes.

        Examples
        --------
        >>> from fastboost import ops
        >>> table = ops.SortedTable([[0], [1], [2], [float("nan")]], n_categories=[3])
        >>> stump = table.best_stump([1, -1, 1, -1], [1, 2, 1, 2])
        >>> stump.categories, stump.missing_left, int(stump.left), stump.error
        ((1,), True, -1, 0.0)
        """
        checks.check_choice(criterion, "criterion", CLASS_CRITERIA)
        classes, labels = self._encoder.encode(y, self.n_rows)
        weights = checks.as_weights(sample_weight, "sample_weight", self.n_rows)
        tree, _ = self._search(TreeSettings(1, criterion), len(classes), labels, weights)
        root, sides = tree.nodes[0], tree.values[len(tree.nodes) > 1 :]
        choices = majorities(sides)
        stump = Stump(
            int(root["feature"]),
            root["threshold"],
            classes[choices[0]],
            classes[choices[-1]],
            float(misclassified(sides, choices)),
        )
        stump.missing_left = bool(root["missing_left"])
        if len(tree.category_sets):
            n_codes = self.n_categories[stump.feature]
            goes_left = np.unpackbits(tree.category_sets[0], count=n_codes, bitorder="little")
            stump.categories = tuple(np.flatnonzero(goes_left).tolist())
        return stump

    def grow_tree(
        self,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        max_depth: int | None = 3,
        criterion: str = "gini",
        random_state: Any = None,
        **limits: Any,
    ) -> GrownTree:
        """Grow a classification or regression tree with exact splits.

        Parameters
        ----------
        y : array of shape (n_rows,)
            Class labels, or finite numbers for regression.
        sample_weight : array of shape (n_rows,), optional
            Not negative, and not all zero.
        max_depth : int or None, default=3
            None sets no limit.
        criterion : {"gini", "entropy", "error", "squared_error"}, default="gini"
            What each split minimises. "squared_error" grows a regression tree.
        random_state : int, Generator or None
            Seeds `max_features`.
        **limits
            `min_samples_leaf`, `min_weight_fraction_leaf`, `min_samples_split`, `max_leaf_nodes`,
            `min_impurity_decrease`, `max_features` and `monotonic_cst`, as for `DecisionTree`.

        Returns
        -------
        GrownTree
            With `predict(X)`, `apply(X)`, the training rows' `leaves` and the leaves' `values`.

        Examples
        --------
        >>> from fastboost import ops
        >>> table = ops.SortedTable([[1], [2], [3], [4]])
        >>> tree = table.grow_tree([1, 3, 9, 9], max_depth=1, criterion="squared_error")
        >>> tree.leaves.tolist(), tree.predict([[0], [5]]).tolist()
        ([1, 1, 2, 2], [2.0, 9.0])
        """
        settings = TreeSettings(max_depth, criterion, **limits)
        seed = (
            int(np.random.default_rng(random_state).integers(2**32)) if settings.max_features else 0
        )
        weights = checks.as_weights(sample_weight, "sample_weight", self.n_rows)
        columns = self.n_features, self._frame_columns
        if criterion not in CLASS_CRITERIA:
            tree, leaves = self._search(
                settings, None, inputs.as_targets(y, self.n_rows), weights, seed
            )
            return GrownTree(leaves.astype(np.intp), tree.values[:, 0], None, None, tree, *columns)
        classes, labels = self._encoder.encode(y, self.n_rows)
        tree, leaves = self._search(settings, len(classes), labels, weights, seed)
        values = classes[majorities(tree.values)]
        class_weights = tree.values[:, : len(classes)] * weights.max()
        return GrownTree(
            leaves.astype(np.intp), values, classes.copy(), class_weights, tree, *columns
        )

    def grower(
        self, settings: TreeSettings, n_classes: int | None, is_proven: Array | bool = False
    ) -> TreeGrower:
        """Make the unchecked search that fastboost's estimators use.

        Parameters
        ----------
        settings : TreeSettings
            The shape of the trees.
        n_classes : int or None
            None for regression.
        is_proven : bool or array of bool, of shape (n_features,)
            Which columns of many categories are known to be useful, and so are charged less.

        Returns
        -------
        TreeGrower
            It has its own scratch, serves one thread at a time, and trusts its input.
        """
        return TreeGrower(self._table, settings, n_classes, is_proven)

    def __getstate__(self) -> dict[str, Any]:
        return {"_table": self._table, "_frame_columns": self._frame_columns}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget_searches()

    def _forget_searches(self) -> None:
        self._encoder = inputs.LabelEncoder()
        self._idle: dict[Any, list[tuple[TreeGrower, Array]]] = {}  # with scratch for weights

    def _search(
        self,
        settings: TreeSettings,
        n_classes: int | None,
        targets: Array,
        weights: Array,
        seed: int = 0,
    ) -> tuple[Tree, Array]:
        """A tree for the weights over their largest, and each row's leaf.

        A search takes an idle grower for itself, so threads need no lock. One that fails or is
        interrupted does not give it back, as helper threads may still be writing to it.
        """
        kind = settings, n_classes, get_num_threads()
        if kind not in self._idle and len(self._idle) >= _MOST_KINDS:
            self._idle = {}
        idle = self._idle.setdefault(kind, [])
        try:
            grower, scaled = idle.pop()
        except IndexError:
            grower, scaled = self.grower(settings, n_classes), np.empty(self.n_rows)
        tree = grower.grow(targets, np.divide(weights, weights.max(), out=scaled), seed=seed)
        leaves = grower.leaves.copy()
        idle.append((grower, scaled))
        return tree, leaves
