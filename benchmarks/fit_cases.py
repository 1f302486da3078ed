"""Whole fits through the public estimators. Accuracy is on held-out rows, and R² for regression."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, model_selection, svm, tree
from sklearn.base import clone

import fastboost
from fastboost import AdaBoostClassifier, SmoothSVC, reference

from . import data, peers, remote_jobs
from .data import Split
from .race import BOOSTERS, AnyRun, Case
from .remote import RemoteRun
from .run import Run

ROUNDS = 200
Source = Callable[[], Split]


def fit_model(source: Source, make: Callable[[str], Any], contender: str) -> Run:
    split, model = source(), make(contender)
    return Run(lambda: clone(model).fit(split.X, split.y), split.accuracy)


def fit_trees(
    source: Source, depth: int, contender: str, rounds: int = ROUNDS, **options: Any
) -> AnyRun:
    split, wanted = source(), rounds
    if contender == "CatBoost":
        return RemoteRun(remote_jobs.catboost_fit, depth, rounds, split)
    if contender in ("scikit-learn", "reference"):  # at about 100 ns a cell, a level and a round
        rounds = int(np.clip(1e7 / (split.X.size * depth), 1, wanted))
    if contender == "reference":
        call = partial(
            reference.boost_trees, split.X, split.y, max_depth=depth, n_estimators=rounds
        )
    else:
        call = partial(peers.booster(contender, depth, rounds, **options).fit, split.X, split.y)
    return Run(call, split.accuracy if rounds == wanted else None, wanted / rounds)


def _spirals(contender: str) -> Run:
    X, y = fastboost.datasets.make_spirals()
    settings = {"n_estimators": ROUNDS, "resample": True, "max_error": 0.49}
    if contender == "reference":
        call = partial(reference.boost_linear_svms, X, y, C=0.1, solver="bfgs", **settings)
    else:
        learner = SmoothSVC(kernel="linear", C=0.1, solver="bfgs")
        call = partial(AdaBoostClassifier(learner, random_state=0, **settings).fit, X, y)
    return Run(call, Split(X, y, X, y).accuracy)


def _boost_svms(source: Source, contender: str) -> Run:
    split = source()
    if contender == "fastboost":
        return fit_model(
            source, lambda _: AdaBoostClassifier(SmoothSVC(), random_state=0), contender
        )
    # Its weights sum to 1, hence C. It stops at a learner that fails, and so is timed on 5 rounds.
    model = ensemble.AdaBoostClassifier(svm.SVC(C=len(split.y)), n_estimators=5, random_state=0)
    return Run(partial(model.fit, split.X, split.y), scale=10)


def _fit_kernel_svm(source: Source, contender: str) -> AnyRun:
    if contender == "oneDAL":
        return RemoteRun(remote_jobs.onedal_fit, source())
    return fit_model(source, peers.kernel_svm, contender)


def _linear_svm(contender: str) -> Any:
    return SmoothSVC(kernel="linear") if contender == "fastboost" else svm.LinearSVC()


def _perceptron(contender: str) -> Any:
    if contender == "fastboost":
        return fastboost.Perceptron(max_iter=20, random_state=0)
    return linear_model.Perceptron(max_iter=20, tol=None)


def _regressor(contender: str) -> Any:
    return (fastboost if contender == "fastboost" else ensemble).AdaBoostRegressor(random_state=0)


def _lone_tree(contender: str) -> Any:
    return (
        fastboost.DecisionTree(None) if contender == "fastboost" else tree.DecisionTreeClassifier()
    )


def _search(contender: str) -> Any:
    grid = {"learning_rate": [0.1, 0.3, 1.0]}
    return model_selection.GridSearchCV(peers.booster(contender, 1, ROUNDS), grid, cv=3, n_jobs=2)


def tree_cases() -> Iterator[Case]:
    exact = ("reference", "scikit-learn")
    for n, d, depth, targets in (
        (200, 10, 1, {"boosters": 1}),
        (2000, 10, 1, {"boosters": 1.5}),
        (100_000, 50, 1, {"boosters": 4, "scikit-learn": 300}),
        (1_000_000, 28, 1, {"boosters": 4, "scikit-learn": 300}),
        (5000, 2000, 1, {"boosters": 3}),
        (2000, 10, 3, {"boosters": 2}),
        (100_000, 50, 3, {"boosters": 2}),
    ):
        name = f"fit {'stumps' if depth == 1 else 'depth 3'}, {n:,} × {d:,}"
        prepare = partial(fit_trees, partial(data.spheres, n, d), depth)
        yield Case(name, prepare, exact + BOOSTERS, targets, is_slow=n * d * depth > 5e6)
    for d, depth in product((8, 40), (6, 9)):
        prepare = partial(fit_trees, partial(data.clusters, 5000, d), depth, rounds=50)
        name = f"fit 50 trees of depth {depth}, 5,000 × {d}"
        yield Case(name, prepare, BOOSTERS, {"boosters": 1}, is_slow=d > 8)
    for algorithm in ("SAMME.R", "gentle", "logit"):
        for n, d, target in ((2000, 10, 1), (100_000, 50, 2)):
            prepare = partial(fit_trees, partial(data.spheres, n, d), 1, algorithm=algorithm)
            yield Case(
                f"fit {algorithm} stumps, {n:,} × {d}",
                prepare,
                BOOSTERS,
                {"boosters": target},
                n > 2000,
            )
    for name in filter(
        data.has_table, ("adult", "banana", "magic", "mushroom", "phoneme", "spambase")
    ):
        for depth, target in ((1, 1.5), (3, 2)):
            prepare = partial(fit_trees, partial(data.table, name), depth)
            yield Case(
                f"fit {'stumps' if depth == 1 else 'depth 3'}, {name}",
                prepare,
                BOOSTERS,
                {"boosters": target},
                True,
            )
    for name in filter(data.has_table, ("adult", "mushroom")):
        prepare = partial(fit_trees, partial(data.table, name, "frame"), 1)
        # CatBoost refuses missing categories.
        rivals = tuple(rival for rival in BOOSTERS if rival != "CatBoost")
        yield Case(f"fit stumps, {name} as a frame", prepare, rivals, {"boosters": 1}, True)
    sources = {"10 classes, 10,000 × 20": partial(data.clusters, 10_000, 20, 10)}
    sources |= {
        n: partial(data.table, n) for n in ("letter", "satimage", "mnist_5k") if data.has_table(n)
    }
    for name, source in sources.items():
        for depth, target in ((1, 30), (10, 5)):
            label = f"fit {'stumps' if depth == 1 else 'depth 10'}, {name}"
            yield Case(
                label,
                partial(fit_trees, source, depth),
                ("scikit-learn",),
                {"scikit-learn": target},
                depth > 1,
            )
    sources = {f"{n:,} × 8": partial(data.friedman, n) for n in (500, 20_000)}
    if data.has_table("california_housing"):
        sources |= {
            f"California housing × {k}": partial(data.table, "california_housing", copies=k)
            for k in (1, 10)
        }
    for name, source in sources.items():
        targets = {"scikit-learn": 10 if "California" in name else 1}
        yield Case(
            f"fit the regressor, {name}",
            partial(fit_model, source, _regressor),
            ("scikit-learn",),
            targets,
            "California" in name,
        )
    for n in (500, 50_000):
        prepare = partial(fit_model, partial(data.clusters, n, 20), _lone_tree)
        yield Case(
            f"fit one full tree, {n:,} × 20", prepare, ("scikit-learn",), {"scikit-learn": 1}
        )
    prepare = partial(fit_model, partial(data.spheres, 5000, 20), _search)
    yield Case(
        "GridSearchCV(n_jobs=2), 5,000 × 20",
        prepare,
        ("scikit-learn", "HistGradientBoosting"),
        {"boosters": 1},
        True,
    )


def margin_cases() -> Iterator[Case]:
    svms, sklearn = ("scikit-learn", "oneDAL"), ("scikit-learn",)
    for n in (200, 1000, 3000, 10_000):
        prepare = partial(_fit_kernel_svm, partial(data.clusters, n, 20))
        yield Case(f"fit SmoothSVC, {n:,} × 20", prepare, svms, {"oneDAL": 1, "scikit-learn": 1})
    for name in filter(data.has_table, ["satimage"]):
        prepare = partial(_fit_kernel_svm, partial(data.table, name, "standardised"))
        yield Case(f"fit SmoothSVC, {name}", prepare, svms, {"oneDAL": 1, "scikit-learn": 1}, True)
    for name in filter(data.has_table, ("magic", "adult")):
        prepare = partial(_fit_kernel_svm, partial(data.table, name, "standardised"))
        yield Case(f"fit SmoothSVC, {name}", prepare, svms, {"oneDAL": 2, "scikit-learn": 10}, True)
    for n, d in ((500, 10), (10_000, 20), (100_000, 50), (5000, 500)):
        source, size = partial(data.clusters, n, d), f"{n:,} × {d}"
        yield Case(
            f"fit linear SmoothSVC, {size}",
            partial(fit_model, source, _linear_svm),
            sklearn,
            {"scikit-learn": 2},
        )
        yield Case(
            f"fit Perceptron, {size}",
            partial(fit_model, source, _perceptron),
            sklearn,
            {"scikit-learn": 2},
        )
    yield Case("boost linear SVMs, spirals", _spirals, ("reference",), {"reference": 40})
    if data.has_table("banana"):
        prepare = partial(_boost_svms, partial(data.table, "banana"))
        yield Case("boost 50 Gaussian SVMs, banana", prepare, sklearn, {"scikit-learn": 20}, True)
    prepare = partial(_boost_svms, partial(data.moons, 1500))
    yield Case("boost 50 Gaussian SVMs, 1,500 × 2", prepare, sklearn, {"scikit-learn": 1})
