"""Batch and grid prediction for ensembles given as plain arrays.

Every function returns the two-class score, the sum over learners of alpha times ±1. Grids have
shape (len(ys), len(xs)), and are for two features.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _checks as checks
from . import decisions
from ._runtime import Array, run_bands, run_ranges, serial_blas
from .gram_matrix import Centers, KernelFunction
from .grids.gaussian import GaussianGrid
from .grids.linear import LinearGrid
from .trees.nodes import NODE
from .trees.predict.forest import Forest

_AXES, _ORIGIN = (0, 1), np.zeros(2)


def predict_stumps(
    X: ArrayLike, features: ArrayLike, thresholds: ArrayLike, left: ArrayLike, right: ArrayLike
) -> Array:
    """Sum the votes of stumps.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Finite numbers.
    features : array-like of shape (n_stumps,)
        Each stump's column.
    thresholds : array-like of shape (n_stumps,)
        x[feature] <= threshold goes left.
    left, right : array-like of shape (n_stumps,)
        Each stump's votes.

    Returns
    -------
    ndarray of shape (n_rows,)
        The sums of the votes.

    Examples
    --------
    >>> from fastboost import ops
    >>> ops.predict_stumps([[0], [2]], [0], [1.0], [-0.5], [0.5]).tolist()
    [-0.5, 0.5]
    """
    table = checks.as_numbers(X, "X", 2)
    columns, cuts, sides = _read_stumps(features, thresholds, left, right, table.shape[1])
    nodes, votes = np.zeros((len(cuts), 3), NODE), np.zeros((len(cuts), 3))
    nodes["category_set"], nodes["feature"], votes[:, 1:] = -1, columns[:, None], sides.T
    nodes["threshold"][:, 0], nodes["child"][:, 0] = cuts, 1
    forest = Forest(nodes.ravel(), np.arange(0, nodes.size + 1, 3), np.zeros((0, 0), np.uint8))
    scores = np.zeros((len(table), 1))
    forest.add_votes(
        table, votes.reshape(-1, 1), np.zeros(len(cuts), np.int64), scores, allow_nan=False
    )
    return scores[:, 0]


def predict_linear(X: ArrayLike, coef: ArrayLike, intercept: ArrayLike, alphas: ArrayLike) -> Array:
    """Sum the votes of linear learners, whose decision values are x.coef + intercept.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Finite numbers.
    coef : array-like of shape (n_learners, n_features)
        With `intercept`, it gives each learner's decision value.
    intercept : array-like of shape (n_learners,)
        Each learner's bias.
    alphas : array-like of shape (n_learners,)
        A learner votes +alpha where its decision value is positive, and -alpha elsewhere.

    Returns
    -------
    ndarray of shape (n_rows,)
        The sums of the votes.

    Examples
    --------
    >>> from fastboost import ops
    >>> ops.predict_linear([[0, 1], [2, 1]], [[1, -1]], [0], [0.5]).tolist()
    [-0.5, 0.5]
    """
    table = checks.as_finite(X, "X", 2)
    return _vote(table, *_read_planes(coef, intercept, alphas, table.shape[1]), None)


def predict_gaussian(
    X: ArrayLike,
    centers: ArrayLike,
    coef: ArrayLike,
    intercept: ArrayLike,
    alphas: ArrayLike,
    *,
    gamma: float = 1.0,
) -> Array:
    """Sum the votes of learners that are linear in a Gaussian kernel function.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Finite numbers.
    centers : array-like of shape (n_centers, n_features)
        The points that all learners share.
    coef : array-like of shape (n_learners, n_centers)
        With `intercept`, it gives each learner's decision value.
    intercept : array-like of shape (n_learners,)
        Each learner's bias.
    alphas : array-like of shape (n_learners,)
        A learner votes +alpha where its decision value is positive, and -alpha elsewhere.
    gamma : float, default=1.0
        The kernel function is exp(-gamma |x - centre|^2).

    Returns
    -------
    ndarray of shape (n_rows,)
        The sums of the votes.

    Examples
    --------
    >>> from fastboost import ops
    >>> ops.predict_gaussian([[0], [3]], [[0]], [[1]], [-0.5], [2]).tolist()
    [2.0, -2.0]
    """
    table = checks.as_finite(X, "X", 2)
    basis = _read_centers(centers, gamma, table.shape[1])
    return _vote(table, *_read_planes(coef, intercept, alphas, len(basis.points)), basis)


def grid_stumps(
    xs: ArrayLike,
    ys: ArrayLike,
    features: ArrayLike,
    thresholds: ArrayLike,
    left: ArrayLike,
    right: ArrayLike,
) -> Array:
    """Evaluate `predict_stumps` on a grid of two features.

    There it is an outer sum of two step functions.

    Parameters
    ----------
    xs : array-like of shape (width,)
        Values of feature 0, in any order.
    ys : array-like of shape (height,)
        Values of feature 1.
    features : array-like of shape (n_stumps,)
        Each stump's column.
    thresholds : array-like of shape (n_stumps,)
        x[feature] <= threshold goes left.
    left, right : array-like of shape (n_stumps,)
        Each stump's votes.

    Returns
    -------
    ndarray of shape (height, width)
        The sums of the votes.

    Examples
    --------
    >>> from fastboost import ops
    >>> ops.grid_stumps([0, 2], [0, 2], [0, 1], [1, 1], [0, 0], [1, 2]).tolist()
    [[0.0, 1.0], [2.0, 3.0]]
    """
    columns, cuts, sides = _read_stumps(features, thresholds, left, right, 2)
    axes = checks.as_finite(xs, "xs", 1), checks.as_finite(ys, "ys", 1)
    out = _allocate(*axes)
    along_x, along_y = (
        predict_stumps(axis[:, None], 0 * columns[used], cuts[used], *sides[:, used])
        for axis, used in zip(axes, (columns == 0, columns == 1), strict=True)
    )
    run_ranges(
        lambda a, b: np.add(along_y[a:b, None], along_x, out=out[a:b]), len(out), cost=out.size
    )
    return out


def grid_linear(
    xs: ArrayLike, ys: ArrayLike, coef: ArrayLike, intercept: ArrayLike, alphas: ArrayLike
) -> Array:
    """Evaluate `predict_linear` on a grid of two features.

    Parameters
    ----------
    xs : array-like of shape (width,)
        Values of feature 0, in any order.
    ys : array-like of shape (height,)
        Values of feature 1.
    coef : array-like of shape (n_learners, 2)
        With `intercept`, it gives each learner's decision value.
    intercept : array-like of shape (n_learners,)
        Each learner's bias.
    alphas : array-like of shape (n_learners,)
        A learner votes +alpha where its decision value is positive, and -alpha elsewhere.

    Returns
    -------
    ndarray of shape (height, width)
        The sums of the votes.

    Examples
    --------
    >>> from fastboost import ops
    >>> ops.grid_linear([0, 2], [1, 3], [[1, -1]], [0], [1]).tolist()
    [[-1.0, 1.0], [-1.0, -1.0]]
    """
    planes, offsets, weights = _read_planes(coef, intercept, alphas, 2)
    return _grid(
        xs, ys, weights, lambda x: LinearGrid(planes[:, None], offsets[:, None], _ORIGIN, _AXES, x)
    )


def grid_gaussian(
    xs: ArrayLike,
    ys: ArrayLike,
    centers: ArrayLike,
    coef: ArrayLike,
    intercept: ArrayLike,
    alphas: ArrayLike,
    *,
    gamma: float = 1.0,
) -> Array:
    """Evaluate `predict_gaussian` on a grid of two features.

    Parameters
    ----------
    xs : array-like of shape (width,)
        Values of feature 0, in any order.
    ys : array-like of shape (height,)
        Values of feature 1.
    centers : array-like of shape (n_centers, 2)
        The points that all learners share.
    coef : array-like of shape (n_learners, n_centers)
        With `intercept`, it gives each learner's decision value.
    intercept : array-like of shape (n_learners,)
        Each learner's bias.
    alphas : array-like of shape (n_learners,)
        A learner votes +alpha where its decision value is positive, and -alpha elsewhere.
    gamma : float, default=1.0
        The kernel function is exp(-gamma |x - centre|^2).

    Returns
    -------
    ndarray of shape (height, width)
        The sums of the votes.

    Examples
    --------
    >>> from fastboost import ops
    >>> ops.grid_gaussian([0, 3], [0], [[0, 0]], [[1]], [-0.5], [2]).tolist()
    [[2.0, -2.0]]
    """
    basis = _read_centers(centers, gamma, 2)
    planes, offsets, weights = _read_planes(coef, intercept, alphas, len(basis.points))
    arguments = (basis, planes[:, None], offsets[:, None], _ORIGIN, _AXES)
    return _grid(xs, ys, weights, lambda x: GaussianGrid(*arguments, x))


def _vote(X: Array, coef: Array, intercept: Array, alphas: Array, centers: Centers | None) -> Array:
    scores = np.zeros((len(X), 1))
    decisions.add_votes(X, coef[:, None], intercept[:, None], centers, alphas, scores)
    return scores[:, 0]


def _grid(xs: ArrayLike, ys: ArrayLike, alphas: Array, prepare: Callable[[Array], Any]) -> Array:
    x_axis, y_axis = checks.as_finite(xs, "xs", 1), checks.as_finite(ys, "ys", 1)
    out = _allocate(x_axis, y_axis)
    if not (out.size and len(alphas)):
        return np.zeros(out.shape)
    is_sorted = (x_axis[1:] > x_axis[:-1]).all()
    ascending, places = (
        (x_axis, slice(None)) if is_sorted else np.unique(x_axis, return_inverse=True)
    )
    grid, height = prepare(ascending), 1 + 2**16 // len(x_axis)

    def fill_band(rows: slice) -> None:
        out[rows] = grid.votes(y_axis[rows], alphas)[:, places, 0]

    with serial_blas(out.size * isinstance(grid, GaussianGrid)):
        run_bands(fill_band, len(y_axis), height, cost=2 * out.size)
    return out


def _allocate(xs: Array, ys: Array) -> Array:
    checks.check_fits(8 * len(xs) * len(ys), "the grid", "use fewer points")
    return np.empty((len(ys), len(xs)))


def _read_stumps(
    features: ArrayLike, thresholds: ArrayLike, left: ArrayLike, right: ArrayLike, n_features: int
) -> tuple[Array, Array, Array]:
    columns = checks.as_floats(features, "features", 1)
    cuts = checks.as_floats(thresholds, "thresholds", 1)
    if not ((columns >= 0) & (columns < n_features) & (columns == np.floor(columns))).all():
        raise ValueError(f"features must be column indices below {n_features}")
    if np.isnan(cuts).any():
        raise ValueError("thresholds contains NaN")
    sides = checks.as_finite(left, "left", 1), checks.as_finite(right, "right", 1)
    for array, name in zip((cuts, *sides), ("thresholds", "left", "right"), strict=True):
        checks.check_length(array, name, len(columns))
    return columns.astype(np.int32), cuts, np.array(sides)


def _read_planes(
    coef: ArrayLike, intercept: ArrayLike, alphas: ArrayLike, n_inputs: int
) -> tuple[Array, Array, Array]:
    planes = checks.as_finite(coef, "coef", 2)
    if planes.shape[1] != n_inputs:
        raise ValueError(f"coef must have {n_inputs} columns, got {planes.shape[1]}")
    offsets = checks.as_finite(intercept, "intercept", 1)
    weights = checks.as_finite(alphas, "alphas", 1)
    checks.check_length(offsets, "intercept", len(planes))
    checks.check_length(weights, "alphas", len(planes))
    return planes, offsets, weights


def _read_centers(centers: ArrayLike, gamma: float, n_features: int) -> Centers:
    points = checks.as_finite(centers, "centers", 2)
    if not len(points) or points.shape[1] != n_features:
        raise ValueError(f"centers must have rows of {n_features} values, got shape {points.shape}")
    return Centers(points, KernelFunction("rbf", checks.as_real(gamma, "gamma", at_least=0.0)))
