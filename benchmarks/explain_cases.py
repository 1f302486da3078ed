"""SHAP values beside LightGBM's `pred_contrib`, for trees of the same depth."""

from collections.abc import Callable, Iterator
from functools import partial

from . import data, peers
from .race import Case
from .run import Run

_ROUNDS, _TRAINING_ROWS = 100, 20_000


def _prepare(load: Callable[[], data.Split], depth: int, n_rows: int, contender: str) -> Run:
    """fastboost also counts its background, where LightGBM has the counts from its fit."""
    X, y, X_test, _ = load()
    model, rows = peers.booster(contender, depth, _ROUNDS).fit(X, y), X_test[:n_rows]
    if contender == "fastboost":
        return Run(partial(model.explain, rows, X[:n_rows]))
    return Run(partial(model.predict, rows, pred_contrib=True))


def explain_cases() -> Iterator[Case]:
    spheres = partial(data.spheres, _TRAINING_ROWS, 20)
    for table, load, depth, n_rows in (
        ("20 features", spheres, 1, 5000),
        ("20 features", spheres, 3, 5000),
        ("20 features", spheres, 6, 1000),
        ("5 classes", partial(data.clusters, _TRAINING_ROWS, 20, 5), 3, 1000),
        ("categories", partial(data.categories, _TRAINING_ROWS, 10, 20), 3, 5000),
    ):
        yield Case(
            f"explain {n_rows:,} rows, {_ROUNDS} rounds of depth {depth}, {table}",
            partial(_prepare, load, depth, n_rows),
            ("LightGBM",),
            {"LightGBM": 5.0},
            is_slow=True,
        )
