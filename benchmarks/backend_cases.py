"""A user's own boosting loop over `ops.SortedTable`, beside the other ways to run one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from fastboost import AdaBoostClassifier, ops

from . import data
from .race import Case
from .run import Run

_ROWS, _FEATURES = 50_000, 20
_LOOP_ROUNDS, _SLOW_ROUNDS = 1000, 50  # the loop that sorts each time runs a part, and is scaled
_SEARCHES = 500  # enough that sorting once, which both contenders do, hardly counts


def _adaboost(search: Callable[..., Any], X: Any, signs: Any, n_rounds: int) -> Any:
    """The textbook's loop, as a user would write it. Returns the last weights."""
    weights = np.full(len(signs), 1 / len(signs))
    for _ in range(n_rounds):
        feature, threshold, left, right, error = search(signs, weights)
        votes = np.where(X[:, feature] <= threshold, left, right)
        weights *= np.exp(-0.5 * np.log((1 - error) / error) * signs * votes)
        weights /= weights.sum()
    return weights


def _prepare_loop(contender: str) -> Run:
    X, y, *_ = data.spheres(_ROWS, _FEATURES)
    signs = 2.0 * y - 1
    if contender == "fastboost":
        return Run(lambda: _adaboost(ops.SortedTable(X).best_stump, X, signs, _LOOP_ROUNDS))
    loop = partial(_adaboost, partial(ops.best_stump, X), X, signs, _SLOW_ROUNDS)
    return Run(loop, scale=_LOOP_ROUNDS / _SLOW_ROUNDS)


def _prepare_searches(method: str, options: dict[str, Any], contender: str) -> Run:
    X, y, *_ = data.spheres(_ROWS, _FEATURES)
    if contender != "fastboost":
        model = AdaBoostClassifier(algorithm="logit", n_estimators=_SEARCHES)
        return Run(partial(model.fit, X, y))
    # Labels and weights both change at every search, so that nothing can be remembered.
    rng = np.random.default_rng(0)
    problems = [(y ^ (rng.random(_ROWS) < 0.3), rng.exponential(size=_ROWS)) for _ in range(10)]

    def search_all() -> Any:
        search = getattr(ops.SortedTable(X), method)
        for index in range(_SEARCHES):
            result = search(*problems[index % len(problems)], **options)
        return result

    return Run(search_all)


def backend_cases() -> Iterator[Case]:
    size = f"{_ROWS:,} × {_FEATURES}"
    yield Case(
        f"SortedTable, a user's {_LOOP_ROUNDS:,} rounds, {size}",
        _prepare_loop,
        ("ops.best_stump",),
        {"ops.best_stump": 10.0},
        is_slow=True,
    )
    for kind, method, options in (
        ("stumps", "best_stump", {}),
        ("regression stumps", "grow_tree", {"max_depth": 1, "criterion": "squared_error"}),
    ):
        yield Case(
            f"SortedTable, {_SEARCHES} {kind}, {size}",
            partial(_prepare_searches, method, options),
            ("logit rounds",),
            {"logit rounds": 1 / 1.5},
            is_slow=True,
        )
