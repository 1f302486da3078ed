"""Tables and settings that are hard for an exact method, each against its nearest rival."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

from sklearn import svm

import fastboost

from . import data, peers
from .fit_cases import Source, fit_model, fit_trees
from .race import Case
from .run import Run

_ROUNDS = 50
_TABLES: dict[str, Source] = {
    "500,000 × 2": partial(data.moons, 500_000),
    "sparse 20,000 × 50,000": partial(data.word_counts, 20_000, 50_000),
}
if find_spec("pandas"):
    _TABLES |= {
        f"30,000 × 8 of {count:,} categories": partial(data.categories, 30_000, 8, count)
        for count in (5, 300, 5000)
    }

# Our settings, and the table.
_SVMS: dict[str, tuple[dict[str, Any], tuple[int, int, int]]] = {
    "C = 30, 1,000 × 20": ({"C": 30}, (1000, 20, 2)),
    "C = 30, 3,000 × 20": ({"C": 30}, (3000, 20, 2)),
    "polynomial, 1,000 × 20": ({"kernel": "poly"}, (1000, 20, 2)),
    "6 classes, 1,000 × 20": ({}, (1000, 20, 6)),
    "by BFGS, 1,000 × 20": ({"solver": "bfgs"}, (1000, 20, 2)),
    "linear, 60 × 3,000": ({"kernel": "linear"}, (60, 3000, 2)),
}


def _predict(source: Source, depth: int, contender: str) -> Run:
    X, y = source()[:2]
    return Run(partial(peers.booster(contender, depth, _ROUNDS).fit(X, y).predict, X))


def _regressor(contender: str) -> Any:
    if contender == "fastboost":  # at this rate, no round ends the fit early
        return fastboost.AdaBoostRegressor(n_estimators=_ROUNDS, learning_rate=0.1, random_state=0)
    from lightgbm import LGBMRegressor

    return LGBMRegressor(**peers.booster(contender, 3, _ROUNDS).get_params())


def _svm(settings: dict[str, Any], contender: str) -> Any:
    if contender == "fastboost":
        return fastboost.SmoothSVC(random_state=0, **settings)
    kernel = settings.get("kernel", "rbf")
    if kernel == "linear":
        return svm.LinearSVC()
    return svm.SVC(C=settings.get("C", 1), kernel=kernel, coef0=1)


def _race(name: str, prepare: Callable[[str], Run], rival: str = "LightGBM") -> Case:
    return Case(name, prepare, (rival,), {rival: 1}, is_slow=True)


def corner_cases() -> Iterator[Case]:
    for name, source in _TABLES.items():
        for depth in (3,) if "categories" in name else (3, 6):
            prepare = partial(fit_trees, source, depth, rounds=_ROUNDS)
            yield _race(f"fit {_ROUNDS} trees of depth {depth}, {name}", prepare)
        yield _race(f"predict, {_ROUNDS} trees of depth 5, {name}", partial(_predict, source, 5))
    source = partial(data.clusters, 10_000, 20, 10)
    for variant in ("gentle", "logit"):
        prepare = partial(fit_trees, source, 3, rounds=_ROUNDS, algorithm=variant)
        yield _race(f"fit {_ROUNDS} {variant} trees of depth 3, 10 classes, 10,000 × 20", prepare)
    for n_rows in (2000, 200_000):
        prepare = partial(fit_model, partial(data.friedman, n_rows), _regressor)
        yield _race(f"fit the regressor, {n_rows:,} × 8", prepare)
    for name, (settings, shape) in _SVMS.items():
        prepare = partial(fit_model, partial(data.clusters, *shape), partial(_svm, settings))
        yield _race(f"fit SmoothSVC, {name}", prepare, "scikit-learn")
