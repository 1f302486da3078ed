"""The best threshold stump for one set of weights."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _checks as checks
from .reweighting import index_type, misclassified
from .trees.grow.grower import CRITERIA, TreeGrower
from .trees.grow.search import SortedTable
from .trees.nodes import majorities


class Stump(NamedTuple):
    """Rows with `x[feature] <= threshold` are labelled `left`. No split has threshold infinity."""

    feature: int
    threshold: float
    left: Any
    right: Any
    error: float  # a share of the total weight


def best_stump(
    X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, criterion: str = "error"
) -> Stump:
    """Search every feature and threshold for the least weighted "error" or "gini" impurity.

    Ties go to the lowest feature and then the lowest threshold.
    """
    checks.check_choice(criterion, "criterion", CRITERIA)
    table = checks.as_numbers(X, "X", 2)
    if table.size == 0:
        raise ValueError(f"X must have at least one row and one column, got shape {table.shape}")
    classes, labels = _encode(y, len(table))
    weights = checks.as_weights(sample_weight, "sample_weight", len(table))
    sorted_table = SortedTable(table, np.zeros(table.shape[1], np.int64), range(table.shape[1]))
    if (sorted_table.columns.features["missing"] < sorted_table.columns.features["stop"]).any():
        raise ValueError("X contains NaN; DecisionStump takes missing values")
    grower = TreeGrower(
        sorted_table, labels, weights / weights.max(), max(len(classes), 2), criterion=criterion
    )
    nodes, totals, _ = grower.grow()
    choices = majorities(totals)
    sides = slice(len(nodes) > 1, None)
    return Stump(
        int(nodes["feature"][0]),
        float(nodes["threshold"][0]),
        classes[choices[sides][0]],
        classes[choices[-1]],
        misclassified(totals[sides], choices[sides]),
    )


def _encode(y: ArrayLike, length: int) -> tuple[Any, Any]:
    labels = np.asarray(y)
    if labels.shape != (length,):
        raise ValueError(f"y must have shape ({length},), got {labels.shape}")
    try:
        classes = np.unique(labels)
        if (classes != classes).any():
            raise TypeError("it contains NaN")
    except TypeError as error:
        raise ValueError(f"y must hold labels that can be sorted: {error}") from None
    return classes, np.searchsorted(classes, labels).astype(index_type(len(classes)))
