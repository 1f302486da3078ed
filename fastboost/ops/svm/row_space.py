"""Newton's method with an unknown for each row, as one compiled loop.

The minimum is a combination of the design's rows, so the problem needs only their inner products Q:

    f = Q alpha + b          the penalty is 1/2 alpha' Q alpha

All classes share Q. A step then solves (Q + 1 / curvatures) over the rows inside the margin, which
are few when one class stands against many. Under the norm penalty, Q is the Gram matrix itself.

The steps work on a set of rows whose part of Q stays in cache. Each round of them ends with a look
at all rows, and takes in some of those that are inside the margin or near it.
"""

import threading
from collections.abc import Sequence

import numpy as np

from .. import tuning
from .._products import add_transposed
from .._runtime import (
    Array,
    Bundle,
    greater,
    inline,
    kernel,
    read_only,
    record_type,
    serial_blas,
    wide_vectors,
)
from .._runtime.results import all_or_none, map_tasks
from ..tall import row_products, tall_product
from .line_search import ROUNDING
from .loss import Problem, Solution, Stop, fill_pulls, least_value
from .row_steps import WorkingSet, take_step

_STIFFEST = 1e8  # of sum |alpha| times the largest entry of Q; f keeps the other eight digits
_FEWEST_NEWCOMERS = 16  # of each sign
_ROUGH = 0.1  # the tolerance while rows inside the margin are still left out
_MOST_ROUGH_STEPS = 500

_CONVERGED, _OUT_OF_STEPS, _STUCK, _PAUSED = range(4)
_COUNTS = record_type([(name, int) for name in ("rounds", "steps", "rough_steps", "left_out")])


class _AllRows(Bundle):
    """The problem on all rows. With a working set, it carries a solution from call to call."""

    products: Array  # [row, row]: Q
    costs: Array  # [row]
    tol: float
    max_iter: int
    counts: Array  # one record; "left_out" are the rows inside the margin that are not members
    alphas: Array  # [row]
    slacks: Array  # [row]
    outside: Array  # [row]: its cost, or 0 if it is a member
    scratch: Array  # [row]
    members: Array  # [member]: its row
    block: Array  # [member, member], flat: their part of Q


def solve_by_rows(problems: Sequence[Problem], stop: Stop) -> list[Solution] | None:
    """Solve problems that differ only in their signs. None if they are too stiff for this way."""
    design, scale, _, _, costs, beta = first = problems[0]
    if not max(design.max(), -design.min()) < 1e30:  # the squares of its scale would underflow
        return None
    with np.errstate(all="ignore"), serial_blas(design.size * len(design) / 50):
        to_unknowns = scale / first.stiffness
        products = row_products(design, scale * to_unknowns)
        if not costs @ products.diagonal() < 3 * _STIFFEST:  # few alphas come near their cost
            return None
        solutions = solve_products(products, [each.signs for each in problems], costs, beta, stop)
        if solutions is None:
            return None
        thetas = np.array([solution.theta for solution in solutions])
        unknowns = tall_product(thetas[:, :-1], design) * to_unknowns
    thetas = np.column_stack((unknowns, thetas[:, -1]))
    return [each._replace(theta=theta) for each, theta in zip(solutions, thetas, strict=True)]


def solve_products(
    products: Array, signs: Sequence[Array] | Array, costs: Array, beta: float, stop: Stop
) -> list[Solution] | None:
    """Each plane's theta is alpha, and then the bias. None if rounding has stopped one of them."""
    n_rows, largest = len(products), products.diagonal().max()
    by_thread: dict[int, tuple[_AllRows, WorkingSet]] = {}

    def solve(plane: int) -> Solution | None:
        thread = threading.get_ident()
        if thread not in by_thread:
            by_thread[thread] = _allocate(products, costs, beta, stop)
        (rows, members), outcome = by_thread[thread], _PAUSED
        rows.counts.fill(0)
        while outcome == _PAUSED:
            outcome = _advance(rows, members, signs[plane], float(tuning.LONGEST_TASK_COST))
        if outcome == _STUCK or not np.abs(rows.alphas).sum() * largest < _STIFFEST:
            return None
        state, n_iter = members.state[0], int(rows.counts[0]["steps"])
        theta = np.append(rows.alphas, state["bias"])
        return Solution(theta, float(state["value"]), n_iter, outcome == _CONVERGED)

    cost = len(signs) * n_rows * (1000 + n_rows)
    with serial_blas(cost), np.errstate(all="ignore"):
        return all_or_none(map_tasks(solve, len(signs), cost))


def _allocate(
    products: Array, costs: Array, beta: float, stop: Stop
) -> tuple[_AllRows, WorkingSet]:
    n_rows = len(products)
    block, factor = np.empty((2, n_rows * (n_rows + 1)))
    arrays = [*np.empty((4, n_rows)), np.empty(n_rows, np.uint32), block]
    rows = _AllRows(read_only(products), costs, *stop, np.zeros(1, _COUNTS), *arrays)
    return rows, WorkingSet.allocate(n_rows, beta, factor)


