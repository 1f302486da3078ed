import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ...strategies import rngs, sizes
from .problems import (
    each_twin,
)


@each_twin
@given(rngs, sizes | st.just(701))
def test_bfgs_update_is_the_textbook_product(module, rng, n):
    root, step = rng.standard_normal((n, n)), rng.standard_normal(n)
    H, change = root @ root.T / n + np.eye(n), step * rng.uniform(0.5, 2, n)
    projection = np.eye(n) - np.outer(step, change) / (step @ change)
    expected = projection @ H @ projection.T + np.outer(step, step) / (step @ change)
    module.bfgs_update(H, step, change)
    np.testing.assert_allclose(H, expected, atol=1e-12)


@each_twin
@pytest.mark.parametrize("change", [[-1.0, 0], [0, 1.0], [1e-14, 1.0], [0.0, 0]])
def test_bfgs_skips_a_step_without_curvature(module, change):
    H = np.eye(2)
    module.bfgs_update(H, [1.0, 0], change)
    assert (np.eye(2) == H).all()
