"""Whole processes that import, fit and predict default stumps on 2,000 × 10."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time

from .measure import Result, Timing
from .race import Case
from .run import Run

_PROGRAM = """
import numpy as np
from {} import AdaBoostClassifier
X = np.random.default_rng(0).standard_normal((2000, 10))
AdaBoostClassifier().fit(X, (X**2).sum(1) > 9.34).predict(X)
"""
_WARM, _COLD = "whole process, warm cache", "whole process, first time ever"
_ALLOWED = {_WARM: 1.2, _COLD: 10}  # times scikit-learn's whole process


def measure_startup(pattern: str = "") -> list[Result]:
    """The rows that match. Either needs every process, since the first one fills the cache."""
    names = [name for name in _ALLOWED if re.search(pattern, name)]
    if not names:
        return []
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
    ours = {_WARM: warm, _COLD: cold}
    return [
        Result(
            Case(name, lambda _: Run(list), (), {"scikit-learn": 1 / _ALLOWED[name]}),
            {"fastboost": Timing(ours[name], None), "scikit-learn": Timing(rival, None)},
        )
        for name in names
    ]
