"""Models outside the notebook: single records, converted and exported models, and their grids."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, svm, tree
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastboost

from . import data, peers, remote_onnx
from .race import AnyRun, Case
from .remote import RemoteRun
from .run import Run

_SIDE = 1000
_scaled = partial(make_pipeline, StandardScaler())

# Each with the share of the grid's rows that its own `predict` is timed on.
_GRIDS: dict[str, tuple[Any, float]] = {
    "a scaler and a Gaussian SVM": (_scaled(fastboost.SmoothSVC(random_state=0)), 0.1),
    "a scaler and 200 trees of depth 3": (_scaled(peers.booster("fastboost", 3, 200)), 1),
    "a scaler and logistic regression": (_scaled(linear_model.LogisticRegression()), 1),
    "a polynomial SVM": (fastboost.SmoothSVC(kernel="poly", random_state=0), 0.1),
    "scikit-learn's tree": (tree.DecisionTreeClassifier(random_state=0), 1),
    "scikit-learn's forest": (ensemble.RandomForestClassifier(random_state=0), 0.1),
    "scikit-learn's AdaBoost": (ensemble.AdaBoostClassifier(), 0.1),
    "scikit-learn's gradient boosting": (ensemble.GradientBoostingClassifier(), 0.1),
    "scikit-learn's SVC": (svm.SVC(), 0.02),
    "scikit-learn's logistic regression": (linear_model.LogisticRegression(), 1),
}


@cache
def _on_moons(kind: str) -> Any:
    return clone(_GRIDS[kind][0]).fit(*data.moons(1000)[:2])


def _grid(kind: str, contender: str) -> Run:
    model, stride = _on_moons(kind), round(1 / _GRIDS[kind][1])
    xs, ys = np.linspace(-2, 3, _SIDE), np.linspace(-1.5, 2, _SIDE)
    points = np.column_stack((np.tile(xs, _SIDE // stride), ys[::stride].repeat(_SIDE)))
    if contender != "fastboost":
        return Run(partial(model.predict, points), scale=stride)
    return Run(
        partial(fastboost.predict_grid, model, xs, ys),
        lambda grid: float(np.mean(grid[::stride].ravel() == model.predict(points))),
    )


def _record(has_text: bool, contender: str) -> Run:
    import pandas as pd

    X, y = data.spheres(3000, 14)[:2]
    frame = pd.DataFrame(X).add_prefix("x")
    for name in frame.columns[:6] if has_text else ():
        frame[name] = pd.qcut(frame[name], 8, labels=list("abcdefgh"))
    model, row = peers.booster(contender, 3, 200).fit(frame, y), frame[:1]
    return Run(partial(model.predict, row.to_dict("records") if contender == "fastboost" else row))


@cache
def _theirs() -> Any:
    return peers.booster("scikit-learn", 3, 50).fit(*data.spheres(3000, 28)[:2])


def _converted(contender: str) -> Run:
    model = fastboost.from_sklearn(_theirs()) if contender == "fastboost" else _theirs()
    return Run(partial(model.predict, data.spheres(20_000, 28).X))


def _exported(n_rows: int, contender: str) -> AnyRun:
    model = peers.booster("fastboost", 3, 200).fit(*data.spheres(3000, 28)[:2])
    X = data.spheres(n_rows, 28).X
    if contender == "fastboost":
        return Run(partial(model.predict_proba, X))
    exported = fastboost.to_onnx(model).SerializeToString()
    expected = [model.predict(X), model.predict_proba(X)]
    return RemoteRun(remote_onnx.predict, exported, {"X": X}, expected)


def deployment_cases() -> Iterator[Case]:
    for kind in _GRIDS:
        name = f"predict_grid, {kind}, {_SIDE:,}²"
        yield Case(name, partial(_grid, kind), ("own predict",), {"own predict": 30})
    for has_text, columns in ((False, "14 numbers"), (True, "8 numbers and 6 words")):
        name = f"predict, depth 3, one record of {columns}"
        yield Case(name, partial(_record, has_text), ("LightGBM",), {"LightGBM": 20})
    name = "predict after from_sklearn, depth 3, 20,000 × 28"
    yield Case(name, _converted, ("scikit-learn",), {"scikit-learn": 1})
    for n_rows in (1, 20_000):
        name = f"predict_proba and its export, depth 3, {n_rows:,} × 28"
        yield Case(name, partial(_exported, n_rows), ("ONNX Runtime",))
