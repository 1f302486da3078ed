"""The backend: compiled kernels behind plain functions of arrays.

Every function checks its input, and raises a `ValueError` that names the bad argument.
`fastboost.reference` has each in pure NumPy, under the same name and signature.
"""

from .bfgs import bfgs_update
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
from .ssvm_loss import ssvm_objective
from .ssvm_solvers import solve_ssvm
from .stump import best_stump

__all__ = [
    "best_stump",
    "bfgs_update",
    "gram",
    "grid_gaussian",
    "grid_linear",
    "grid_stumps",
    "predict_gaussian",
    "predict_linear",
    "predict_stumps",
    "roulette",
    "solve_ssvm",
    "ssvm_objective",
    "train_perceptron",
]
