"""From a graph's inputs to the table [row, feature] of numbers and category codes."""

import math

import numpy as np

from ...data import Schema
from ...data.spelling import Value
from .graph import ML, Graph

FIRST_CODE = 1  # to ONNX's reference evaluator, a code of 0 ends a tree's set of categories


def read_inputs(graph: Graph, schema: Schema) -> str:
    """One input "X" if all columns are numeric, and otherwise one for each column."""
    if not schema.categories:
        return graph.input("X", np.float64, schema.n_features)
    names = schema.feature_names
    columns = [
        graph.input(
            f"x{index}" if names is None else str(names[index]),
            object if _is_text(schema.categories.get(index)) else np.float64,
            1,
        )
        for index in range(schema.n_features)
    ]
    for index, known in schema.categories.items():
        columns[index] = _encode(graph, columns[index], known)
    return graph.op("Concat", *columns, axis=1)


def _is_text(known: list[Value] | None) -> bool:
    """Whether a column is fed as text. Doubles cannot tell long integers apart, so those are."""
    if known is None:
        return False
    return not known or any(isinstance(value, str) or float(value) != value for value in known)


def _encode(graph: Graph, column: str, known: list[Value]) -> str:
    """Each cell's code, or NaN if it is not a known category."""
    if not known:  # a column of identifiers, which no tree reads
        return graph.zeros(column, 1)
    as_key = str if _is_text(known) else float
    codes = {as_key(value): float(code) for code, value in enumerate(known, FIRST_CODE)}
    return graph.op(
        "LabelEncoder",
        column,
        domain=ML,
        keys_tensor=np.array(list(codes), object if as_key is str else np.float64),
        values_tensor=np.array(list(codes.values())),
        default_tensor=np.array([math.nan]),
    )