@kernel()
def _advance(rows: _AllRows, members: WorkingSet, signs: Array, budget: float) -> int:
    """Take steps until the end, or until they have cost `budget` and Ctrl-C needs its turn."""
    wide_vectors()
    counts, state, least = rows.counts[0], members.state[0], least_value(signs, rows.costs)
    starts_round = counts.rounds == 0
    if starts_round:
        state.bias = state.penalty = state.n_factored = 0
        for row in range(len(signs)):
            rows.alphas[row], rows.slacks[row] = 0.0, 1.0
    while budget >= 0 or starts_round:
        if starts_round:
            _choose_members(rows, signs, state.n_factored)
            _gather(rows, members, signs)
        size = state.n_members
        promise, has_fallen = take_step(
            members, rows.block[: size * size].reshape(size, size), least
        )
        budget -= state.n_factored * (size + state.n_factored * state.n_factored / 100)
        counts.rough_steps += counts.left_out > 0
        counts.steps += counts.left_out == 0
        starts_round = promise <= (_ROUGH if counts.left_out else rows.tol) or not has_fallen
        is_close = abs(promise) <= greater(_ROUGH if counts.left_out else rows.tol, ROUNDING)
        if (starts_round and not is_close) or counts.rough_steps > _MOST_ROUGH_STEPS:
            return _STUCK
        if starts_round or counts.steps >= rows.max_iter:
            # The members' minimum is below the true one, so the others' loss bounds J's excess.
            loss = _look_at_all_rows(rows, members, signs)
            state.value += loss
            if starts_round and not counts.left_out and loss <= rows.tol * (state.value + least):
                return _CONVERGED
            if counts.steps >= rows.max_iter:
                return _OUT_OF_STEPS
    return _PAUSED


@inline()
def _choose_members(rows: _AllRows, signs: Array, n_factored: int) -> None:
    """Keep the rows with an alpha, and add about as many. Members get 0 in `outside`.

    While too many others are inside the margin, newcomers are an even sample of each sign's.
    After that they are all of those, and the nearest of the rest.
    """
    wide_vectors()
    counts, outside, slacks = rows.counts[0], rows.outside, rows.slacks
    counts.rounds += 1
    quota = greater(_FEWEST_NEWCOMERS, n_factored // 2) * (1 + counts.rounds // 8)
    n_positive = 0
    for row in range(len(signs)):
        outside[row] = 0.0 if rows.alphas[row] else rows.costs[row]
        n_positive += (outside[row] > 0) & (slacks[row] > 0) & (signs[row] > 0)
    n_inside = _count_beyond(rows, 0.0)
    counts.left_out = greater(n_inside - 2 * quota, 0)
    if counts.left_out:
        for sign, n_due in ((1.0, n_positive), (-1.0, n_inside - n_positive)):
            credit = 0
            for row in range(len(signs)):
                if (outside[row] > 0) & (slacks[row] > 0) & (signs[row] == sign):
                    credit += quota
                    if credit >= n_due:
                        outside[row], credit = 0.0, credit - n_due
        return
    near, far = 0.0, 4.0
    for _ in range(12):
        middle = (near + far) / 2
        is_too_far = _count_beyond(rows, -middle) > n_inside + quota + _FEWEST_NEWCOMERS
        near, far = (near, middle) if is_too_far else (middle, far)
    for row in range(len(signs)):
        outside[row] = 0.0 if slacks[row] > -far or far == 4.0 else outside[row]


@inline()
def _count_beyond(rows: _AllRows, slack: float) -> int:
    wide_vectors()
    count = 0
    for row in range(len(rows.slacks)):
        count += (rows.outside[row] > 0) & (rows.slacks[row] > slack)
    return count


@inline()
def _gather(rows: _AllRows, members: WorkingSet, signs: Array) -> None:
    size = 0
    for row in range(len(signs)):
        if rows.outside[row] < rows.costs[row]:
            rows.members[size], members.counted[size] = row, 0.0
            members.signs[size], members.costs[size] = signs[row], rows.costs[row]
            members.alphas[size], members.slacks[size] = rows.alphas[row], rows.slacks[row]
            size += 1
    for i in range(size):
        source, target = rows.products[rows.members[i]], rows.block[i * size :]
        for j in range(size):
            target[j] = source[rows.members[j]]
    members.state[0].n_members, members.state[0].n_factored = size, 0


@inline()
def _look_at_all_rows(rows: _AllRows, members: WorkingSet, signs: Array) -> float:
    """Bring their alphas and slacks up to date, and return the loss of those outside the set."""
    wide_vectors()
    state, slacks = members.state[0], rows.slacks
    for i in range(state.n_members):
        rows.alphas[rows.members[i]] = members.alphas[i]
    for row in range(len(slacks)):
        slacks[row] = state.bias
    add_transposed(rows.products, rows.alphas, slacks)
    for row in range(len(slacks)):
        slacks[row] = 1 - signs[row] * slacks[row]
    return fill_pulls(signs, rows.outside, members.beta, slacks, rows.scratch)[0]
