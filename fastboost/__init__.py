"""Exact AdaBoost on Numba-compiled kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from . import datasets, ops, plot, reference
    from .boosting import AdaBoostClassifier, AdaBoostRegressor
    from .grid import predict_grid
    from .learners import DecisionStump, DecisionTree, Perceptron, RegressionTree, SmoothSVC
    from .ops._runtime import get_num_threads, set_num_threads
    from .storage import load, save

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "DecisionStump",
    "DecisionTree",
    "Perceptron",
    "RegressionTree",
    "SmoothSVC",
    "datasets",
    "get_num_threads",
    "load",
    "ops",
    "plot",
    "predict_grid",
    "reference",
    "save",
    "set_num_threads",
]

# Names load on first use, so that the backend never pays for scikit-learn or Matplotlib.
_HOMES = {
    "AdaBoostClassifier": "boosting",
    "AdaBoostRegressor": "boosting",
    "DecisionStump": "learners",
    "DecisionTree": "learners",
    "Perceptron": "learners",
    "RegressionTree": "learners",
    "SmoothSVC": "learners",
    "get_num_threads": "ops._runtime",
    "load": "storage",
    "predict_grid": "grid",
    "save": "storage",
    "set_num_threads": "ops._runtime",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
