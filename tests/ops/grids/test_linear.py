import numpy as np
from hypothesis import given

from fastboost import ops

from ...strategies import rngs


@given(rngs)
def test_linear_grid_rounds_like_predict_on_the_boundary(rng):
    axis = np.arange(-20, 21) / 10
    planes = rng.integers(-3, 4, (30, 2)) / 10, rng.integers(-3, 4, 30) / 10, rng.random(30)
    points = np.column_stack([grid.ravel() for grid in np.meshgrid(axis, axis)])
    expected = ops.predict_linear(points, *planes)
    np.testing.assert_allclose(ops.grid_linear(axis, axis, *planes).ravel(), expected, atol=1e-12)
