"""A tree, or an ensemble that adds up trees, written out as text."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from ..data import Schema
from ..ops._runtime import Array
from ..ops.trees.predict.forest import Forest
from .explanations import feature_names, require_sum_of_trees
from .lone import LoneTree
from .structure import categories_on_side

_INDENT = "  "


def rules(fitted: Any) -> str:
    trees, classes = require_sum_of_trees(fitted, "rules"), fitted.classes
    describe_test = partial(_describe_test, fitted.schema, feature_names(fitted.schema))
    write = partial(_write_tree, trees.forest, describe_test)
    if isinstance(fitted, LoneTree):
        return "\n".join(write(0, fitted.leaf_scores, partial(_describe_answer, fitted)))
    lines = [f"start: {_describe_votes(classes, 0, fitted.base)}"] if fitted.base.any() else []
    for tree, column in enumerate(trees.columns):
        heading = f"round {tree // fitted.members_per_round + 1}:"
        body = write(tree, trees.votes, partial(_describe_votes, classes, column))
        if len(body) == 1:
            lines.append(f"{heading} {body[0]}")
        else:
            lines += [heading, *(_INDENT + line for line in body)]
    return "\n".join(lines)


def _write_tree(
    forest: Forest,
    describe_test: Callable[[Any, Array], str],
    tree: int,
    leaves: Array,
    describe_leaf: Callable[[Array], str],
) -> list[str]:
    """Nested if and else. It keeps its own stack, since a tree may be deeper than Python's."""
    root = forest.roots[tree]
    nodes, leaves = forest.nodes[root:], leaves[root:]
    if not nodes[0]["child"]:
        return [f"always {describe_leaf(leaves[0])}"]
    lines, waiting = [], [(0, "", "")]  # a node, its indent, and "else " if it is a right child
    while waiting:
        node, indent, opening = waiting.pop()
        if not (left := nodes[node]["child"]):
            lines.append(f"{indent}{opening}{describe_leaf(leaves[node])}")
            continue
        line = f"{indent}{opening}if {describe_test(nodes[node], forest.category_sets)} then"
        if nodes[left]["child"]:
            waiting += [(left + 1, indent, "else "), (left, indent + _INDENT, "")]
        elif nodes[left + 1]["child"]:
            line += f" {describe_leaf(leaves[left])}"
            waiting.append((left + 1, indent, "else "))
        else:
            line += f" {describe_leaf(leaves[left])} else {describe_leaf(leaves[left + 1])}"
        lines.append(line)
    return lines


def _describe_test(schema: Schema, names: list[str], split: Any, sets: Array) -> str:
    name, missing_left = names[split["feature"]], bool(split["missing_left"])
    if split["category_set"] >= 0:
        # Missing and unknown values take one side, so naming the other side says everything.
        named = categories_on_side(schema, split, sets, left=not missing_left)
        listed = ", ".join(map(repr, named))
        return f"{name} is not in {{{listed}}}" if missing_left else f"{name} is in {{{listed}}}"
    if math.isinf(split["threshold"]):
        return f"{name} is missing" if missing_left else f"{name} is not missing"
    test = f"{name} <= {float(split['threshold'])!r}"
    return f"{test} or missing" if missing_left else test


def _describe_votes(classes: Array | None, column: int, votes: Array) -> str:
    if classes is None:
        return f"{votes[0]:+.6g}"
    if len(classes) <= 2:
        return f"{classes[int(votes[0] > 0)]} +{abs(votes[0]):.4g}"
    named = [f"{classes[column + i]} {vote:+.4g}" for i, vote in enumerate(votes) if vote]
    return ", ".join(named) or "nothing"


def _describe_answer(fitted: LoneTree, scores: Array) -> str:
    answer = fitted.respond(scores[None], "label")[0]
    return f"{answer:.6g}" if fitted.classes is None else f"{answer} ({scores.max():.1%})"
