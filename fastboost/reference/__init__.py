"""The readable statement of every algorithm, in NumPy alone.

Each function of `fastboost.ops` has a twin here with the same signature. These are the oracle of
the tests and the baseline of the benchmarks. They trust their input.
"""

from .boosting import boost, boost_linear_svms, boost_trees
from .ensembles import (
    grid_gaussian,
    grid_linear,
    grid_stumps,
    predict_gaussian,
    predict_linear,
    predict_stumps,
)
from .perceptron import train_perceptron
from .sampling import roulette
from .shapley import shap_values
from .ssvm import bfgs_update, gram, minimize_bfgs, solve_ssvm, ssvm_objective
from .trees import best_stump, grow_tree, predict_tree
from .variants import boost_gradient, boost_regression, boost_variant

__all__ = [
    "best_stump",
    "bfgs_update",
    "boost",
    "boost_gradient",
    "boost_linear_svms",
    "boost_regression",
    "boost_trees",
    "boost_variant",
    "gram",
    "grid_gaussian",
    "grid_linear",
    "grid_stumps",
    "grow_tree",
    "minimize_bfgs",
    "predict_gaussian",
    "predict_linear",
    "predict_stumps",
    "predict_tree",
    "roulette",
    "shap_values",
    "solve_ssvm",
    "ssvm_objective",
    "train_perceptron",
]
