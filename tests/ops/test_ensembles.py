import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastboost import ops, reference

from ..strategies import rngs, sizes
from .paths import force

each_kind = pytest.mark.parametrize("kind", ["stumps", "linear", "gaussian"])


def _ensemble(rng, kind, n_learners, d):
    if kind == "stumps":
        thresholds = rng.integers(-2, 3, n_learners) / 2  # points land on these
        return rng.integers(d, size=n_learners), thresholds, *rng.standard_normal((2, n_learners))
    centers = [rng.standard_normal((90, d))] if kind == "gaussian" else []
    return (
        *centers,
        rng.standard_normal((n_learners, 90 if centers else d)),
        *rng.standard_normal((2, n_learners)),
    )


@each_kind
@given(
    rngs,
    sizes | st.just(5001),
    st.sampled_from([1, 2, 3, 4, 5, 9]),
    st.sampled_from([0, 1, 3, 4, 5, 70]),
)
def test_prediction_matches_the_reference(kind, rng, n, d, n_learners):
    arguments = rng.standard_normal((n, d)).round(1), *_ensemble(rng, kind, n_learners, d)
    ours, theirs = (getattr(m, f"predict_{kind}")(*arguments) for m in (ops, reference))
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


@each_kind
@given(rngs, sizes, sizes, st.sampled_from([1, 5, 40]), st.booleans())
def test_grid_matches_the_reference(kind, rng, width, height, n_learners, is_even):
    axes = [
        np.linspace(-2, 2, n) if is_even else rng.standard_normal(n).round(1)
        for n in (width, height)
    ]
    arguments = *axes, *_ensemble(rng, kind, n_learners, 2)
    ours, theirs = (getattr(m, f"grid_{kind}")(*arguments) for m in (ops, reference))
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


@each_kind
@pytest.mark.parametrize("cost", [1, 1e18])
def test_threads_or_none_match_the_reference(monkeypatch, rng, kind, cost):
    force(monkeypatch, SHARED_FROM_COST=cost, SERIAL_BLAS_FROM_COST=cost, LONGEST_TASK_COST=500)
    arguments = rng.standard_normal((1500, 3)), *_ensemble(rng, kind, 5, 3)
    ours, theirs = (getattr(m, f"predict_{kind}")(*arguments) for m in (ops, reference))
    np.testing.assert_allclose(ours, theirs, atol=1e-12)
