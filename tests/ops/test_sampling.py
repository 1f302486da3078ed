import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fastboost import ops, reference

from ..strategies import awkward_weights, rngs, sizes

counts = sizes | st.sampled_from([4095, 4096, 4097, 150_001])


@given(rngs, counts, counts | st.just(0))
def test_roulette_matches_the_reference(rng, n, size):
    weights = awkward_weights(rng, n)
    rows = ops.roulette(weights, size, rng=1)
    np.testing.assert_array_equal(rows, reference.roulette(weights, size, rng=1))
    assert len(rows) == size
    assert (np.diff(rows) >= 0).all()
    assert (weights[rows] > 0).all()


def test_draws_are_independent_and_in_proportion(rng):
    weights = np.array([1, 0, 2, 7, 0.0])
    tallies = np.array(
        [np.bincount(ops.roulette(weights, 20, rng=rng), minlength=5) for _ in range(4000)]
    )
    assert stats.chisquare(tallies.sum(0)[[0, 2, 3]], [8000, 16000, 56000]).pvalue > 1e-3
    assert tallies[:, 3].var() == pytest.approx(20 * 0.7 * 0.3, rel=0.1)


@pytest.mark.parametrize("scale", [5e-324, 1e-310, 1e300])
def test_extreme_weights_stay_in_range(scale):
    assert set(ops.roulette([0, scale, scale, 0], 500, rng=0)) == {1, 2}
