"""Choosing the grid for linear or kernel learners."""

from .. import tuning
from .._runtime import Array
from ..gram_matrix import Centers
from .expansions import ExpansionGrid
from .gaussian import GaussianGrid
from .linear import LinearGrid
from .polynomial import PolynomialGrid


def find_grid(
    coef: Array,
    intercept: Array,
    centers: Centers | None,
    at: Array,
    features: tuple[int, int],
    xs: Array,
) -> LinearGrid | ExpansionGrid | None:
    """None if the learners must be evaluated point by point."""
    if centers is None:
        return LinearGrid(coef, intercept, at, features, xs)
    name, _, degree, _ = centers.function
    if name == "rbf":
        return GaussianGrid(centers, coef, intercept, at, features, xs)
    if name == "poly" and degree <= tuning.EXPANDED_MOST_DEGREE:
        return PolynomialGrid(centers, coef, intercept, at, features, xs)
    return None
