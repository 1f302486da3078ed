import os

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from sklearn.datasets import make_moons

import fastboost

os.environ["MPLBACKEND"] = "agg"
settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "fresh",
    settings.get_profile("quick"),
    derandomize=False,
    max_examples=1000,
    phases=[Phase.generate],  # a smaller seed is no simpler a case
)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def moons():
    return make_moons(400, noise=0.25, random_state=0)


@pytest.fixture(autouse=True)
def _global_seed():
    """Estimators without a seed draw from NumPy's global state, as do scikit-learn's ties."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(autouse=True)
def _three_threads():
    """An odd count, whatever the machine, so that work is shared out unevenly."""
    fastboost.set_num_threads(3)
