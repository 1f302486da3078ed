"""Reading a stump ensemble, which is a sum of one step function per feature."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..data.tables import Categories
from ..learners.protocol import Committee
from ..learners.tree_committee import TreeCommittee
from ..ops._checks import check_fits
from ..ops._runtime import Array
from .history import History


class StepFunction(NamedTuple):
    """`values[i]` holds up to and including `thresholds[i]`, or for `categories[i]`."""

    thresholds: Array
    categories: list[Any] | None
    values: Array
    missing: Any  # the value where the feature is missing


def contributions(committee: Committee, X: Any, base: Array) -> Array:
    stumps = _require_stumps(committee, "contributions")
    check_fits(8 * math.prod(X.shape) * len(base), "the table of contributions", "pass fewer rows")
    return _sum_by_feature(stumps, X, np.arange(X.shape[1]), base)


def step_function(
    committee: Committee, feature: int, n_features: int, categories: list[Any] | None, base: Array
) -> StepFunction:
    stumps = _require_stumps(committee, "step functions")
    thresholds = stumps.thresholds(feature)
    thresholds = thresholds[np.isfinite(thresholds)]
    probes = [*thresholds, sys.float_info.max] if categories is None else range(len(categories))
    rows = np.arange(len(probes) + 1)
    X = sparse.csr_array(([*probes, math.nan], (rows, 0 * rows + feature)), (len(rows), n_features))
    values = _sum_by_feature(stumps, X, np.array([feature]), base)[:, 0]
    return StepFunction(thresholds, categories, values[:-1], values[-1])


def _sum_by_feature(stumps: TreeCommittee, X: Any, features: Array, base: Array) -> Array:
    """[row, feature(, class)] for some ascending features: each votes in columns of its own."""
    roots, width = stumps.forest.roots, len(base)
    splits, constant = stumps.forest.nodes[roots[:-1]], base.copy()
    for tree in np.flatnonzero(splits["child"] == 0):
        constant[stumps.columns[tree] :][: stumps.votes.shape[1]] += stumps.votes[roots[tree]]
    counts = np.isin(splits["feature"], features) & (splits["child"] > 0)
    votes = stumps.votes * np.repeat(counts, np.diff(roots))[:, None]
    used, slots = np.unique(
        np.searchsorted(features, splits["feature"]) * counts, return_inverse=True
    )
    sums = np.zeros((X.shape[0], len(used), width))
    stumps.forest.add_votes(X, votes, slots * width + stumps.columns, sums.reshape(len(sums), -1))
    parts = np.full((len(sums), len(features), width), constant / X.shape[1])
    parts[:, used] += sums
    return parts[..., 0] if width == 1 else parts - parts.mean(axis=2, keepdims=True)


def rules(history: History, names: Array | None, categories: Categories, classes: Array) -> str:
    stumps, lines = _require_stumps(history.committee, "rules"), []
    for tree, root in enumerate(stumps.forest.roots[:-1]):
        split = stumps.forest.nodes[root]
        leaves = (
            stumps.votes[root + 1 : root + 3] if split["child"] else stumps.votes[root : root + 1]
        )
        sides = [_describe_votes(votes, stumps.columns[tree], classes) for votes in leaves]
        text = f"always {sides[0]}"
        if split["child"]:
            feature = int(split["feature"])
            name = f"x[{feature}]" if names is None else names[feature]
            test = _describe_test(split, stumps.forest.category_sets, categories.get(feature, []))
            text = f"if {name} {test} then {sides[0]} else {sides[1]}"
        lines.append(f"round {tree // history.members_per_round + 1}: {text}")
    return "\n".join(lines)


def _require_stumps(committee: Committee, what: str) -> TreeCommittee:
    if not isinstance(committee, TreeCommittee) or (np.diff(committee.forest.roots) > 3).any():
        raise ValueError(f"{what} exist only for ensembles of stumps")
    return committee


def _describe_test(split: Any, sets: Array, known: list[Any]) -> str:
    if split["category_set"] >= 0:
        # Missing and unknown values take one side, so naming the other side says everything.
        bits = np.unpackbits(sets[split["category_set"]], count=len(known), bitorder="little")
        named = [
            repr(value)
            for value, bit in zip(known, bits, strict=True)
            if bit != split["missing_left"]
        ]
        return f"is {'not ' * int(split['missing_left'])}in {{{', '.join(named)}}}"
    if split["threshold"] == math.inf:
        return "is not missing"
    return f"<= {float(split['threshold'])!r}{' or missing' * int(split['missing_left'])}"


def _describe_votes(votes: Array, column: int, classes: Array) -> str:
    if len(classes) <= 2:
        return f"{classes[int(votes[0] > 0)]} +{abs(votes[0]):.4g}"
    named = [f"{classes[column + i]} {vote:+.4g}" for i, vote in enumerate(votes) if vote]
    return ", ".join(named) or "nothing"
