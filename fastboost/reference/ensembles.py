"""Batch and grid prediction, in blocks of points."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .ssvm import gram

_BLOCK = 1024


def predict_stumps(
    X: ArrayLike, features: ArrayLike, thresholds: ArrayLike, left: ArrayLike, right: ArrayLike
) -> NDArray[Any]:
    """Sum the votes of stumps.

    The twin of `fastboost.ops.predict_stumps`, which explains the parameters.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
    features : array-like of shape (n_stumps,)
    thresholds : array-like of shape (n_stumps,)
    left, right : array-like of shape (n_stumps,)

    Returns
    -------
    ndarray of shape (n_rows,)
        The sums of the votes.
    """
    columns, lead = np.asarray(features, dtype=int), np.subtract(left, right, dtype=float)
    all_right = float(np.asarray(right, dtype=float).sum())
    return _in_blocks(X, lambda rows: (rows[:, columns] <= thresholds) @ lead) + all_right


def predict_linear(
    X: ArrayLike, coef: ArrayLike, intercept: ArrayLike, alphas: ArrayLike
) -> NDArray[Any]:
    """Sum the votes of linear learners, whose decision values are x.coef + intercept.

    The twin of `fastboost.ops.predict_linear`, which explains the parameters.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
    coef : array-like of shape (n_learners, n_features)
    intercept : array-like of shape (n_learners,)
    alphas : array-like of shape (n_learners,)

    Returns
    -------
    ndarray of shape (n_rows,)
        The sums of the votes.
    """
    return _in_blocks(X, lambda rows: _vote(rows, coef, intercept, alphas))


def predict_gaussian(
    X: ArrayLike,
    centers: ArrayLike,
    coef: ArrayLike,
    intercept: ArrayLike,
    alphas: ArrayLike,
    *,
    gamma: float = 1.0,
) -> NDArray[Any]:
    """Sum the votes of learners that are linear in a Gaussian kernel function.

    The twin of `fastboost.ops.predict_gaussian`, which explains the parameters.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
    centers : array-like of shape (n_centers, n_features)
    coef : array-like of shape (n_learners, n_centers)
    intercept : array-like of shape (n_learners,)
    alphas : array-like of shape (n_learners,)
    gamma : float, default=1.0

    Returns
    -------
    ndarray of shape (n_rows,)
        The sums of the votes.
    """
    return _in_blocks(
        X,
        lambda rows: _vote(gram(rows, centers, kernel="rbf", gamma=gamma), coef, intercept, alphas),
    )


def grid_stumps(
    xs: ArrayLike,
    ys: ArrayLike,
    features: ArrayLike,
    thresholds: ArrayLike,
    left: ArrayLike,
    right: ArrayLike,
) -> NDArray[Any]:
    """Evaluate `predict_stumps` on a grid of two features.

    The twin of `fastboost.ops.grid_stumps`, which explains the parameters.

    Parameters
    ----------
    xs : array-like of shape (width,)
    ys : array-like of shape (height,)
    features : array-like of shape (n_stumps,)
    thresholds : array-like of shape (n_stumps,)
    left, right : array-like of shape (n_stumps,)

    Returns
    -------
    ndarray of shape (height, width)
        The sums of the votes.
    """
    return _on_grid(
        xs, ys, lambda points: predict_stumps(points, features, thresholds, left, right)
    )


def grid_linear(
    xs: ArrayLike, ys: ArrayLike, coef: ArrayLike, intercept: ArrayLike, alphas: ArrayLike
) -> NDArray[Any]:
    """Evaluate `predict_linear` on a grid of two features.

    The twin of `fastboost.ops.grid_linear`, which explains the parameters.

    Parameters
    ----------
    xs : array-like of shape (width,)
    ys : array-like of shape (height,)
    coef : array-like of shape (n_learners, 2)
    intercept : array-like of shape (n_learners,)
    alphas : array-like of shape (n_learners,)

    Returns
    -------
    ndarray of shape (height, width)
        The sums of the votes.
    """
    return _on_grid(xs, ys, lambda points: predict_linear(points, coef, intercept, alphas))


def grid_gaussian(
    xs: ArrayLike,
    ys: ArrayLike,
    centers: ArrayLike,
    coef: ArrayLike,
    intercept: ArrayLike,
    alphas: ArrayLike,
    *,
    gamma: float = 1.0,
) -> NDArray[Any]:
    """Evaluate `predict_gaussian` on a grid of two features.

    The twin of `fastboost.ops.grid_gaussian`, which explains the parameters.

    Parameters
    ----------
    xs : array-like of shape (width,)
    ys : array-like of shape (height,)
    centers : array-like of shape (n_centers, 2)
    coef : array-like of shape (n_learners, n_centers)
    intercept : array-like of shape (n_learners,)
    alphas : array-like of shape (n_learners,)
    gamma : float, default=1.0

    Returns
    -------
    ndarray of shape (height, width)
        The sums of the votes.
    """
    return _on_grid(
        xs,
        ys,
        lambda points: predict_gaussian(points, centers, coef, intercept, alphas, gamma=gamma),
    )


def _vote(
    rows: NDArray[Any], coef: ArrayLike, intercept: ArrayLike, alphas: ArrayLike
) -> NDArray[Any]:
    weights = np.asarray(alphas, dtype=float)
    return 2 * ((rows @ np.transpose(coef) > np.negative(intercept)) @ weights) - weights.sum()


def _in_blocks(X: ArrayLike, score: Callable[[NDArray[Any]], NDArray[Any]]) -> NDArray[Any]:
    rows = np.asarray(X, dtype=float)
    scores = np.empty(len(rows))
    for start in range(0, len(rows), _BLOCK):
        scores[start : start + _BLOCK] = score(rows[start : start + _BLOCK])
    return scores


def _on_grid(
    xs: ArrayLike, ys: ArrayLike, predict: Callable[[NDArray[Any]], NDArray[Any]]
) -> NDArray[Any]:
    x, y = np.meshgrid(np.asarray(xs, dtype=float), np.asarray(ys, dtype=float))
    return predict(np.column_stack((x.ravel(), y.ravel()))).reshape(x.shape)
