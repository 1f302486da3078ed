"""Holding a grid to the model's own methods."""

import numpy as np
from sklearn.base import is_classifier

from fastboost import predict_grid

METHODS = {"decision": "decision_function", "proba": "predict_proba"}


def points(xs, ys, at, features):
    rows = np.tile(at, (len(ys), len(xs), 1))
    rows[..., features[0]], rows[..., features[1]] = np.meshgrid(xs, ys)
    return rows.reshape(-1, len(at))


def check_grid(model, xs, ys, at, features, tolerance=1e-11, value_tolerance=0):
    rows, options = points(xs, ys, at, features), {"features": features, "at": at}
    if not is_classifier(model):
        grid = predict_grid(model, xs, ys, response="value", **options)
        np.testing.assert_allclose(grid.ravel(), model.predict(rows), 0, value_tolerance)
        return
    grid = predict_grid(model, xs, ys, **options)
    assert (grid.shape, grid.dtype) == ((len(ys), len(xs)), np.uint8)
    np.testing.assert_array_equal(model.classes_[grid].ravel(), model.predict(rows))
    for response, method in METHODS.items():
        if hasattr(model, method):
            expected = getattr(model, method)(rows)
            np.testing.assert_allclose(
                predict_grid(model, xs, ys, response=response, **options),
                expected.reshape(*grid.shape, *expected.shape[1:]),
                rtol=tolerance,
                atol=tolerance,
                strict=True,
            )
