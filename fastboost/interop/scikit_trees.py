"""Reading scikit-learn's fitted trees, through their public attributes."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..ops._runtime import Array
from ..ops.trees.levels import number_by_level
from ..ops.trees.nodes import NODE
from ..ops.trees.predict.forest import Forest
from .unwrap import NotConvertibleError, sklearn_name

TREES = (
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
)


class ReadTrees(NamedTuple):
    forest: Forest  # its thresholds are for values that have been rounded to float32
    values: Array  # [node, class]: each class's share; or [node, 1]: a regressor's prediction
    orders: list[Array]  # [tree][node]: scikit-learn's number for that node


def list_trees(model: Any) -> list[Any]:
    """A tree itself, or an ensemble's trees in the order in which their values are added."""
    members = getattr(model, "estimators_", [model])
    trees = members.ravel().tolist() if isinstance(members, np.ndarray) else list(members)
    for tree in trees:
        name = type(tree).__name__
        if sklearn_name(tree) not in TREES:
            raise NotConvertibleError(f"its learner {name} is not one of scikit-learn's trees")
        if tree.is_categorical_ is not None:
            raise NotConvertibleError(f"{name} keeps its splits on categorical_features private")
        if tree.n_outputs_ > 1:
            raise NotConvertibleError(f"{name} has {tree.n_outputs_} outputs")
    return trees


def read_trees(trees: list[Any]) -> ReadTrees:
    tables = [tree.tree_ for tree in trees]
    roots = np.cumsum([0, *(table.node_count for table in tables)])
    nodes, values = np.empty(roots[-1], NODE), np.empty((roots[-1], tables[0].value.shape[2]))
    orders = []
    for table, start, stop in zip(tables, roots[:-1].tolist(), roots[1:].tolist(), strict=True):
        splits = table.feature, table.threshold, table.missing_go_to_left
        order = number_by_level(
            table.children_left, table.children_right, *splits, nodes[start:stop]
        )
        table.value[:, 0].take(order, axis=0, out=values[start:stop], mode="clip")
        orders.append(order)
    return ReadTrees(Forest(nodes, roots, np.zeros((0, 0), np.uint8)), values, orders)


def thresholds_for_doubles(thresholds: Array) -> Array:
    """For each, the greatest float64 whose rounding to float32 is at most that threshold."""
    below = thresholds.astype(np.float32)
    with np.errstate(over="ignore"):
        below = np.where(below > thresholds, np.nextafter(below, -np.inf), below)
        halfway = (below.astype(np.float64) + np.nextafter(below, np.inf)) / 2
    rounds_down = halfway.astype(np.float32) <= thresholds  # it goes to the even neighbour
    return np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf))


def starting_scores(model: Any) -> Array:
    """[column]: the scores of gradient boosting before its first tree."""
    if model.init == "zero":
        return np.zeros(model.n_trees_per_iteration_)
    if model.init is not None:
        raise NotConvertibleError(f"it starts from {model.init!r}")
    if not hasattr(model, "classes_"):
        return np.array(model.init_.constant_, np.float64).ravel()
    least = np.finfo(np.float64).eps
    priors = np.clip(model.init_.class_prior_, least, 1 - least)
    if len(priors) > 2:
        return np.log(priors / np.exp(np.log(priors).mean()))
    return special.logit(priors[1:]) / (2 if model.loss == "exponential" else 1)
