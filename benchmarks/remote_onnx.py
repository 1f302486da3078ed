"""ONNX Runtime in the rivals' process. The tests start many, so this imports little."""

from functools import partial
from typing import Any

import numpy as np

from .run import Run


def predict(model: bytes, feeds: dict[str, Any], expected: list[Any], *, threads: int) -> Run:
    """Its accuracy is the share of rows whose outputs are all as expected, to 1e-9."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)

    def agreement(outputs: list[Any]) -> float:
        agrees = np.ones(len(expected[0]), bool)
        for got, wanted in zip(outputs, expected, strict=True):
            is_same = np.abs(got - wanted) <= 1e-9 if got.dtype.kind == "f" else got == wanted
            agrees &= is_same.reshape(len(agrees), -1).all(axis=1)
        return float(agrees.mean())

    return Run(partial(session.run, None, feeds), agreement)
