"""Exact path-dependent SHAP values, in one walk of each tree for a whole block of rows.

On the path to a leaf, let z be the share of the background that passes one feature's tests, and let
o be 1 if the row passes them all, or else 0. Shapley's weights are beta integrals, so the leaf
gives that feature

    vote * integral from 0 to 1 of (o - z) / f(t) * P(t) dt,    where f(t) = z (1 - t) + o t

and P is the product of f over the path's features. The integrand is a polynomial whose degree is
below their number, so Gauss's rule with half as many points is exact.

Going down an edge multiplies P by the change in one f. Coming back up, the edge credits its feature
with the change in (o - z) / f, times the sum of vote * P over the leaves below. The changes along a
path add up to the last, so a feature may be tested many times. An edge has only three cases, which
makes each step a vector pass over the rows. No factor exceeds 1, so deep trees lose no precision.
"""

from functools import cache
from typing import Any

import numpy as np

from ..._runtime import (
    Array,
    Bundle,
    aligned_zeros,
    inline,
    kernel,
    read_only,
    record_type,
    run_ranges,
    wide_vectors,
)
from ..nodes import goes_right
from ..predict.descent import recode
from ..predict.forest import Forest
from .covers import Level, count_leaf_rows, find_levels, sum_subtrees

_GROUP_ROWS = 32  # blocks and tasks take whole groups, which fill the unrolled vector loops
_BLOCK_ROWS = 9 * _GROUP_ROWS  # lines of a power of two would compete for places in the cache
_STACK_CELLS = 2**20  # a very deep tree gets lower blocks
_BAND_CELLS = 2**17

# How a row fares on an edge, with the tests of that edge's feature.
_FAILED_EARLIER, _FAILS, _PASSES = 0.0, 1.0, 2.0

_STEP = record_type(
    [
        ("node", np.int64),
        ("n_entered", np.int64),  # how many of its children the walk has been to
        ("slot", np.int64),  # of the feature on the edge that leads here; -1 at the root
        ("share", np.float64),  # that feature's z, with this edge
        ("earlier_share", np.float64),  # and without it
    ]
)


class Game(Bundle):
    """A forest with its background. Each feature in use has a *slot*."""

    nodes: Array
    roots: Array
    category_sets: Array
    features: Array  # [slot]: its column of the table
    slots: Array  # [node]: its feature's slot
    shares: Array  # [node]: of its parent's cover
    votes: Array  # [node, vote]; 0 in a split
    has_votes: Array  # [node, vote]: whether any leaf below it has one
    columns: Array  # [tree]: the score column of its first vote
    points: Array  # Gauss's, between 0 and 1
    weights: Array  # [point]


class Walk(Bundle):
    """One thread's memory for a block of rows, on the path from a root to the current node."""

    block: Array  # [slot, row]: the values
    credits: Array  # [slot, row]: the SHAP values so far
    steps: Array  # [depth]
    sides: Array  # [depth, row]: 1 if the node's test sends the row right
    cases: Array  # [depth, row]: how the row fares on the edge that leads there
    products: Array  # [depth, point, row]: P
    sums: Array  # [depth, point, row]: of vote * P, over the leaves seen below


def shap_values(
    forest: Forest, votes: Array, columns: Array, n_columns: int, X: Any, background: Any
) -> tuple[Array, Array]:
    """Share out what `forest.add_votes` adds for X, which like `background` is an array or CSR.

    Returns the values [row, feature, column], and the background's mean votes [column].
    """
    values, means = np.zeros((*X.shape, n_columns)), np.zeros(n_columns)
    if not len(forest):
        return values, means
    counts, levels = count_leaf_rows(forest, background), find_levels(forest)
    votes = np.where(forest.nodes["child"][:, None] > 0, 0.0, votes)
    by_tree = np.add.reduceat(votes * (counts / background.shape[0])[:, None], forest.roots[:-1])
    np.add.at(means, columns[:, None] + np.arange(votes.shape[1]), by_tree)
    if levels:
        _fill(_new_game(forest, levels, counts, votes, columns), len(levels), X, values)
    return values, means


