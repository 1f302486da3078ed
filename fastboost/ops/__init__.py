"""The backend: compiled kernels behind plain functions of arrays.

Every function checks its input, and raises a `ValueError` that names the bad argument.
`fastboost.reference` has each function in pure NumPy, under the same name and signature.
"""

from .ensembles import (
    grid_gaussian,
    grid_linear,
    grid_stumps,
    predict_gaussian,
    predict_linear,
    predict_stumps,
)
from .gram_matrix import gram
from .perceptron import train_perceptron
from .sampling import roulette
from .stump import best_stump
from .svm.bfgs import bfgs_update
from .svm.loss import ssvm_objective
from .svm.minimize import minimize_bfgs
from .svm.solvers import solve_ssvm
from .trees.sorted_table import SortedTable

__all__ = [
    "SortedTable",
    "best_stump",
    "bfgs_update",
    "gram",
    "grid_gaussian",
    "grid_linear",
    "grid_stumps",
    "minimize_bfgs",
    "predict_gaussian",
    "predict_linear",
    "predict_stumps",
    "roulette",
    "solve_ssvm",
    "ssvm_objective",
    "train_perceptron",
]
