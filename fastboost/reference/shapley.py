"""SHAP values by trying every subset of the features."""

from itertools import combinations
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .trees import Node, predict_tree


def shap_values(
    tree: Node, X: NDArray[Any], background: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Path-dependent SHAP values of one tree. Those of a sum of trees are the sum of theirs.

    Parameters
    ----------
    tree : Node
        Its leaves' values are what is explained.
    X, background : ndarray of shape (n_rows, n_features)
        Floats, with NaN for missing values. The time doubles with each feature.

    Returns
    -------
    values : ndarray of shape (n_rows, n_features) or (n_rows, n_features, n_values)
    base : float or ndarray of shape (n_values,)
        The mean value over the background.
    """
    n_features = X.shape[1]
    worths = {
        frozenset(known): _expect(tree, X, background, known)
        for size in range(n_features + 1)
        for known in combinations(range(n_features), size)
    }
    values = [
        sum(
            (worths[known | {feature}] - worth) / (n_features * comb(n_features - 1, len(known)))
            for known, worth in worths.items()
            if feature not in known
        )
        for feature in range(n_features)
    ]
    return np.stack(values, axis=1), worths[frozenset()][0]


def _expect(
    node: Node, X: NDArray[Any], background: NDArray[Any], known: tuple[int, ...]
) -> NDArray[Any]:
    """Rows follow the tests of known features. At other tests they part as the background does."""
    if node.split is None:
        return np.broadcast_to(node.value, (len(X), *np.shape(node.value)))
    goes_left = Node(None, node.split, Node(True), Node(False))
    is_left = predict_tree(goes_left, background)
    left = _expect(node.left, X, background[is_left], known)
    right = _expect(node.right, X, background[~is_left], known)
    if node.split.feature in known:
        return np.where(predict_tree(goes_left, X), left.T, right.T).T
    share = is_left.mean() if len(background) else 0.5
    return share * left + (1 - share) * right
