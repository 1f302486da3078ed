"""An ONNX graph under construction. A value in it is known by its name."""

from itertools import count
from typing import Any

import numpy as np
lazy import onnx

import fastboost

ML = "ai.onnx.ml"
OPSETS = {"": 21, ML: 5}  # 5 is the first whose trees have sets, and add up in double precision
_IR_VERSION = 10


class Graph:
    def __init__(self) -> None:
        self._proto = onnx.GraphProto(name="fastboost")
        self._opsets = dict(OPSETS)
        self._functions: list[Any] = []
        self._names: set[str] = set()
        self._numbers = count()

    def input(self, name: str, dtype: Any, width: int) -> str:
        """Declare an input [row, width]. Inputs come first, so that they get their own names."""
        name = self._claim(name)
        self._proto.input.append(_describe(name, dtype, width))
        return name

    def output(self, name: str, value: str, dtype: Any, *shape: int) -> None:
        """Declare a value [row, *shape] to be an output."""
        name = self._claim(name)
        self._proto.node.append(onnx.helper.make_node("Identity", [value], [name]))
        self._proto.output.append(_describe(name, dtype, *shape))

    def start_with(self, model: Any) -> list[str]:
        """Take over another model's inputs and nodes, and return the values that it puts out."""
        self._proto.MergeFrom(model.graph)
        self._proto.name = "fastboost"
        self._proto.ClearField("output")
        self._opsets = {each.domain: each.version for each in model.opset_import} | OPSETS
        self._functions.extend(model.functions)
        self._names.update(each.name for each in (*model.graph.input, *model.graph.initializer))
        self._names.update(name for node in model.graph.node for name in node.output)
        return [each.name for each in model.graph.output]

    def op(self, kind: str, *operands: Any, **attributes: Any) -> str:
        """Add a node. An operand is a value's name, or else a constant."""
        return self.op_with_results(1, kind, *operands, **attributes)[0]

    def op_with_results(
        self, n_results: int, kind: str, *operands: Any, **attributes: Any
    ) -> list[str]:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        results = [self._fresh_name(kind) for _ in range(n_results)]
        for key, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[key] = onnx.numpy_helper.from_array(value)
        self._proto.node.append(onnx.helper.make_node(kind, inputs, results, **attributes))
        return results

    def as_double(self, value: str) -> str:
        return self.op("Cast", value, to=onnx.TensorProto.DOUBLE)

    def column(self, table: str, index: int) -> str:
        """[row] from [row, column]."""
        return self.op("Gather", table, index, axis=1)

    def zeros(self, table: str, width: int) -> str:
        """[row, width], with as many rows as `table`."""
        shape = self.op("Concat", self.op("Shape", table, end=1), [width], axis=0)
        return self.op("ConstantOfShape", shape, value=np.zeros(1))

    def model(self, metadata: dict[str, str]) -> Any:
        model = onnx.helper.make_model(
            self._proto,
            opset_imports=[onnx.helper.make_opsetid(*each) for each in self._opsets.items()],
            functions=self._functions,
            ir_version=_IR_VERSION,
            producer_name="fastboost",
            producer_version=fastboost.__version__,
        )
        onnx.helper.set_model_props(model, metadata)
        return model

    def _constant(self, value: Any) -> str:
        name = self._fresh_name("constant")
        self._proto.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
        return name

    def _fresh_name(self, kind: str) -> str:
        return self._claim(f"{kind}_{next(self._numbers)}")

    def _claim(self, name: str) -> str:
        while not name or name in self._names:  # to ONNX, an empty name is an absent value
            name += "_"
        self._names.add(name)
        return name


def _describe(name: str, dtype: Any, *shape: int) -> Any:
    element = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return onnx.helper.make_tensor_value_info(name, element, [None, *shape])
