"""The corners: tiny tables, each kind of input, members, other learners, and tenfold growth."""

import copy
import pickle
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble, linear_model, naive_bayes, svm, tree
from sklearn.base import clone

import fastboost

from . import data, peers
from .race import Case
from .run import Run

TENTH = "ten times a tenth"

# Ours and scikit-learn's.
_TWINS: dict[str, tuple[Any, Any]] = {
    "a stump": (fastboost.DecisionStump(), tree.DecisionTreeClassifier(max_depth=1)),
    "a full tree": (fastboost.DecisionTree(None), tree.DecisionTreeClassifier()),
    "a regression tree": (fastboost.RegressionTree(), tree.DecisionTreeRegressor(max_depth=3)),
    "a perceptron": (
        fastboost.Perceptron(max_iter=20),
        linear_model.Perceptron(max_iter=20, tol=None),
    ),
    "a linear SVM": (fastboost.SmoothSVC(kernel="linear"), svm.LinearSVC()),
    "a Gaussian SVM": (fastboost.SmoothSVC(random_state=0), svm.SVC()),
    "a polynomial SVM": (
        fastboost.SmoothSVC(kernel="poly", random_state=0),
        svm.SVC(kernel="poly", coef0=1),
    ),
    "50 stumps": (fastboost.AdaBoostClassifier(), ensemble.AdaBoostClassifier()),
    "5 naive Bayes": (
        fastboost.AdaBoostClassifier(naive_bayes.GaussianNB(), n_estimators=5, resample=False),
        ensemble.AdaBoostClassifier(naive_bayes.GaussianNB(), n_estimators=5),
    ),
}


def _frame(library: str, X: Any) -> Any:
    return import_module(library).DataFrame({f"x{i}": column for i, column in enumerate(X.T)})


_INPUTS: dict[str, Callable[[Any], Any]] = {
    **{name: partial(_frame, name) for name in ("pandas", "polars") if find_spec(name)},
    "float32 by columns": partial(np.asfortranarray, dtype=np.float32),
    "sparse": lambda X: sparse.csr_array(X * (np.abs(X) > 3)),
    "lists": np.ndarray.tolist,
}


def _members(model: Any, X: Any, y: Any) -> Any:
    """The copy is made before `estimators_` is first read, so each call builds them."""
    return [member.predict(X) for member in copy.copy(model).estimators_]


_JOBS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "fit": lambda model, X, y: model.fit(X, y),
    "predict": lambda model, X, y: model.predict(X),
    "score": lambda model, X, y: model.score(X, y),
    "staged_predict_proba": lambda model, X, y: sum(1 for _ in model.staged_predict_proba(X)),
    "predict by estimators_": _members,
    "feature_importances_": lambda model, X, y: model.feature_importances_,
    "pickle and unpickle": lambda model, X, y: pickle.loads(pickle.dumps(model)),
}


def _job(job: str, twin: str, shape: tuple[int, int, int], kind: str, contender: str) -> Run:
    X, y = data.clusters(*shape)[:2]
    X, y = _INPUTS[kind](X) if kind else X, y * 1.5 if "regression" in twin else y
    model = clone(_TWINS[twin][contender != "fastboost"]).fit(X, y)
    return Run(partial(_JOBS[job], model, X, y))


def _case(job: str, twin: str, shape: tuple[int, int, int], kind: str = "") -> Case:
    size = f"{shape[0]:,} × {shape[1]}" + (f", {shape[2]} classes" if shape[2] > 2 else "")
    name = ", ".join(filter(None, (job, twin, size, kind)))
    return Case(name, partial(_job, job, twin, shape, kind), ("scikit-learn",), {"scikit-learn": 1})


def _grown(what: str, contender: str) -> Run:
    sizes = {"rows": 20_000, "columns": 20, "classes": 3, "rounds": 200, "categories": 30}
    sizes[what] *= 1 if contender == TENTH else 10
    if what == "categories":
        X, y = data.categories(sizes["rows"], sizes["columns"], sizes["categories"])[:2]
    else:
        X, y = data.clusters(sizes["rows"], sizes["columns"], sizes["classes"])[:2]
    model = peers.booster("fastboost", 3, sizes["rounds"])
    return Run(partial(model.fit, X, y), scale=10 if contender == TENTH else 1)


def interface_cases() -> Iterator[Case]:
    tiny, small, large = (150, 4, 3), (1500, 17, 2), (40_000, 12, 2)
    for twin in _TWINS:
        yield _case("fit", twin, tiny)
    for twin in ("a polynomial SVM", "5 naive Bayes"):
        yield _case("fit", twin, small)
    for twin in ("a full tree", "a linear SVM", "5 naive Bayes"):
        yield _case("predict", twin, large)
    for twin in ("a full tree", "a Gaussian SVM"):
        yield _case("predict", twin, small)
    for job in list(_JOBS)[2:]:
        yield _case(job, "50 stumps", small)
    yield _case("pickle and unpickle", "a full tree", small)
    for kind in _INPUTS:
        yield _case("fit", "a stump", small, kind)
        yield _case("predict", "a stump", small, kind)
        yield _case("fit", "50 stumps", small, kind)
        yield _case("predict", "50 stumps", large, kind)
    for what in ("rows", "columns", "classes", "rounds", "categories"):
        yield Case(
            f"fit depth 3, ten times the {what}", partial(_grown, what), (TENTH,), is_slow=True
        )
