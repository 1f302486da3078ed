"""Fitted models at work: rows, stages, grids, plots and files."""

import io
import pickle
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import fastboost
from fastboost import AdaBoostClassifier, Perceptron, SmoothSVC, predict_grid, reference

from . import data, peers, remote_jobs
from .race import BOOSTERS, AnyRun, Case
from .remote import RemoteRun
from .run import Run

_ROUNDS = 200
# What the models are fitted on.
_SPHERES = partial(data.spheres, 3000, 28)
_MOONS = partial(data.moons, 1000)


@cache
def _on_spheres(contender: str, depth: int) -> Any:
    return peers.booster(contender, depth, _ROUNDS).fit(*_SPHERES()[:2])


@cache
def _on_moons(kind: str, contender: str) -> Any:
    X, y = _MOONS()[:2]
    if kind in ("stumps", "depth 3"):
        return peers.booster(contender, 1 if kind == "stumps" else 3, _ROUNDS).fit(X, y)
    if kind == "one Gaussian SVM" and contender == "fastboost":
        n_centers = len(_on_moons(kind, "scikit-learn").support_)
        return SmoothSVC(n_centers=n_centers, random_state=0).fit(X, y)
    if kind == "one Gaussian SVM":
        return peers.kernel_svm(contender).fit(X, y)
    learner, rounds = (Perceptron(), _ROUNDS) if kind == "perceptrons" else (SmoothSVC(), 50)
    return AdaBoostClassifier(learner, n_estimators=rounds, random_state=0).fit(X, y)


def _use(job: Callable[[Any, Any], Any], depth: int, n_rows: int, contender: str) -> Run:
    share = min(1.0, 20_000 / n_rows) if contender == "scikit-learn" else 1.0
    X = data.spheres(n_rows, 28).X[: int(n_rows * share)]
    return Run(partial(job, _on_spheres(contender, depth), X), scale=1 / share)


def _predict(depth: int, n_rows: int, contender: str) -> AnyRun:
    if contender == "CatBoost":
        X = data.spheres(n_rows, 28).X
        return RemoteRun(remote_jobs.catboost_predict, depth, _ROUNDS, _SPHERES(), X)
    return _use(lambda model, X: model.predict(X), depth, n_rows, contender)


def _store(contender: str) -> Run:
    model, folder = _on_spheres(contender, 3), tempfile.TemporaryDirectory()

    def round_trip() -> Any:
        path = Path(folder.name) / "model"
        if contender == "fastboost":
            fastboost.save(model, path)
            return fastboost.load(path)
        path.write_bytes(pickle.dumps(model))
        return pickle.loads(path.read_bytes())

    return Run(round_trip)


def _grid(kind: str, side: int, contender: str) -> AnyRun:
    """Rivals predict up to 250,000 of the points, which are built beforehand."""
    xs, ys = np.linspace(-2, 3, side), np.linspace(-1.5, 2, side)
    some_ys = ys[:: max(1, side * side // 250_000)]
    points = np.column_stack((np.tile(xs, len(some_ys)), np.repeat(some_ys, side)))
    scale = side / len(some_ys)
    if contender == "oneDAL":
        return RemoteRun(remote_jobs.onedal_predict, _MOONS(), points, scale)
    model = _on_moons(kind, "fastboost" if contender in ("reference", "own predict") else contender)
    if contender == "fastboost":

        def agreement(grid: Any) -> float:
            return float(np.mean(grid[np.isin(ys, some_ys)].ravel() == model.predict(points)))

        return Run(partial(predict_grid, model, xs, ys), agreement)
    call = partial(model.predict, points)
    if contender == "reference":
        coef = np.vstack([learner.coef_ for learner in model.estimators_])
        intercept = np.hstack([learner.intercept_ for learner in model.estimators_])
        call = partial(reference.predict_linear, points, coef, intercept, model.estimator_weights_)
    return Run(call, scale=scale)


def _plot(side: int, contender: str) -> Run:
    from matplotlib.figure import Figure
    from sklearn.inspection import DecisionBoundaryDisplay

    (X, y), model = _MOONS()[:2], _on_moons("stumps", contender)

    def draw() -> None:
        figure = Figure()
        ax = figure.subplots()
        if contender == "fastboost":
            fastboost.plot.decision_regions(model, X, y, resolution=side, ax=ax)
        else:
            DecisionBoundaryDisplay.from_estimator(
                model, X, grid_resolution=side, response_method="predict", ax=ax
            )
            ax.scatter(*X.T, c=y)
        figure.savefig(io.BytesIO(), format="png")

    return Run(draw)


def predict_cases() -> Iterator[Case]:
    rivals, sklearn = ("scikit-learn", *BOOSTERS), ("scikit-learn",)
    for depth, kind in ((1, "stumps"), (3, "depth 3")):
        for n, targets in (
            (1, {"scikit-learn": 100}),
            (1000, {"boosters": 1}),
            (1_000_000, {"boosters": 5}),
        ):
            prepare = partial(_predict, depth, n)
            yield Case(
                f"predict, {kind}, {n:,} × 28", prepare, rivals, targets, n > 1000 and depth > 1
            )
    jobs: dict[str, Callable[[Any, Any], Any]] = {
        "predict_proba": lambda model, X: model.predict_proba(X),
        "staged_predict": lambda model, X: sum(1 for _ in model.staged_predict(X)),
    }
    for name, job in jobs.items():
        yield Case(
            f"{name}, stumps, 20,000 × 28",
            partial(_use, job, 1, 20_000),
            sklearn,
            {"scikit-learn": 1},
        )
    prepare = partial(_predict, 8, 100_000)
    yield Case("predict, depth 8, 100,000 × 28", prepare, rivals, {"boosters": 1}, True)
    yield Case("save and load, depth 3", _store, sklearn, {"scikit-learn": 1})
    for kind, rival, target in (
        ("stumps", "XGBoost", 100),
        ("depth 3", "XGBoost", 30),
        ("perceptrons", "reference", 100),
        ("one Gaussian SVM", "oneDAL", 50),
        ("50 Gaussian SVMs", "own predict", 5),
    ):
        for side in (100, 2000, 4000):
            targets = {rival: target if side > 100 else 1}
            yield Case(
                f"predict_grid, {kind}, {side:,}²",
                partial(_grid, kind, side),
                (rival,),
                targets,
                side > 2000,
            )
    yield Case(
        "plot to PNG, stumps, 2,000²", partial(_plot, 2000), sklearn, {"scikit-learn": 20}, True
    )
