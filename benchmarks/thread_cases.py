"""Two threads against one, and a projection to more threads than the machine has."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import fastboost

from . import data, peers
from .fit_cases import Source
from .projection import project, threads
from .race import Case
from .run import Run

ONE_THREAD = "one thread"


class _Projected(Run):
    """Its call returns the projected seconds, which stand in for those on the clock."""

    def warm_up(self) -> tuple[float, None]:
        return self.call(), None

    def repeat(self, budget: float) -> list[float]:
        return [self.call()]


def _fit_on(n_threads: int, model: Any, X: Any, y: Any) -> Any:
    with threads(n_threads):
        return model.fit(X, y)


def _timed(source: Source, make: Callable[[], Any], contender: str) -> Run:
    return Run(partial(_fit_on, 1 if contender == ONE_THREAD else 2, make(), *source()[:2]))


def _projected(depth: int, rounds: int, n_threads: int, contender: str) -> Run:
    model, (X, y) = peers.booster("fastboost", depth, rounds), data.spheres(1_000_000, 28)[:2]
    if contender == ONE_THREAD:
        return Run(partial(_fit_on, 1, model, X, y))
    return _Projected(partial(project, partial(model.fit, X, y), n_threads))


def _least_squares() -> Any:
    learner = fastboost.RegressionTree(6)
    return fastboost.AdaBoostRegressor(learner, algorithm="least_squares", learning_rate=0.1)


def thread_cases() -> Iterator[Case]:
    trees = partial(partial, peers.booster, "fastboost")
    for name, source, make in (
        ("200 stumps, 100,000 × 50", partial(data.spheres, 100_000, 50), trees(1, 200)),
        ("100 stumps, 500,000 × 28", partial(data.spheres, 500_000, 28), trees(1, 100)),
        ("100 of depth 3, 100,000 × 28", partial(data.spheres, 100_000, 28), trees(3, 100)),
        ("50 of depth 6, 30,000 × 20", partial(data.clusters, 30_000, 20), trees(6, 50)),
        ("20 of depth 9, 100,000 × 40", partial(data.clusters, 100_000, 40), trees(9, 20)),
        ("20 of depth 6, 500,000 × 2", partial(data.moons, 500_000), trees(6, 20)),
        (
            "50 logit of depth 3, 100,000 × 28",
            partial(data.spheres, 100_000, 28),
            trees(3, 50, algorithm="logit"),
        ),
        (
            "50 least-squares of depth 6, 100,000 × 8",
            partial(data.friedman, 100_000),
            _least_squares,
        ),
        (
            "one full tree, 100,000 × 20",
            partial(data.clusters, 100_000, 20),
            partial(fastboost.DecisionTree, None),
        ),
    ):
        prepare = partial(_timed, source, make)
        yield Case(f"two threads, {name}", prepare, (ONE_THREAD,), {ONE_THREAD: 1.5}, is_slow=True)
    for n_threads, targets in ((16, {ONE_THREAD: 10.0}), (64, {})):
        for what, depth, rounds in (("200 stumps", 1, 200), ("20 of depth 6", 6, 20)):
            name = f"projected to {n_threads} threads, {what}, 1,000,000 × 28"
            prepare = partial(_projected, depth, rounds, n_threads)
            yield Case(name, prepare, (ONE_THREAD,), targets, is_slow=True)
