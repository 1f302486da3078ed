"""A pipeline's transformers, which skl2onnx converts."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.pipeline import Pipeline
lazy import onnx
lazy from sklearn import linear_model
lazy from sklearn.impute import SimpleImputer

from ...data.containers import as_frame
from ...data.spelling import is_missing
from ..unwrap import sklearn_name
from .graph import OPSETS, Graph

_REMOVED_FROM_SKLEARN = ("PassiveAggressiveClassifier", "PassiveAggressiveRegressor")


def transform(graph: Graph, steps: list[Any], X: Any) -> str:
    """Start a graph with these transformers, and return the table that they give."""
    skl2onnx = _import_skl2onnx()
    pipeline = Pipeline([(f"step{index}", step) for index, step in enumerate(steps)])
    inputs = _input_types(steps[0], X)
    try:
        converted = skl2onnx.convert_sklearn(
            pipeline,
            initial_types=inputs,
            target_opset=OPSETS[""],
            custom_conversion_functions={SimpleImputer: _convert_imputer},
        )
        onnx.checker.check_model(converted, full_check=True)  # some steps mix float with double
    except Exception as error:  # its converters fail in many ways
        names = ", ".join(type(step).__name__ for step in steps)
        needs_frame = X is None and hasattr(steps[0], "feature_names_in_")
        hint = "; if they pick columns by name, pass a data frame as X" if needs_frame else ""
        raise ValueError(
            f"skl2onnx cannot convert {names} in double precision{hint}: {error}"
        ) from error
    outputs = [graph.as_double(each) for each in graph.start_with(converted)]
    return graph.op("Concat", *outputs, axis=1)


def _input_types(first_step: Any, X: Any) -> list[tuple[str, Any]]:
    types = import_module("skl2onnx.common.data_types")
    one_table = [("X", types.DoubleTensorType([None, first_step.n_features_in_]))]
    if (frame := as_frame(X)) is None:
        return one_table
    dtypes = nw.from_native(frame).schema
    inputs = {}
    for name in getattr(first_step, "feature_names_in_", dtypes.names()):
        if name not in dtypes:
            raise ValueError(f"X has no column {name!r}")
        is_number = dtypes[name].is_numeric() or dtypes[name] == nw.Boolean
        inputs[str(name)] = types.DoubleTensorType if is_number else types.StringTensorType
    # For any other step, skl2onnx would join the columns in single precision.
    has_text = types.StringTensorType in inputs.values()
    if sklearn_name(first_step) != "ColumnTransformer" and not has_text:
        return one_table
    return [(name, kind([None, 1])) for name, kind in inputs.items()]


def _convert_imputer(scope: Any, operator: Any, container: Any) -> None:
    """skl2onnx's own converter writes a node that has only single precision."""
    imputer, table = operator.raw_operator, operator.inputs[0]
    if imputer.add_indicator or any(map(is_missing, imputer.statistics_)):
        raise RuntimeError("a SimpleImputer that adds or drops columns is not supported")
    is_text = table.type.to_onnx_type().tensor_type.elem_type == onnx.TensorProto.STRING

    def node(kind: str, *inputs: str, **attributes: Any) -> str:
        result = scope.get_unique_variable_name(kind)
        container.add_node(kind, list(inputs), result, name=result, **attributes)
        return result

    def constant(values: Any) -> str:
        array = np.array(list(map(str, values)), object) if is_text else np.array(values, float)
        return node("Constant", value=onnx.numpy_helper.from_array(array))

    is_nan = is_missing(imputer.missing_values)
    if is_nan and not is_text:
        is_gap = node("IsNaN", table.full_name)
    else:
        is_gap = node(
            "Equal", table.full_name, constant(["" if is_nan else imputer.missing_values])
        )
    filled = node("Where", is_gap, constant(imputer.statistics_), table.full_name)
    container.add_node("Identity", filled, operator.outputs[0].full_name)


def _import_skl2onnx() -> Any:
    """skl2onnx 1.20 imports two classes that scikit-learn 1.10 has removed.

    It only lists them among those that it can convert, so empty ones stand in while it loads.
    """
    if not find_spec("skl2onnx"):
        raise ImportError("to_onnx needs skl2onnx for a pipeline: install fastboost's onnx extra")
    absent = [name for name in _REMOVED_FROM_SKLEARN if not hasattr(linear_model, name)]
    for name in absent:
        setattr(linear_model, name, type(name, (), {}))
    try:
        return import_module("skl2onnx")
    finally:
        for name in absent:
            delattr(linear_model, name)
