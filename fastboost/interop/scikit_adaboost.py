"""A fitted scikit-learn AdaBoost over trees, as one of fastboost's."""

import copy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ..data import Schema
from ..estimators import AdaBoostClassifier, AdaBoostRegressor, DecisionTree, RegressionTree
from ..estimators.adapters import own_twin
from ..estimators.sklearn_trees import is_unfitted_tree
from ..model.median import MedianEnsemble
from ..model.trees import TreeMembers
from ..model.voting import VotingEnsemble
from ..ops._runtime import Array
from ..ops.trees.nodes import trees_of_nodes
from ..ops.trees.predict.forest import Forest
from .scikit_trees import list_trees, read_trees, thresholds_for_doubles
from .unwrap import NotConvertibleError, sklearn_name


def from_sklearn(model: Any) -> Any:
    """Turn scikit-learn's fitted AdaBoost into fastboost's, without fitting it again.

    Parameters
    ----------
    model : sklearn.ensemble.AdaBoostClassifier or sklearn.ensemble.AdaBoostRegressor
        Fitted, over scikit-learn's trees. It is not changed.

    Returns
    -------
    AdaBoostClassifier or AdaBoostRegressor
        With the same labels, probabilities and predictions.

    Examples
    --------
    >>> from sklearn.ensemble import AdaBoostClassifier
    >>> from fastboost import datasets, from_sklearn
    >>> X, y = datasets.make_ten_points()
    >>> from_sklearn(AdaBoostClassifier(n_estimators=3).fit(X, y)).predict([[1], [4]])
    array([ 1, -1])
    """
    if sklearn_name(model) not in ("AdaBoostClassifier", "AdaBoostRegressor"):
        raise NotConvertibleError(
            "from_sklearn takes scikit-learn's AdaBoostClassifier or AdaBoostRegressor, not "
            f"{type(model).__module__.partition('.')[0]}'s {type(model).__name__}"
        )
    check_is_fitted(model)
    try:
        trees = list_trees(model)
    except NotConvertibleError as error:
        raise NotConvertibleError(f"this AdaBoost cannot be converted: {error}") from None
    return (_classifier if hasattr(model, "classes_") else _regressor)(model, trees)


def _classifier(model: Any, trees: list[Any]) -> Any:
    forest, shares, node_weights = _read(trees)
    classes, n_classes = model.classes_.copy(), max(2, model.n_classes_)
    weights, errors = model.estimator_weights_[: len(trees)], model.estimator_errors_[: len(trees)]
    alphas = weights / 2
    # Halving is exact, so these sums are rounded just as scikit-learn's, and ties fall alike.
    node_alphas = alphas[trees_of_nodes(forest.roots), None]
    is_chosen = shares.argmax(axis=1)[:, None] == np.arange(n_classes)
    votes = np.where(is_chosen, node_alphas, -1 / (n_classes - 1) * node_alphas)
    votes = votes[:, 1:].copy() if n_classes == 2 else votes
    values = np.zeros(is_chosen.shape)
    values[:, : shares.shape[1]] = shares * node_weights[:, None]
    normalizers = (1 - errors) * np.exp(-alphas) + errors * np.exp(alphas)
    leads = alphas * (1 if n_classes == 2 else n_classes / (n_classes - 1))
    # These give scikit-learn's probabilities, whose logits it divides by the sum of the weights.
    temperatures = (2 if n_classes == 2 else 1 / (n_classes - 1)) / weights.cumsum()
    estimator, learner = _unfitted(AdaBoostClassifier(), model, DecisionTree(trees[0].max_depth))
    fitted = VotingEnsemble(
        classes=classes,
        all_classes=classes,
        members=TreeMembers(forest, values, votes, np.zeros(len(trees), np.int64)),
        records=np.column_stack((alphas, errors, normalizers, leads, temperatures)),
        base=np.zeros(votes.shape[1]),
        estimator=learner,
        variant="SAMME",
        tolerance=0.0,
        divisor=1.0 if n_classes == 2 else float(model.estimator_weights_.sum() / 2),
        **_shared_fields(model),
    )
    return estimator._hold(fitted)


def _regressor(model: Any, trees: list[Any]) -> Any:
    forest, means, _ = _read(trees)
    weights, errors = model.estimator_weights_[: len(trees)], model.estimator_errors_[: len(trees)]
    alphas = weights if weights.any() else np.ones(1)  # a poor first tree is kept, with weight 0
    unknown = np.ones(len(trees))  # the normalisers depend on the rows
    estimator, learner = _unfitted(
        AdaBoostRegressor(loss=model.loss), model, RegressionTree(trees[0].max_depth)
    )
    fitted = MedianEnsemble(
        classes=None,
        all_classes=None,
        members=TreeMembers(forest, means, means, np.zeros(len(trees), np.int64)),
        records=np.column_stack((alphas, errors, unknown, alphas, np.ones(len(trees)))),
        base=np.zeros(1),
        estimator=learner,
        variant=model.loss,
        **_shared_fields(model),
    )
    return estimator._hold(fitted)


def _read(trees: list[Any]) -> tuple[Forest, Array, Array]:
    """The forest for float64 values, and each node's value and training weight."""
    forest, values, orders = read_trees(trees)
    pairs = [(tree.tree_, order) for tree, order in zip(trees, orders, strict=True)]
    weights = np.concatenate([table.weighted_n_node_samples[order] for table, order in pairs])
    losses = weights * np.concatenate([table.impurity[order] for table, order in pairs])
    nodes = forest.nodes
    splits = np.flatnonzero(nodes["child"])
    left = nodes["child"][splits] + forest.roots[trees_of_nodes(forest.roots)[splits]]
    nodes["gain"][splits] = np.maximum(losses[splits] - losses[left] - losses[left + 1], 0.0)
    nodes["threshold"][splits] = thresholds_for_doubles(nodes["threshold"][splits])
    values[splits] = 0.0  # as in our own trees
    return forest, values, weights


def _shared_fields(model: Any) -> dict[str, Any]:
    n_rounds, names = len(model.estimators_), getattr(model, "feature_names_in_", None)
    if model.estimator_errors_[n_rounds - 1] == 0:
        reason = "perfect"
    else:
        reason = "n_estimators" if n_rounds == len(model.estimator_weights_) else "max_error"
    return {
        "schema": Schema("any", int(model.n_features_in_), None if names is None else names.copy()),
        "seed": 0,
        "stop_reason": reason,
        "validation_losses": np.zeros(0),
    }


def _unfitted(ours: Any, model: Any, stand_in: Any) -> tuple[Any, Any]:
    """Our estimator with the model's settings, and the tree of ours that its members appear as."""
    ours.n_estimators, ours.learning_rate = model.n_estimators, model.learning_rate
    ours.random_state = copy.deepcopy(model.random_state)
    if model.estimator is not None:  # a file cannot hold an extra tree
        learner = clone(model.estimator)
        ours.estimator = learner if is_unfitted_tree(learner) else stand_in
    return ours, own_twin(ours._weak_estimator()) or stand_in
