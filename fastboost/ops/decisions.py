"""Decision values of many linear or kernel learners, and their votes.

They are laid out [learner * planes + plane, row]. A two-class learner has one plane and picks the
second class where its value is positive; any other has a plane per class and picks the highest.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from . import tuning
from ._runtime import Array, fma, kernel, lesser, read_only, run_ranges, serial_blas, wide_vectors
from .gram_matrix import Centers
from .reweighting import index_type

_BLOCK_CELLS = 2**16


def add_votes(
    X: Array, coef: Array, intercept: Array, centers: Centers | None, alphas: Array, scores: Array
) -> None:
    """Add the learners' votes to `scores[row, column]`."""
    alphas = read_only(alphas)

    def vote(rows: slice, decisions: Array) -> None:
        add_decision_votes(decisions, alphas, scores[rows])

    for_each_block(X, coef, intercept, centers, vote)


def linear_decisions(X: Array, coef: Array, intercept: Array) -> Array:
    """[plane, row] for one linear learner, rounded as its predictions will be."""
    out = np.empty((len(coef), len(X)))
    if len(coef) == 1 and X.size < tuning.SHARED_FROM_COST and X.flags.c_contiguous:
        _lone_decisions(read_only(X), read_only(coef[0]), intercept[0], out[0])
    else:
        for_each_block(X, coef[None], intercept, None, partial(_copy_block, out))
    return out


def _copy_block(out: Array, rows: slice, decisions: Array) -> None:
    out[:, rows] = decisions


