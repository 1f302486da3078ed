"""The variants of boosting over trees, each as its paper states it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .sampling import choose_subset, roulette
from .trees import Node, grow_tree, predict_tree

type Function = Callable[[NDArray[Any]], NDArray[Any]]  # of a table


def boost_variant(
    X: ArrayLike,
    y: ArrayLike,
    algorithm: str,
    *,
    n_estimators: int = 50,
    learning_rate: float = 1.0,
    l2_regularization: float = 0.0,
    max_depth: int = 1,
    **tree_options: Any,
) -> Function:
    """Boost trees by "SAMME.R", "gentle" or "logit", for all of `n_estimators` rounds.

    Parameters
    ----------
    X, y : array-like
        The table and its labels.
    algorithm, n_estimators, learning_rate, l2_regularization
        As for `AdaBoostClassifier`.
    max_depth, **tree_options
        For `grow_tree`.

    Returns
    -------
    callable
        From a table to what `decision_function` gives.
    """
    rows, (classes, labels) = np.asarray(X, dtype=float), np.unique(y, return_inverse=True)
    is_member = labels[:, None] == np.arange(len(classes))

    def tree(targets: NDArray[Any], weights: NDArray[Any], n_classes: int | None) -> Function:
        options = {"n_classes": n_classes, "max_depth": max_depth, **tree_options}
        root = grow_tree(rows, targets, weights, **options)
        root = _shrink(root, rows, weights, l2_regularization / len(rows))
        return lambda points: predict_tree(root, points)

    start = np.log(is_member.mean(axis=0)) / 2 * (algorithm == "logit")
    votes, steps = np.tile(start, (len(rows), 1)), []
    for _ in range(n_estimators):
        steps.append(_STEPS[algorithm](tree, is_member, votes))
        votes += learning_rate * steps[-1](rows)

    def decide(points: NDArray[Any]) -> NDArray[Any]:
        total = _centred(start + learning_rate * np.sum([step(points) for step in steps], axis=0))
        return total[:, 1] - total[:, 0] if len(classes) == 2 else total

    return decide


def _shrink(node: Node, X: NDArray[Any], weights: NDArray[Any], extra: float) -> Node:
    """Add `extra` weight to each leaf: at the value 0, or evenly over the classes."""
    if np.ndim(node.value):
        return _revalue(node, X, weights > 0, lambda leaf, _: leaf.value + extra / len(leaf.value))

    def shrunk(leaf: Node, rows: NDArray[Any]) -> Any:
        return leaf.value * weights[rows].sum() / (weights[rows].sum() + extra)

    return _revalue(node, X, weights > 0, shrunk)


def _revalue(node: Node, X: NDArray[Any], rows: NDArray[Any], value: Any) -> Node:
    """The tree with `value(leaf, its rows)` in each leaf."""
    if node.split is None:
        return Node(value(node, rows))
    is_left = predict_tree(Node(0, node.split, Node(True), Node(False)), X)
    sides = (node.left, rows & is_left), (node.right, rows & ~is_left)
    return Node(node.value, node.split, *(_revalue(side, X, own, value) for side, own in sides))


def _centred(votes: NDArray[Any]) -> NDArray[Any]:
    return votes - votes.mean(axis=1, keepdims=True)


def _shares(weights: NDArray[Any]) -> NDArray[Any]:
    return weights / weights.sum()


def _real_step(tree: Any, is_member: NDArray[Any], votes: NDArray[Any]) -> Function:
    weights = np.exp(-2 * _centred(votes)[is_member])
    class_weights = tree(is_member.argmax(axis=1), _shares(weights), is_member.shape[1])
    return lambda points: np.log(class_weights(points) + 0.5 / len(votes)) / 2


def _gentle_step(tree: Any, is_member: NDArray[Any], votes: NDArray[Any]) -> Function:
    signs = 2.0 * is_member - 1
    if signs.shape[1] == 2:  # one booster serves both classes
        mean = tree(signs[:, 1], _shares(np.exp(-signs[:, 1] * votes[:, 1])), None)
        return lambda points: mean(points)[:, None] * [0, 1]
    means = [tree(y, _shares(np.exp(-y * f)), None) for y, f in zip(signs.T, votes.T, strict=True)]
    return lambda points: np.column_stack([mean(points) for mean in means])


def _logit_step(tree: Any, is_member: NDArray[Any], votes: NDArray[Any]) -> Function:
    p = np.exp(2 * _centred(votes))
    p /= p.sum(axis=1, keepdims=True)
    responses = np.clip((is_member - p) / (p * (1 - p)), -4, 4)
    weights = (is_member - p) / responses  # p (1 - p), but more where the response is clipped
    means = [tree(z, w / len(w), None) for z, w in zip(responses.T, weights.T, strict=True)]
    step = (1 - 1 / len(means)) / 2
    return lambda points: step * np.column_stack([mean(points) for mean in means])


_STEPS = {"SAMME.R": _real_step, "gentle": _gentle_step, "logit": _logit_step}


def boost_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    n_estimators: int = 50,
    learning_rate: float = 1.0,
    loss: str = "linear",
    seed: int = 0,
    max_depth: int = 3,
    **tree_options: Any,
) -> Function:
    """Boost regression trees by AdaBoost.R2, until the error of one reaches a half.

    Parameters
    ----------
    X, y : array-like
        The table and its targets.
    n_estimators, learning_rate, loss, seed
        As for `AdaBoostRegressor`, whose `random_state` is the seed.
    max_depth, **tree_options
        For `grow_tree`.

    Returns
    -------
    callable
        From a table to the weighted median of the trees' predictions.
    """
    rows, targets = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    weights, roots, alphas = np.full(len(rows), 1 / len(rows)), [], []
    for index in range(n_estimators):
        counts = np.bincount(roulette(weights, len(rows), rng=(seed, index)), minlength=len(rows))
        root = grow_tree(rows, targets, counts, n_classes=None, max_depth=max_depth, **tree_options)
        shares = np.abs(predict_tree(root, rows) - targets)
        shares /= shares.max()
        losses = {"linear": shares, "square": shares**2, "exponential": 1 - np.exp(-shares)}[loss]
        if (error := weights @ losses) >= 0.5:
            break
        roots.append(root)
        alphas.append(learning_rate * np.log((1 - error) / error))
        weights = weights * np.exp(-alphas[-1] * (1 - losses))
        weights /= weights.sum()

    def median(points: NDArray[Any]) -> NDArray[Any]:
        predictions = [predict_tree(root, points) for root in roots]
        return np.quantile(predictions, 0.5, axis=0, method="inverted_cdf", weights=alphas)

    return median


def boost_gradient(
    X: ArrayLike,
    y: ArrayLike,
    *,
    quantile: float | None = None,
    n_estimators: int = 50,
    learning_rate: float = 1.0,
    subsample: float = 1.0,
    l2_regularization: float = 0.0,
    seed: int = 0,
    max_depth: int = 3,
    **tree_options: Any,
) -> Function:
    """Boost regression trees by least squares, or for a quantile.

    Parameters
    ----------
    X, y : array-like
        The table and its targets.
    quantile : float or None
        None for least squares.
    n_estimators, learning_rate, subsample, l2_regularization, seed
        As for `AdaBoostRegressor`, whose `random_state` is the seed.
    max_depth, **tree_options
        For `grow_tree`.

    Returns
    -------
    callable
        From a table to its predictions.
    """
    rows, residuals = np.asarray(X, dtype=float), np.array(y, dtype=float)
    ones, roots = np.ones(len(rows)), []

    def residual_quantile(leaf: Node | None, own: NDArray[Any]) -> Any:
        return np.quantile(residuals[own], quantile or 0, method="inverted_cdf")

    start = residual_quantile(None, ones > 0) if quantile else residuals.mean()
    residuals -= start
    for index in range(n_estimators):
        weights = ones * choose_subset(len(rows), subsample, np.random.default_rng((seed, index)))
        targets = (quantile - (residuals < 0)) * (residuals != 0) if quantile else residuals
        root = grow_tree(
            rows, targets, weights, n_classes=None, max_depth=max_depth, **tree_options
        )
        if quantile:
            root = _revalue(root, rows, ones > 0, residual_quantile)
        roots.append(_shrink(root, rows, ones, l2_regularization))
        residuals -= learning_rate * predict_tree(roots[-1], rows)
    return lambda points: start + learning_rate * sum(predict_tree(root, points) for root in roots)
