"""Reading a stump ensemble, which is a sum of one step function per feature."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..ops._checks import check_fits
from ..ops._runtime import Array
from .trees import TreeMembers
from .voting import VotingEnsemble


class StepFunction(NamedTuple):
    """One feature's contribution to the score of a stump ensemble.

    Attributes
    ----------
    thresholds : ndarray
        Ascending; empty for a categorical feature.
    categories : list or None
        None for a numeric feature.
    values : ndarray
        `values[i]` holds up to and including `thresholds[i]`, or for `categories[i]`.
    missing : float or ndarray
        The value where the feature is missing.
    """

    thresholds: Array
    categories: list[Any] | None
    values: Array
    missing: Any


def contributions(ensemble: VotingEnsemble, X: Any) -> Array:
    _require_stumps(ensemble, "contributions")
    n_bytes = 8 * math.prod(X.shape) * len(ensemble.base)
    check_fits(n_bytes, "the table of contributions", "pass fewer rows")
    return _sum_by_feature(ensemble, X, np.arange(X.shape[1]))


def step_function(ensemble: VotingEnsemble, feature: int) -> StepFunction:
    thresholds = _require_stumps(ensemble, "step functions").thresholds(feature)
    thresholds = thresholds[np.isfinite(thresholds)]
    categories = ensemble.schema.categories.get(feature)
    probes = [*thresholds, sys.float_info.max] if categories is None else range(len(categories))
    rows = np.arange(len(probes) + 1)
    shape = len(rows), ensemble.schema.n_features
    X = sparse.csr_array(([*probes, math.nan], (rows, np.full_like(rows, feature))), shape)
    values = _sum_by_feature(ensemble, X, np.array([feature]))[:, 0]
    return StepFunction(
        thresholds, None if categories is None else list(categories), values[:-1], values[-1]
    )


def _sum_by_feature(ensemble: VotingEnsemble, X: Any, features: Array) -> Array:
    """[row, feature(, class)] for some ascending features: each votes in columns of its own."""
    stumps, width = ensemble.members, len(ensemble.base)
    roots = stumps.forest.roots
    splits = stumps.forest.nodes[roots[:-1]]
    is_counted = np.isin(splits["feature"], features) & (splits["child"] > 0)
    votes = stumps.votes * np.repeat(is_counted, np.diff(roots))[:, None]
    places = np.where(is_counted, np.searchsorted(features, splits["feature"]), 0)
    used, slots = np.unique(places, return_inverse=True)
    sums = np.zeros((X.shape[0], len(used), width))
    stumps.forest.add_votes(X, votes, slots * width + stumps.columns, sums.reshape(len(sums), -1))
    parts = np.full((len(sums), len(features), width), _constant_scores(ensemble) / X.shape[1])
    parts[:, used] += sums
    parts = parts[..., 0] if width == 1 else parts - parts.mean(axis=2, keepdims=True)
    if len(ensemble.classes) == len(ensemble.all_classes):
        return parts
    return ensemble.widen_decisions(parts, ensemble.losing_decision(parts) / X.shape[1])


def _constant_scores(ensemble: VotingEnsemble) -> Array:
    """[column]: the base, and the votes of stumps that have no split."""
    stumps, constant = ensemble.members, ensemble.base.copy()
    roots = stumps.forest.roots[:-1]
    for tree in np.flatnonzero(stumps.forest.nodes["child"][roots] == 0):
        votes, column = stumps.votes[roots[tree]], stumps.columns[tree]
        constant[column : column + len(votes)] += votes
    return constant


def _require_stumps(ensemble: VotingEnsemble, what: str) -> TreeMembers:
    members = ensemble.members
    if not isinstance(members, TreeMembers) or (np.diff(members.forest.roots) > 3).any():
        raise ValueError(f"{what} exist only for ensembles of stumps; explain takes any depth")
    return members
