"""Discrete AdaBoost, as in the textbook."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .sampling import choose_subset, count_draws
from .ssvm import gram, solve_ssvm
from .trees import grow_tree, majority, predict_tree

# From a table to class indices.
type Hypothesis = Callable[[NDArray[Any]], NDArray[Any]]
# From class indices, and weights with mean 1, to a hypothesis.
type Learner = Callable[[NDArray[Any], NDArray[Any]], Hypothesis]


class Ensemble(NamedTuple):
    classes: NDArray[Any]
    hypotheses: list[Hypothesis]
    alphas: list[float]
    errors: list[float]
    normalizers: list[float]

    def votes(self, X: ArrayLike) -> NDArray[Any]:
        rows = np.asarray(X, dtype=float)
        votes = np.zeros((len(rows), len(self.classes)))
        for hypothesis, alpha in zip(self.hypotheses, self.alphas, strict=True):
            votes[np.arange(len(rows)), hypothesis(rows)] += alpha
        return votes

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.classes[majority(self.votes(X))]


def boost(
    X: ArrayLike,
    y: ArrayLike,
    learner: Learner,
    *,
    n_estimators: int = 50,
    learning_rate: float = 1.0,
    resample: bool | str = False,
    subsample: float = 1.0,
    max_error: float = 1.0,
    max_redraws: int = 100,
    seed: int = 0,
) -> Ensemble:
    """Boost any learner by SAMME.

    Parameters
    ----------
    X, y : array-like
        The table and its labels.
    learner : callable
        From class indices, and weights with mean 1, to a function from a table to class indices.
    n_estimators, learning_rate, resample, subsample, max_error, max_redraws, seed
        As for `AdaBoostClassifier`, whose `random_state` is the seed.

    Returns
    -------
    Ensemble
        With `votes(X)`, `predict(X)` and each round's `alphas`, `errors` and `normalizers`.
    """
    rows, (classes, labels) = np.asarray(X, dtype=float), np.unique(y, return_inverse=True)
    n, n_classes = len(rows), len(classes)
    weights, ensemble = np.full(n, 1 / n), Ensemble(classes, [], [], [], [])
    for index in range(n_estimators):
        rng = np.random.default_rng((seed, index))
        for _ in range(1 + max_redraws * bool(resample or subsample < 1)):
            if resample:
                counts = count_draws(weights, labels * (resample == "balanced"), subsample, rng)
            else:
                counts = weights * choose_subset(n, subsample, rng)
            counts *= n / counts.sum()
            hypothesis = learner(labels, counts)
            wrong = hypothesis(rows) != labels
            error = weights[wrong].sum()
            if error < min(max_error, 1 - 1 / n_classes) * (1 - 1e-12):
                break
        else:
            break
        # A perfect learner outvotes all before it, by as much as half a mistake would earn.
        odds = (1 - error) / error if error else 2 * n - 1
        alpha = np.log(odds * (n_classes - 1)) / 2
        alpha = learning_rate * alpha if error else alpha + sum(ensemble.alphas)
        if alpha > 700 or (error == 0 and wrong.any()):  # boosting has diverged
            break
        weights = weights * np.exp(np.where(wrong, alpha, -alpha))
        ensemble.hypotheses.append(hypothesis)
        ensemble.alphas.append(alpha)
        ensemble.errors.append(error)
        ensemble.normalizers.append(weights.sum())
        if error == 0:
            break
        weights /= weights.sum()
    return ensemble


def boost_trees(
    X: ArrayLike, y: ArrayLike, *, max_depth: int = 1, criterion: str = "gini", **options: Any
) -> Ensemble:
    """`boost` over stumps or trees, which sort the table once.

    Parameters
    ----------
    X, y : array-like
        The table and its labels.
    max_depth, criterion
        For `grow_tree`.
    **options
        For `boost`.

    Returns
    -------
    Ensemble
        With `votes(X)`, `predict(X)` and each round's `alphas`, `errors` and `normalizers`.
    """
    rows, n_classes = np.asarray(X, dtype=float), len(np.unique(y))
    order = np.argsort(rows.T, axis=1)

    def learner(labels: NDArray[Any], weights: NDArray[Any]) -> Hypothesis:
        root = grow_tree(
            rows,
            labels,
            weights,
            n_classes=n_classes,
            max_depth=max_depth,
            criterion=criterion,
            order=order,
        )
        return lambda points: majority(predict_tree(root, points))

    return boost(rows, y, learner, **options)


def boost_linear_svms(
    X: ArrayLike,
    y: ArrayLike,
    *,
    C: float = 1.0,
    beta: float = 100.0,
    solver: str = "newton",
    **options: Any,
) -> Ensemble:
    """`boost` over linear smooth SVMs for two classes, which share one Gram matrix.

    Parameters
    ----------
    X, y : array-like
        The table and its labels.
    C, beta, solver
        For `solve_ssvm`.
    **options
        For `boost`.

    Returns
    -------
    Ensemble
        With `votes(X)`, `predict(X)` and each round's `alphas`, `errors` and `normalizers`.
    """
    rows = np.asarray(X, dtype=float)
    K = gram(rows)

    def learner(labels: NDArray[Any], weights: NDArray[Any]) -> Hypothesis:
        signs = 2.0 * labels - 1
        theta = solve_ssvm(K, signs, C=C, beta=beta, sample_weight=weights, solver=solver).theta
        coef = (weights * signs * theta[:-1]) @ rows
        return lambda points: (points @ coef + theta[-1] > 0).astype(int)

    return boost(rows, y, learner, **options)
