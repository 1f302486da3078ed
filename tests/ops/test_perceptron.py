import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastboost import ops, reference

from ..strategies import rngs, sizes


@given(rngs, sizes, st.sampled_from([1, 2, 7, 8, 9, 33, 70]), st.integers(1, 12))
def test_perceptron_matches_the_reference(rng, n, d, max_iter):
    X, weights = rng.standard_normal((n, d)), rng.random(n) * (np.arange(n) % 5 < 4)
    y = np.where(X[:, 0] + rng.standard_normal(n) / 3 > 0.3, 1, -1)
    ours, theirs = (m.train_perceptron(X, y, weights, max_iter=max_iter) for m in (ops, reference))
    np.testing.assert_allclose(np.hstack(ours), np.hstack(theirs), atol=1e-10)


@pytest.mark.parametrize("module", [ops, reference])
def test_li_hang_example_2_1(module):
    plane = module.train_perceptron([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert (plane.error, *plane.coef, plane.intercept) == (0, 1, 1, -3)
