"""Exact AdaBoost on Numba-compiled kernels.

Names load on first use, so that the backend never pays for scikit-learn or Matplotlib.
"""

lazy from . import datasets, ops, plot, reference
lazy from .boosting.variants import Variant
lazy from .estimators import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    Perceptron,
    RegressionTree,
    SmoothSVC,
)
lazy from .grid import predict_grid
lazy from .interop.onnx.export import to_onnx
lazy from .interop.scikit_adaboost import from_sklearn
lazy from .ops._runtime import get_num_threads, set_num_threads
lazy from .rehearsal import precompile
lazy from .storage import load, save

__version__ = "0.1.0"

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "DecisionStump",
    "DecisionTree",
    "Perceptron",
    "RegressionTree",
    "SmoothSVC",
    "Variant",
    "datasets",
    "from_sklearn",
    "get_num_threads",
    "load",
    "ops",
    "plot",
    "precompile",
    "predict_grid",
    "reference",
    "save",
    "set_num_threads",
    "to_onnx",
]
