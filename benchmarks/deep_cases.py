"""Deep trees against boosters that may grow all their leaves, and trees of very many classes."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import product

import numpy as np
from sklearn import tree

import fastboost

from . import data
from .fit_cases import Source, fit_trees
from .race import Case
from .run import Run

_DEPTHS = (6, 9)


def _full_tree(n_classes: int, contender: str) -> Run:
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((20_000, 5)), rng.integers(n_classes, size=20_000)
    is_ours = contender == "fastboost"
    model = fastboost.DecisionTree(None) if is_ours else tree.DecisionTreeClassifier()
    return Run(partial(model.fit, X, y))


def _races(kind: str, sources: dict[str, Source], rivals: tuple[str, ...]) -> Iterator[Case]:
    for (name, source), depth in product(sources.items(), _DEPTHS):
        rounds = 25 if name.startswith("1,000,000") else 50
        prepare = partial(fit_trees, source, depth, rounds=rounds)
        label = f"fit {rounds} {kind} trees of depth {depth}, {name}"
        yield Case(label, prepare, rivals, {"boosters": 1}, is_slow=True)


def deep_cases() -> Iterator[Case]:
    shapes = (20_000, 20), (100_000, 8), (100_000, 40), (1_000_000, 28)
    sources: dict[str, Source] = {f"{n:,} × {d}": partial(data.clusters, n, d) for n, d in shapes}
    for name, copies in (("adult", 1), ("magic", 2), ("spambase", 6)):
        if data.has_table(name):
            label = f"{name} × {copies}" if copies > 1 else name
            sources[label] = partial(data.table, name, copies=copies)
    yield from _races("deep", sources, ("LightGBM", "XGBoost"))

    sources = {
        f"30,000 × 8 of {count:,} categories": partial(data.categories, 30_000, 8, count)
        for count in ((5, 30, 300, 5000) if find_spec("pandas") else ())
    }
    if data.has_table("adult"):
        sources["adult as a frame"] = partial(data.table, "adult", "frame")
    yield from _races("categorical", sources, ("LightGBM",))

    for n_classes in (10, 100, 1000):
        name = f"fit one full tree, 20,000 × 5, {n_classes:,} random classes"
        yield Case(name, partial(_full_tree, n_classes), ("scikit-learn",), is_slow=True)
