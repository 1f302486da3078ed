"""Both penalties of the SVM on small and large tables, and the ops that come with it."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import optimize
from sklearn.svm import SVC

from fastboost import SmoothSVC, ops, reference

from . import data, remote_jobs
from .data import Split
from .fit_cases import Source, fit_model
from .race import AnyRun, Case
from .remote import RemoteRun
from .run import Run

_PENALTIES = {"coefficients": 0.5, "norm": 1.5}  # the least speed-up over SVC on any small table
_SMALL_TABLES = {
    "pima": 600,
    "german_credit": 800,
    "banana": 1000,
    "mnist_5k": 1500,
    "spambase": 2000,
    "satimage": 2000,
    "phoneme": 3000,
    "magic": 3000,
    "letter": 3000,
}


def _first_rows(name: str, n_rows: int) -> Split:
    split = data.table(name, "standardised")
    return split._replace(X=split.X[:n_rows], y=split.y[:n_rows])


def _fit(source: Source, penalty: str, C: float, contender: str) -> AnyRun:
    if contender == "oneDAL":
        return RemoteRun(remote_jobs.onedal_fit, source())
    model = (
        SmoothSVC(C=C, penalty=penalty, random_state=0) if contender == "fastboost" else SVC(C=C)
    )
    return fit_model(source, lambda _: model, contender)


def _minimize(n: int, contender: str) -> Run:
    """A logistic regression on unevenly scaled columns. The accuracy is the value at the end."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, n)) * np.geomspace(0.1, 3, n)

    def objective(w: Any) -> tuple[float, Any]:
        margins = X @ w + 1
        losses = np.logaddexp(0, -margins)
        return losses.sum() + w @ w / 2, w + np.expm1(-losses) @ X

    if contender == "SciPy":
        call = partial(optimize.minimize, objective, np.zeros(n), jac=True, method="BFGS")
        return Run(call, lambda result: result.fun)
    module = ops if contender == "fastboost" else reference
    return Run(partial(module.minimize_bfgs, objective, np.zeros(n)), lambda result: result.value)


def _single_gram(n: int, d: int, contender: str) -> Run:
    X, Y = np.random.default_rng(0).standard_normal((2, n, d))
    gram = partial((reference if contender == "reference" else ops).gram, X, Y, kernel="rbf")
    return Run(partial(gram, gamma=1 / d, dtype="float64" if contender == "float64" else "float32"))


def svm_cases() -> Iterator[Case]:
    small = {f"1,500 × 20, {k} classes": partial(data.clusters, 1500, 20, k) for k in (2, 10, 100)}
    n_made = len(small)
    for name in filter(data.has_table, _SMALL_TABLES):
        small[f"{_SMALL_TABLES[name]:,} rows of {name}"] = partial(
            _first_rows, name, _SMALL_TABLES[name]
        )
    for (index, (table, source)), penalty, C in product(
        enumerate(small.items()), _PENALTIES, (1, 30)
    ):
        yield Case(
            f"fit SmoothSVC, penalty {penalty}, C = {C}, {table}",
            partial(_fit, source, penalty, C),
            ("scikit-learn",),
            {"scikit-learn": _PENALTIES[penalty]},
            is_slow=index >= n_made,
        )
    large = {"10,000 × 20": partial(data.clusters, 10_000, 20)}
    for name in filter(data.has_table, ("magic", "letter", "adult")):
        large[name] = partial(data.table, name, "standardised")
    for (table, source), penalty in product(large.items(), _PENALTIES):
        prepare = partial(_fit, source, penalty, 1.0)
        name = f"fit SmoothSVC, penalty {penalty}, {table}"
        yield Case(name, prepare, ("oneDAL",), {"oneDAL": 5}, is_slow=True)
    for n, targets in ((20, {}), (400, {"SciPy": 10.0})):
        prepare = partial(_minimize, n)
        yield Case(f"minimize_bfgs, n = {n}", prepare, ("reference", "SciPy"), targets)
    for d in (2, 32, 256):
        name, prepare = f"gram, Gaussian in float32, 4,000² × {d}", partial(_single_gram, 4000, d)
        yield Case(name, prepare, ("reference", "float64"), {"float64": 1.7})
