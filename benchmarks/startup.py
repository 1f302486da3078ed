"""Whole processes that import, fit and predict default stumps on 2,000 × 10."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from .measure import Result, Timing
from .race import Case, Run

_PROGRAM = """
import numpy as np
from {} import AdaBoostClassifier
X = np.random.default_rng(0).standard_normal((2000, 10))
AdaBoostClassifier().fit(X, (X**2).sum(1) > 9.34).predict(X)
"""


def measure_startup() -> list[Result]:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}

        def seconds(module: str) -> float:
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", _PROGRAM.format(module)], env=environment, check=True
            )
            return time.perf_counter() - started

        cold = seconds("fastboost")
        pairs = [(seconds("fastboost"), seconds("sklearn.ensemble")) for _ in range(5)]
    warm, rival = map(statistics.median, zip(*pairs, strict=True))
    return [
        Result(
            Case(f"whole process, {cache}", lambda _: Run(list), (), {"scikit-learn": 1 / allowed}),
            {"fastboost": Timing(ours, None), "scikit-learn": Timing(rival, None)},
        )
        for cache, ours, allowed in (("warm cache", warm, 1.4), ("first time ever", cold, 5))
    ]
