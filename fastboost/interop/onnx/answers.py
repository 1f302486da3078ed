"""From a fitted model's scores to the graph's outputs, as `Fitted.respond` gives them."""

from typing import Any

import numpy as np

from ...model.fitted import Fitted
from ...model.lone import LonePlanes, LoneTree
from ...model.voting import VotingEnsemble
from ...ops._runtime import Array
from ...ops.trees.nodes import TIE
from .graph import Graph


def add_outputs(graph: Graph, scores: str, fitted: Any) -> None:
    if fitted.classes is None:
        graph.output("prediction", graph.column(scores, 0), np.float64)
    elif isinstance(fitted, LoneTree):
        _add_label(graph, _first_majority(graph, scores), fitted)
        _add_probabilities(graph, scores, fitted)
    elif isinstance(fitted, LonePlanes):
        _add_label(graph, _highest(graph, scores, fitted, 0.0), fitted)
        if temperature := fitted.members.temperature:
            _add_softmax(graph, scores, temperature, fitted)
        else:
            _add_decisions(graph, scores, fitted)
    else:
        _add_votes_outputs(graph, scores, fitted)


def _add_votes_outputs(graph: Graph, scores: str, fitted: VotingEnsemble) -> None:
    n_classes, tie = len(fitted.classes), fitted.tolerance * fitted.max_lead
    if n_classes > 2 and tie:
        _add_label(graph, _first_majority(graph, scores), fitted)
    else:
        divided = graph.op("Div", scores, fitted.divisor)
        _add_label(graph, _highest(graph, divided, fitted, tie), fitted)
    if n_classes == 1:
        _add_probabilities(graph, graph.op("Add", graph.zeros(scores, 2), 1.0), fitted)
    else:
        _add_softmax(graph, scores, fitted.temperature, fitted)


def _add_softmax(graph: Graph, scores: str, temperature: float, fitted: Fitted) -> None:
    n_classes = len(fitted.classes)  # of two, the first has the logit 0
    slopes = 2 * temperature * (np.arange(2.0) if n_classes == 2 else np.ones(n_classes))
    _add_probabilities(graph, graph.op("Softmax", graph.op("Mul", scores, slopes)), fitted)


def _highest(graph: Graph, scores: str, fitted: Fitted, tie: float) -> str:
    """[row]: the class with the highest score. The second of two must lead by more than `tie`."""
    if len(fitted.classes) > 2:
        return graph.op("ArgMax", scores, axis=1, keepdims=0)
    return graph.op("Where", graph.op("Greater", graph.column(scores, 0), tie), 1, 0)


def _first_majority(graph: Graph, totals: str) -> str:
    """[row]: the first class that is the heaviest up to rounding, as `majorities` finds it."""
    slack = graph.op("Mul", graph.op("ReduceSum", totals, [1]), TIE)
    floor = graph.op("Sub", graph.op("ReduceMax", totals, [1]), slack)
    is_heavy = graph.as_double(graph.op("GreaterOrEqual", totals, floor))
    return graph.op("ArgMax", is_heavy, axis=1, keepdims=0)


def _add_label(graph: Graph, choices: str, fitted: Fitted) -> None:
    labels = _as_tensor(fitted.classes)
    graph.output("label", graph.op("Gather", labels, choices), labels.dtype)


def _as_tensor(classes: Array) -> Array:
    kind = classes.dtype.kind
    if kind in "OUT":
        return classes.astype(object)
    if kind not in "biuf":
        raise ValueError(f"ONNX has no type for labels of dtype {classes.dtype}")
    return classes.astype(classes.dtype.newbyteorder("="))


def _add_probabilities(graph: Graph, shares: str, fitted: Fitted) -> None:
    if len(fitted.classes) < max(2, len(fitted.all_classes)):
        shares = graph.op("MatMul", shares, _placement(fitted))
    graph.output("probabilities", shares, np.float64, len(fitted.all_classes))


def _add_decisions(graph: Graph, decisions: str, fitted: Fitted) -> None:
    n_classes, n_listed = len(fitted.classes), len(fitted.all_classes)
    if n_classes < n_listed:
        placement = _placement(fitted)
        is_weightless = 1.0 - placement.sum(axis=0)
        if n_classes == 2:
            placement = np.array([[-0.5, 0.5]]) @ placement
        largest = graph.op("ReduceMax", graph.op("Abs", decisions), [1])
        losing = graph.op("Mul", graph.op("Sub", -1.0, largest), is_weightless)
        decisions = graph.op("Add", graph.op("MatMul", decisions, placement), losing)
    if n_listed == 2:
        graph.output("decision", graph.column(decisions, 0), np.float64)
    else:
        graph.output("decision", decisions, np.float64, n_listed)


def _placement(fitted: Fitted) -> Array:
    """Puts each class's column among those of `all_classes`. A lone class has a spare second."""
    placement = np.zeros((max(2, len(fitted.classes)), len(fitted.all_classes)))
    places = np.searchsorted(fitted.all_classes, fitted.classes)
    placement[np.arange(len(places)), places] = 1.0
    return placement
