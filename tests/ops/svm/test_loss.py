import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastboost import ops, reference

from ...strategies import rngs, sizes
from .problems import (
    KNOWN,
    each_case,
    each_twin,
    kernel_of,
    random_problem,
    settings_of,
)


@each_twin
@each_case
def test_known_objective(module, case):
    K = module.gram(KNOWN["X"], **kernel_of(case))
    value, gradient = module.ssvm_objective(KNOWN["theta"], K, KNOWN["y"], **settings_of(case))
    assert value == pytest.approx(case["value"], rel=1e-12)
    np.testing.assert_allclose(gradient, case["gradient"], rtol=1e-11, atol=1e-13)


@given(rngs, sizes | st.sampled_from([520, 1031]), st.sampled_from([0.5, 100, 1e4]))
def test_objective_matches_the_reference(rng, n, beta):
    K, y, weights = random_problem(rng, n)
    K *= rng.uniform(0.9, 1.1, K.shape)  # nothing may rely on symmetry
    arguments, options = (
        (rng.standard_normal(n + 1), K, y),
        {"C": 3.0, "beta": beta, "sample_weight": weights},
    )
    (value, gradient), expected = (
        ops.ssvm_objective(*arguments, **options),
        reference.ssvm_objective(*arguments, **options),
    )
    assert value == pytest.approx(expected[0], rel=1e-12)
    np.testing.assert_allclose(gradient, expected[1], atol=1e-12 * np.abs(expected[1]).max())
