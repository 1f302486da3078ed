"""Each op beside its reference and its peers. Accuracy is the error against the reference."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from fastboost import ops, reference

from . import remote_jobs
from .race import REMOTE, AnyRun, Case
from .remote import RemoteRun
from .run import Run

Arguments = Callable[[np.random.Generator], tuple[Any, ...]]


def _op(
    name: str,
    size: str,
    make: Arguments,
    targets: dict[str, float] | None = None,
    peers: dict[str, Callable[..., Any]] | None = None,
    compare: Callable[[Any], Any] = np.asarray,
    is_slow: bool = False,
    **options: Any,
) -> Case:
    twins = {"fastboost": ops, "reference": reference}
    functions = {who: partial(getattr(module, name), **options) for who, module in twins.items()}

    def prepare(contender: str) -> AnyRun:
        def error(result: Any) -> float:
            expected = compare(functions["reference"](*make(np.random.default_rng(0))))
            return float(np.abs(compare(result) - expected).max())

        function = (functions | (peers or {}))[contender]
        arguments = make(np.random.default_rng(0))
        if contender in REMOTE:  # its function does not do the op: it starts a run elsewhere
            return function(*arguments)
        call = partial(function, *arguments)
        return Run(call, error if contender == "fastboost" and name != "bfgs_update" else None)

    targets = {"reference": 1.0} | (targets or {})
    return Case(f"{name}, {size}", prepare, ("reference", *(peers or ())), targets, is_slow)


def _pair(n: int, d: int, rng: np.random.Generator) -> tuple[Any, ...]:
    return tuple(rng.standard_normal((2, n, d)))


def _labelled(n: int, d: int, rng: np.random.Generator) -> tuple[Any, ...]:
    X = rng.standard_normal((n, d))
    return X, np.sign(X[:, 0] + X[:, 1] ** 2 - 1 + rng.standard_normal(n) / 2)


def _kernel_problem(n: int, rng: np.random.Generator) -> tuple[Any, ...]:
    X, y = _labelled(n, 5, rng)
    return reference.gram(X, kernel="rbf", gamma=0.2), y


def _objective(n: int, rng: np.random.Generator) -> tuple[Any, ...]:
    return rng.standard_normal(n + 1) / n**0.5, *_kernel_problem(n, rng)


def _update(n: int, rng: np.random.Generator) -> tuple[Any, ...]:
    step = rng.standard_normal(n)
    return np.eye(n), step, step * rng.uniform(0.5, 2, n)


def _wheel(n: int, rng: np.random.Generator) -> tuple[Any, ...]:
    weights = rng.exponential(size=n)
    return weights / weights.sum(), n


def _choice(weights: Any, size: int) -> Any:
    return np.random.default_rng(0).choice(len(weights), size, p=weights)


def _ensemble(kind: str, n: int, d: int | None, rng: np.random.Generator) -> tuple[Any, ...]:
    """Points, or two axes if `d` is None, and an ensemble of that kind."""
    inputs = (np.linspace(-3, 3, n),) * 2 if d is None else (rng.standard_normal((n, d)),)
    d = d or 2
    if kind == "stumps":
        return *inputs, rng.integers(d, size=200), *rng.standard_normal((3, 200))
    if kind == "linear":
        return *inputs, rng.standard_normal((200, d)), *rng.standard_normal((2, 200))
    centers, coef = rng.standard_normal((200, d)), rng.standard_normal((20, 200))
    return *inputs, centers, coef, *rng.standard_normal((2, 20))


def op_cases() -> Iterator[Case]:
    for n, d in (
        (100, 2),
        (100, 20),
        (4000, 2),
        (4000, 32),
        (4000, 256),
        (10_000, 8),
        (10_000, 32),
    ):
        peers = {
            "scikit-learn": partial(rbf_kernel, gamma=1 / d),
            "oneDAL": partial(RemoteRun, remote_jobs.onedal_gram, 1 / d),
        }
        targets = {"oneDAL": 2.0, "scikit-learn": 4.0} if n > 100 else {}
        if d == 256:
            peers["X @ Y.T"], targets = lambda X, Y: X @ Y.T, {"X @ Y.T": 1 / 1.25}
        size = f"Gaussian, {n:,}² × {d}"
        yield _op(
            "gram",
            size,
            partial(_pair, n, d),
            targets,
            peers,
            is_slow=n > 4000,
            kernel="rbf",
            gamma=1 / d,
        )
    for n, d in ((100, 20), (4000, 32), (4000, 256)):
        yield _op("gram", f"linear, {n:,}² × {d}", partial(_pair, n, d), {"reference": 1 / 1.05})
    for n in (100, 2000):
        yield _op(
            "gram", f"polynomial, {n:,}² × 20", partial(_pair, n, 20), kernel="poly", gamma=0.05
        )
    for n, target in ((200, 2.0), (2500, 1.5)):
        make = partial(_objective, n)
        yield _op(
            "ssvm_objective", f"n = {n:,}", make, {"reference": target}, compare=lambda r: r[1]
        )
        yield _op("bfgs_update", f"n = {n:,}", partial(_update, n), {"reference": 5.0})
    for n in (100, 1000):
        for solver in ("newton", "bfgs"):
            make = partial(_kernel_problem, n)
            yield _op(
                "solve_ssvm", f"{solver}, n = {n:,}", make, compare=lambda r: r.value, solver=solver
            )
    for n, d in ((200, 5), (100_000, 20)):
        yield _op("best_stump", f"{n:,} × {d}", partial(_labelled, n, d), compare=lambda r: r.error)
    for n, d in ((200, 5), (10_000, 20)):
        make = partial(_labelled, n, d)
        yield _op("train_perceptron", f"{n:,} × {d}", make, compare=lambda r: r.coef, max_iter=10)
    for n, targets in ((1000, {}), (1_000_000, {"Generator.choice": 15.0})):
        yield _op(
            "roulette",
            f"{n:,} draws",
            partial(_wheel, n),
            targets,
            {"Generator.choice": _choice},
            rng=0,
        )
    for kind in ("stumps", "linear", "gaussian"):
        for n in (500, 200_000):
            yield _op(f"predict_{kind}", f"{n:,} × 10", partial(_ensemble, kind, n, 10))
        for n in (50, 500):
            yield _op(f"grid_{kind}", f"{n}²", partial(_ensemble, kind, n, None))