def _new_game(
    forest: Forest, levels: list[Level], counts: Array, votes: Array, columns: Array
) -> Game:
    splits, lefts = map(np.concatenate, zip(*levels, strict=True))
    covers, shares = sum_subtrees(levels, counts), np.ones(len(counts))
    for children in (lefts, lefts + 1):  # where the background never comes, both sides count alike
        halves = np.full(len(splits), 0.5)
        shares[children] = np.divide(
            covers[children], covers[splits], out=halves, where=covers[splits] > 0
        )
    features = np.unique(forest.nodes["feature"][splits])
    arrays = (
        forest.nodes,
        forest.roots,
        forest.category_sets,
        features,
        np.searchsorted(features, forest.nodes["feature"]),
        shares,
        np.ascontiguousarray(votes),
        sum_subtrees(levels, votes != 0),
        columns,
        *_gauss_rule((min(len(levels), len(features)) + 1) // 2),
    )
    return Game(*map(read_only, arrays))


@cache
def _gauss_rule(n_points: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2


def _fill(game: Game, depth: int, X: Any, values: Array) -> None:
    n_rows, n_slots, n_points = X.shape[0], len(game.features), len(game.points)
    n_groups = max(1, _STACK_CELLS // ((depth + 1) * n_points * _GROUP_ROWS))
    height = min(_BLOCK_ROWS, n_groups * _GROUP_ROWS, n_rows)
    band_height = max(1, _BAND_CELLS // (n_slots * height)) * height

    def fill_range(first_group: int, stop_group: int) -> None:
        walk, stop = _new_walk(n_slots, depth, n_points, height), stop_group * _GROUP_ROWS
        for first in range(first_group * _GROUP_ROWS, min(stop, n_rows), band_height):
            rows = slice(first, min(first + band_height, stop))
            band = X[rows][:, game.features]
            band = band if isinstance(band, np.ndarray) else band.toarray()
            _explain_rows(game, walk, np.ascontiguousarray(band.T, np.float64), values[rows])

    cost = n_rows * (np.count_nonzero(game.has_votes) * (n_points + 1) / 4 + 2 * n_slots)
    run_ranges(fill_range, -(-n_rows // _GROUP_ROWS), cost=cost)


def _new_walk(n_slots: int, depth: int, n_points: int, height: int) -> Walk:
    block, credits = (aligned_zeros((n_slots, height)) for _ in range(2))
    sides, cases = (aligned_zeros((depth + 1, height)) for _ in range(2))
    lines = aligned_zeros((2 * (depth + 1) * n_points, height))
    products, sums = lines.reshape(2, depth + 1, n_points, height)
    steps = np.zeros(depth + 1, _STEP)
    # The root stands in for the earlier test of a feature that has had none.
    steps["slot"][0], steps["share"][0], cases[0], products[0] = -1, 1.0, _PASSES, 1.0
    return Walk(block, credits, steps, sides, cases, products, sums)


@kernel()
def _explain_rows(game: Game, walk: Walk, band: Array, values: Array) -> None:
    """Fill `values[row, feature, column]` for the rows of `band[slot, row]`."""
    block, credits, features = walk.block, walk.credits, game.features
    for first in range(0, len(values), block.shape[1]):
        part = values[first : first + block.shape[1]]
        for slot in range(len(features)):
            line = band[slot, first:]
            for row in range(len(part)):
                block[slot, row] = line[row]
        for column in range(values.shape[2]):
            for tree in range(len(game.columns)):
                root, vote = game.roots[tree], column - game.columns[tree]
                if 0 <= vote < game.votes.shape[1] and game.has_votes[root, vote]:
                    _walk_tree(game, walk, root, vote, len(part))
            for row in range(len(part)):
                for slot in range(len(features)):
                    part[row, features[slot], column] = credits[slot, row]
                    credits[slot, row] = 0.0


@inline()
def _walk_tree(game: Game, walk: Walk, root: int, vote: int, n_rows: int) -> None:
    """Go depth first, past the subtrees that have no vote in this column."""
    steps, depth = walk.steps, 0
    steps[0].node, steps[0].n_entered = root, 0
    while depth >= 0:
        step = steps[depth]
        left, side = game.nodes[step.node].child, step.n_entered
        if left == 0 or side == 2:
            if depth > 0:
                _go_up(game, walk, depth, n_rows)
            depth -= 1
            continue
        if side == 0:
            _test_rows(game, walk, depth, n_rows)
        step.n_entered += 1
        if game.has_votes[root + left + side, vote]:
            depth += 1
            _go_down(game, walk, depth, root + left + side, side, vote, n_rows)


@inline()
def _test_rows(game: Game, walk: Walk, depth: int, n_rows: int) -> None:
    wide_vectors()
    node = walk.steps[depth].node
    split, values, sides = game.nodes[node], walk.block[game.slots[node]], walk.sides[depth]
    if split.category_set >= 0:
        recode(game.category_sets, split, values[:n_rows], sides)
    else:
        no_sets = game.category_sets[:0]  # which lets the loop vectorise
        for row in range(n_rows):
            sides[row] = goes_right(split, values[row], no_sets)


@inline()
def _go_down(
    game: Game, walk: Walk, depth: int, node: int, side: int, vote: int, n_rows: int
) -> None:
    wide_vectors()
    steps, edge_share, value = walk.steps, game.shares[node], game.votes[node, vote]
    slot, earlier = game.slots[steps[depth - 1].node], depth - 1
    while earlier > 0 and steps[earlier].slot != slot:
        earlier -= 1
    step = steps[depth]
    step.node, step.n_entered, step.slot = node, 0, slot
    step.earlier_share, step.share = steps[earlier].share, steps[earlier].share * edge_share

    cases, earlier_cases, sides = walk.cases[depth], walk.cases[earlier], walk.sides[depth - 1]
    for row in range(n_rows):
        case = _PASSES if sides[row] == side else _FAILS
        cases[row] = case if earlier_cases[row] == _PASSES else _FAILED_EARLIER
    for point in range(len(game.points)):
        t = game.points[point]
        before = step.earlier_share * (1 - t) + t
        if_fails, if_passes = step.share * (1 - t) / before, (step.share * (1 - t) + t) / before
        parents, products = walk.products[depth - 1, point], walk.products[depth, point]
        sums = walk.sums[depth, point]
        for row in range(n_rows):
            product = parents[row] * _by_case(cases[row], edge_share, if_fails, if_passes)
            products[row], sums[row] = product, value * product


@inline()
def _go_up(game: Game, walk: Walk, depth: int, n_rows: int) -> None:
    wide_vectors()
    step, cases = walk.steps[depth], walk.cases[depth]
    credits = walk.credits[step.slot]
    for point in range(len(game.points)):
        t, weight = game.points[point], game.weights[point]
        before = (1 - step.earlier_share) / (step.earlier_share * (1 - t) + t)
        if_fails = weight * (-1 / (1 - t) - before)
        if_passes = weight * ((1 - step.share) / (step.share * (1 - t) + t) - before)
        parents, sums = walk.sums[depth - 1, point], walk.sums[depth, point]
        for row in range(n_rows):
            below = sums[row]
            credits[row] += below * _by_case(cases[row], 0.0, if_fails, if_passes)
            parents[row] += below


@inline()
def _by_case(case: float, if_failed_earlier: float, if_fails: float, if_passes: float) -> float:
    otherwise = if_fails if case == _FAILS else if_failed_earlier
    return if_passes if case == _PASSES else otherwise
