"""Problems that the smooth SVM's tests share."""

import json
from pathlib import Path

import numpy as np
import pytest

from fastboost import ops, reference

# Computed by an independent program.
KNOWN = json.loads((Path(__file__).parents[2] / "data" / "ssvm_values.json").read_text())
each_case = pytest.mark.parametrize("case", KNOWN["cases"], ids=lambda case: case["kernel"])
each_solver = pytest.mark.parametrize("solver", ["newton", "bfgs"])
each_twin = pytest.mark.parametrize("module", [ops, reference])


def kernel_of(case):
    return {name: case[name] for name in ("kernel", "gamma", "degree", "coef0") if name in case}


def settings_of(case):
    return {"C": KNOWN["C"], "beta": KNOWN["beta"], "sample_weight": case["sample_weight"]}


def random_problem(rng, n):
    X, y = rng.standard_normal((n, 3)), np.resize([1.0, -1.0], n)
    return (
        reference.gram(X + y[:, None] / 2, kernel="rbf", gamma=0.3),
        y,
        rng.integers(1, 4, n) * (np.arange(n) % 7 < 6),
    )
