"""The best threshold stump for one set of weights."""

from numpy.typing import ArrayLike

from . import _checks as checks
from .trees.results import Stump
from .trees.sorted_table import SortedTable


def best_stump(
    X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, criterion: str = "error"
) -> Stump:
    """Search every feature and threshold for the best single split.

    Ties go to the lowest feature and then the lowest threshold. Each call sorts the table, so a
    loop should use `SortedTable`, which also takes missing values, categories and sparse tables.

    Parameters
    ----------
    X : array of shape (n_rows, n_features)
        Finite numbers.
    y : array of shape (n_rows,)
        Class labels of any type that can be sorted. A continuous target is refused.
    sample_weight : array of shape (n_rows,), optional
        Not negative, and not all zero.
    criterion : {"error", "gini", "entropy"}, default="error"
        What the split minimises.

    Returns
    -------
    Stump
        Rows with `x[feature] <= threshold` are labelled `left` and the others `right`, and `error`
        is the share of the weight that this gets wrong. No split has threshold infinity.

    Examples
    --------
    >>> from fastboost import ops
    >>> feature, threshold, left, right, error = ops.best_stump([[1], [2], [4]], ["a", "a", "b"])
    >>> print(feature, threshold, left, right, error)
    0 3.0 a b 0.0
    """
    table = SortedTable(checks.as_numbers(X, "X", 2), copy=False)
    if table.has_missing:
        raise ValueError("X contains NaN; SortedTable and DecisionStump take missing values")
    return table.best_stump(y, sample_weight, criterion=criterion)
