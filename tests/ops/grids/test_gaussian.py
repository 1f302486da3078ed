import numpy as np
import pytest

from fastboost import ops, reference

from ..paths import always, force, never


@pytest.mark.parametrize("choice", [always, never])
@pytest.mark.parametrize("gamma", [0.0, 0.5, 30.0])
def test_interpolated_or_not_matches_the_reference(monkeypatch, rng, choice, gamma):
    force(monkeypatch, interpolation_pays=choice)
    axis, centers = np.linspace(-2, 2, 50), rng.standard_normal((20, 2))
    learners = rng.standard_normal((5, 20)), *rng.standard_normal((2, 5))
    ours, theirs = (
        m.grid_gaussian(axis, axis, centers, *learners, gamma=gamma) for m in (ops, reference)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-12)