def for_each_block(
    X: Array,
    coef: Array,
    intercept: Array,
    centers: Centers | None,
    use: Callable[[slice, Array], object],
) -> None:
    """Call `use(rows, decisions)` on blocks that stay in cache, on all threads.

    `coef` is [learner, plane, feature], or [learner, plane, centre] with centres. The kernel
    function is evaluated once for all learners.
    """
    n_planes, n_inputs = intercept.size, coef.shape[2]
    if not n_planes:
        return
    height = max(128, _BLOCK_CELLS // (n_planes + n_inputs) // 128 * 128)
    coef, intercept = read_only(coef.reshape(n_planes, n_inputs)), read_only(intercept.ravel())
    is_lone = n_planes == 1 and tuning.LONE_PLANE_READS_ROWS

    def run(first: int, stop: int) -> None:
        transposed = np.zeros((n_inputs + 3, min(height, len(X)) * (centers is None)))
        for start in range(first * height, stop * height, height):
            rows = slice(start, start + height)
            decisions = np.empty((n_planes + 1, len(X[rows])))
            if centers is None and is_lone and X.flags.c_contiguous:
                _lone_decisions(read_only(X[rows]), coef[0], intercept[0], decisions[0])
            elif centers is None:
                _linear_decisions(read_only(X), start, coef, intercept, transposed, decisions)
            else:
                values = np.empty((decisions.shape[1], n_inputs))
                centers.fill_rows(X[rows], values)
                with np.errstate(over="ignore", invalid="ignore"):
                    np.matmul(coef, values.T, out=decisions[:-1])
                decisions[:-1] += intercept[:, None]
                if centers.function.name == "poly" and not np.isfinite(decisions[:-1]).all():
                    raise ValueError("X is too large: the polynomial kernel overflows")
            use(rows, decisions[:-1])

    cost = len(X) * n_inputs * (n_planes / 16 + 1) + (centers.cost(len(X)) if centers else 0)
    with serial_blas(cost if centers else 0):
        run_ranges(run, -(-len(X) // height), cost=cost)


@kernel()
def _lone_decisions(X: Array, coef: Array, intercept: float, decisions: Array) -> None:
    """`_linear_decisions` for one plane, which does not repay transposing the rows."""
    wide_vectors()
    for row in range(0, len(X), 4):  # four sums at a time hide each other's latency
        last = len(X) - 1
        j, k, m = lesser(row + 1, last), lesser(row + 2, last), lesser(row + 3, last)
        p, q, r, s = X[row], X[j], X[k], X[m]
        a = b = c = d = intercept
        for i in range(len(coef)):
            w = coef[i]
            a, b, c, d = fma(w, p[i], a), fma(w, q[i], b), fma(w, r[i], c), fma(w, s[i], d)
        decisions[row], decisions[j], decisions[k], decisions[m] = a, b, c, d


@kernel()
def _linear_decisions(
    X: Array, start: int, coef: Array, intercept: Array, block: Array, decisions: Array
) -> None:
    """Adds the features strictly in order, unlike BLAS, so that a grid can repeat the rounding.

    A pass takes two planes and four features. `block` and `decisions` have spare rows for padding.
    """
    wide_vectors()
    n_rows, last = decisions.shape[1], X.shape[1] - 1
    for feature in range(last + 1):
        for row in range(n_rows):
            block[feature, row] = X[np.uint64(start + row), feature]
    for one in range(0, len(coef), 2):
        two = lesser(one + 1, len(coef) - 1)
        ones, twos, v, w = decisions[one], decisions[one + 1], coef[one], coef[two]
        for j in range(0, last + 1, 4):
            k, m, n = lesser(j + 1, last), lesser(j + 2, last), lesser(j + 3, last)
            a, b, c, d, e, f, g, h = v[j], v[k], v[m], v[n], w[j], w[k], w[m], w[n]
            one_bias, two_bias, four = intercept[one], intercept[two], block[j:]
            for row in range(n_rows):
                p, q, r, s = four[0, row], four[1, row], four[2, row], four[3, row]
                first, second = (ones[row], twos[row]) if j else (one_bias, two_bias)
                ones[row] = fma(d, s, fma(c, r, fma(b, q, fma(a, p, first))))
                twos[row] = fma(h, s, fma(g, r, fma(f, q, fma(e, p, second))))


def add_decision_votes(decisions: Array, alphas: Array, scores: Array) -> None:
    """Add the votes of learners with these decision values to `scores[row, column]`."""
    if scores.shape[1] == 1:
        _add_sign_votes(decisions, alphas, scores.ravel())
    else:
        add_choice_votes(choose_classes(decisions, scores.shape[1]), alphas, scores)


@kernel()
def _add_sign_votes(decisions: Array, alphas: Array, scores: Array) -> None:
    wide_vectors()
    for learner in range(len(alphas)):
        line, alpha = decisions[learner], alphas[learner]
        for row in range(len(scores)):
            scores[row] += alpha if line[row] > 0 else -alpha


def choose_classes(decisions: Array, n_planes: int) -> Array:
    """[learner, row]: the class that each learner picks. The decision values are used up."""
    choices = np.empty((len(decisions) // n_planes, decisions.shape[1]), index_type(n_planes))
    _choose(decisions, choices)
    return choices


@kernel()
def _choose(decisions: Array, choices: Array) -> None:
    wide_vectors()
    n_planes = len(decisions) // len(choices)
    for learner in range(len(choices)):
        chosen, highest = choices[learner], decisions[learner * n_planes]
        for row in range(len(chosen)):
            chosen[row] = n_planes == 1 and highest[row] > 0
        for plane in range(1, n_planes):
            line = decisions[learner * n_planes + plane]
            for row in range(len(chosen)):
                previous, value, best = chosen[row], line[row], highest[row]
                chosen[row] = plane if value > best else previous
                highest[row] = value if value > best else best


@kernel()
def add_choice_votes(choices: Array, alphas: Array, scores: Array) -> None:
    """Add each learner's alpha to its class in `scores[row]`, or ±alpha to a single column."""
    wide_vectors()
    for learner in range(len(choices)):
        chosen, alpha = choices[learner], alphas[learner]
        if scores.shape[1] == 1:
            line = scores.reshape(len(scores))
            for row in range(len(line)):
                line[row] += alpha if chosen[row] else -alpha
        else:
            for row in range(len(scores)):
                scores[row, chosen[row]] += alpha
