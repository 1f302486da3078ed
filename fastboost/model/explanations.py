"""SHAP values of a tree, or of an ensemble that adds up trees."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from ..data import Schema
from ..ops._checks import check_fits
from ..ops._runtime import Array
from ..ops.trees.explain.shapley import shap_values
from .fitted import Fitted
from .lone import LoneTree
from .median import MedianEnsemble
from .trees import TreeMembers


@dataclass(frozen=True, eq=False)
class Explanation:
    """Each feature's part in a model's answers. `shap.Explanation(**vars(parts))` converts it.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_features) or (n_rows, n_features, n_classes)
        The SHAP values.
    base_values : ndarray of shape (n_rows,) or (n_rows, n_classes)
        The mean answer over the background, to which a row's values add to give its answer.
    data : ndarray of shape (n_rows, n_features)
        The rows that were explained: floats, or objects if there are categories.
    feature_names : list of str
    output_names : list of str or None
        The classes, if `values` has an axis for them.
    """

    values: Array
    base_values: Array
    data: Array
    feature_names: list[str]
    output_names: list[str] | None


def explain(fitted: Any, X: Any, background: Any, owner: str) -> Explanation:
    """`owner` is the estimator's class name, for messages."""
    trees, schema = require_sum_of_trees(fitted, "explain"), fitted.schema
    if isinstance(fitted, LoneTree):
        votes, columns, response = fitted.leaf_scores, np.zeros(1, np.int64), "proba"
        base = np.zeros(votes.shape[1])
    else:
        votes, columns, response, base = trees.votes, trees.columns, "decision", fitted.base
    rows = _read(schema, X, owner)
    try:
        reference_rows = rows if background is X else _read(schema, background, owner)
    except ValueError as error:
        raise ValueError(f"background must be a table like X: {error}") from None
    n_cells = math.prod(rows.shape) * (2 * len(base) + 1)
    check_fits(8 * n_cells, "the table of SHAP values", "pass fewer rows")
    parts, means = shap_values(trees.forest, votes, columns, len(base), rows, reference_rows)

    # The response is linear in the scores, but for a constant that belongs to the base.
    values = fitted.respond(parts.reshape(-1, len(base)), response)
    if (constant := fitted.respond(np.zeros((1, len(base))), response)).any():
        values = values - constant
    return Explanation(
        values.reshape(*rows.shape, *values.shape[1:]),
        fitted.respond((base + means)[None], response).repeat(rows.shape[0], axis=0),
        _as_given(schema, X, rows),
        feature_names(schema),
        [str(label) for label in fitted.all_classes] if values.ndim > 1 else None,
    )


def require_sum_of_trees(fitted: Fitted, method: str) -> TreeMembers:
    if isinstance(fitted, MedianEnsemble):
        raise ValueError(
            f"{method} needs a sum of trees, and AdaBoost.R2's weighted median is not additive: "
            f'fit with algorithm="least_squares", or call model[i].{method} for one round'
        )
    if not isinstance(fitted.members, TreeMembers):
        raise ValueError(f"{method} needs an ensemble of fastboost's stumps or trees")
    return fitted.members


def feature_names(schema: Schema) -> list[str]:
    return [label if isinstance(label, str) else f"x[{label}]" for label in schema.labels]


def _as_given(schema: Schema, X: Any, rows: Any) -> Array:
    """A dense copy, with categories in place of codes, and unknown ones as they were given."""
    if not isinstance(rows, np.ndarray):
        return rows.toarray().astype(np.float64, copy=False)
    if not schema.categories:
        return rows.astype(np.float64)
    data = np.empty(rows.shape, object, order="F")
    given_columns = cache(partial(schema.given_columns, X))
    for index, column in enumerate(rows.T):
        if (known := schema.categories.get(index)) is None:
            data[:, index] = column
            continue
        is_unknown = np.isnan(column)
        codes = np.where(is_unknown, len(known), column).astype(np.intp)
        data[:, index] = np.array([*known, None], object).take(codes)
        if is_unknown.any():  # only then is the table opened again, which is slow
            data[is_unknown, index] = np.asarray(given_columns()[index], object)[is_unknown]
    return data


def _read(schema: Schema, X: Any, owner: str) -> Any:
    """What `predict` would take."""
    rows = schema.read(X, owner)
    schema.refuse_infinity(rows)
    return rows
