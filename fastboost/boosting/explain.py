"""Reading a stump ensemble, which is a sum of one step function per feature."""

import math
from typing import Any

import numpy as np

from ..learners.protocol import Committee
from ..learners.tables import Categories
from ..learners.tree_committee import TreeCommittee
from ..ops._checks import check_fits
from ..ops._runtime import Array
from .history import History


def contributions(committee: Committee, X: Any, base: Array) -> Array:
    """[row, feature, score column]"""
    stumps = _require_stumps(committee, "contributions")
    shape = (*X.shape, len(base))
    check_fits(8 * math.prod(shape), "the table of contributions", "pass fewer rows at a time")
    roots = stumps.forest.roots[:-1]
    splits, votes, constant = stumps.forest.nodes[roots], stumps.votes.copy(), base.copy()
    for tree in np.flatnonzero(splits["child"] == 0):
        constant[stumps.columns[tree] :][: votes.shape[1]] += votes[roots[tree]]
        votes[roots[tree]] = 0.0
    used, slots = np.unique(splits["feature"], return_inverse=True)
    sums = np.zeros((shape[0], len(used) * len(base)))
    stumps.forest.add_votes(X, votes, slots * len(base) + stumps.columns, sums)
    parts = np.full(shape, constant / shape[1])
    parts[:, used] += sums.reshape(shape[0], len(used), len(base))
    return parts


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


def thresholds(committee: Committee, feature: int) -> Array:
    found = committee.thresholds(feature)
    if found is None:
        raise ValueError("thresholds exist only for ensembles of stumps or trees")
    return found[np.isfinite(found)]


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
