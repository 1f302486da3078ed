"""A fitted model or pipeline as an ONNX model."""

import json
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ...estimators.base import Estimator
from ...model.ensemble import ALPHA
from ...model.lone import LonePlanes, LoneTree
from ...model.median import MedianEnsemble
from ...model.trees import TreeMembers
from ...ops.median import half_weight
from ..unwrap import own_fit, split_pipeline
from . import pipelines
from .answers import add_outputs
from .graph import Graph
from .inputs import read_inputs
from .planes import decision_values, plane_votes
from .trees import tree_votes


def to_onnx(model: Any, X: Any = None) -> Any:
    """Export a model to ONNX, in double precision.

    Parameters
    ----------
    model : estimator
        A fitted fastboost model over fastboost's own learners, or a pipeline that ends in one.
        skl2onnx converts a pipeline's other steps.
    X : data frame, optional
        For a pipeline that takes text or begins with a `ColumnTransformer`: its columns become
        the inputs. Only their names and dtypes are read.

    Returns
    -------
    onnx.ModelProto
        Its input is "X", of shape (n_samples, n_features). If there are categories, each column is
        an input of shape (n_samples, 1) under its own name. A classifier puts out "label", and
        then "probabilities" or, if it has none, "decision". A regressor puts out "prediction".

    Examples
    --------
    >>> from onnx.reference import ReferenceEvaluator
    >>> from fastboost import AdaBoostClassifier, datasets, to_onnx
    >>> X, y = datasets.make_ten_points()
    >>> exported = to_onnx(AdaBoostClassifier(n_estimators=3).fit(X, y))
    >>> ReferenceEvaluator(exported).run(["label"], {"X": X[2:4]})
    [array([ 1, -1])]
    """
    if not find_spec("onnx"):
        raise ImportError("to_onnx needs the onnx package: install fastboost's onnx extra")
    steps, last = split_pipeline(model)
    fitted, graph = _exportable_fit(last), Graph()
    if steps and fitted.schema.categories:
        label = fitted.schema.labels[next(iter(fitted.schema.categories))]
        raise ValueError(
            f"column {label!r} reaches {type(last).__name__} as categories, and skl2onnx passes on "
            "only numbers: encode it in the pipeline, or export a model without transformers"
        )
    table = pipelines.transform(graph, steps, X) if steps else read_inputs(graph, fitted.schema)
    add_outputs(graph, _scores(graph, table, fitted), fitted)
    lists = {"classes": fitted.all_classes, "features": getattr(model, "feature_names_in_", None)}
    return graph.model(
        {key: json.dumps(each.tolist()) for key, each in lists.items() if each is not None}
    )


def _exportable_fit(model: Any) -> Any:
    name = type(model).__name__
    if not isinstance(model, Estimator):
        raise ValueError(f"to_onnx exports fastboost's models, and {name} is not one")
    check_is_fitted(model)
    if (fitted := own_fit(model)) is None:
        raise ValueError(
            f"to_onnx exports fastboost's own learners, and this {name} boosts {model.estimator_!r}"
        )
    return fitted


def _scores(graph: Graph, table: str, fitted: Any) -> str:
    """[row, column]: the fitted model's `scores`."""
    members = fitted.members
    if isinstance(fitted, LonePlanes):
        return decision_values(graph, table, members)
    if isinstance(fitted, LoneTree):
        leaves = fitted.leaf_scores
        return tree_votes(graph, table, members.forest, leaves, np.zeros(1, int), leaves.shape[1])
    width = len(fitted.base)
    if not fitted.n_rounds:
        votes = graph.zeros(table, width)
    elif isinstance(fitted, MedianEnsemble):
        return _weighted_median(graph, table, fitted)
    elif isinstance(members, TreeMembers):
        votes = tree_votes(graph, table, members.forest, members.votes, members.columns, width)
    else:
        votes = plane_votes(graph, table, members)
    return graph.op("Add", votes, fitted.base)


def _weighted_median(graph: Graph, table: str, fitted: MedianEnsemble) -> str:
    trees, alphas = fitted.members, fitted.record(ALPHA)
    outputs = tree_votes(graph, table, trees.forest, trees.votes, np.arange(len(trees)), len(trees))
    ascending, order = graph.op_with_results(2, "TopK", outputs, [len(trees)], largest=0)
    weight_so_far = graph.op("CumSum", graph.op("Gather", alphas, order), 1)
    has_half = graph.as_double(graph.op("GreaterOrEqual", weight_so_far, half_weight(alphas)))
    return graph.op("GatherElements", ascending, graph.op("ArgMax", has_half, axis=1), axis=1)
