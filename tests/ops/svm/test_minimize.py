import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen, rosen_der

from fastboost import ops

from ...strategies import rngs
from .problems import each_twin, random_problem


def _bowl(x):
    return x @ x, 2 * x


def _rosenbrock(x):
    return rosen(x), rosen_der(x)


@each_twin
@given(rngs, st.integers(1, 20), st.sampled_from([0.0, -3.0, 100.0]))
def test_a_quadratic_ends_at_the_solution_of_its_equations(module, rng, n, offset):
    root, centre = rng.standard_normal((n, n)), rng.standard_normal(n)
    A = root @ root.T + np.eye(n)

    def objective(x):
        return (x - centre) @ A @ (x - centre) / 2 + offset, A @ (x - centre)

    solution = module.minimize_bfgs(objective, rng.standard_normal(n))
    assert solution.converged
    assert solution.value == objective(solution.theta)[0]
    np.testing.assert_allclose(solution.theta, centre, atol=1e-4)


@each_twin
def test_rosenbrocks_valley(module):
    solution = module.minimize_bfgs(_rosenbrock, [-1.2, 1])
    assert solution.converged
    np.testing.assert_allclose(solution.theta, 1, atol=1e-8)


@pytest.mark.parametrize("value_unit", [1e-30, 1, 1e30])
@pytest.mark.parametrize("x_unit", [1e-8, 1, 1e8])
def test_units_do_not_matter(value_unit, x_unit):
    def objective(x):
        return value_unit * rosen(x / x_unit), value_unit / x_unit * rosen_der(x / x_unit)

    solution = ops.minimize_bfgs(objective, np.array([-1.2, 1]) * x_unit)
    assert solution.converged
    np.testing.assert_allclose(solution.theta / x_unit, 1, atol=1e-8)


def test_it_finds_the_smooth_svms_minimum(rng):
    K, y, _ = random_problem(rng, 40)
    solution = ops.minimize_bfgs(lambda theta: ops.ssvm_objective(theta, K, y), np.zeros(41))
    assert solution.value == pytest.approx(ops.solve_ssvm(K, y).value, rel=1e-10)


def test_infinity_marks_the_edge_of_the_domain():
    def barrier(x):
        return (100 * x[0] - np.log(x[0]), 100 - 1 / x) if x[0] > 0 else (np.inf, None)

    assert ops.minimize_bfgs(barrier, [0.5]).theta == pytest.approx([0.01], rel=1e-5)


def test_an_objective_may_reuse_its_arrays():
    buffer, start = np.empty(2), np.array([-1.2, 1])

    def objective(x):
        value, buffer[:] = _rosenbrock(x)
        x[:] = np.nan
        return value, buffer

    np.testing.assert_allclose(ops.minimize_bfgs(objective, start).theta, 1, atol=1e-8)
    assert start.tolist() == [-1.2, 1]


@pytest.mark.parametrize(
    ("objective", "max_iter"),
    [
        (_rosenbrock, 2),
        (lambda x: (x @ x, -2 * x), 100),  # a wrong gradient
        (lambda x: (x.sum(), np.ones(2)), 100),  # no minimum
    ],
)
def test_it_says_when_it_has_no_minimum(objective, max_iter):
    assert not ops.minimize_bfgs(objective, [-1.2, 1], max_iter=max_iter).converged


@pytest.mark.parametrize(
    ("objective", "x0", "message"),
    [
        (None, [1], "must be a function"),
        (_bowl, [], "x0 must not be empty"),
        (_bowl, [[1]], "x0 must be 1-dimensional"),
        (_bowl, [np.nan], "x0 contains NaN"),
        (lambda x: x @ x, [1], "a number and a gradient"),
        (lambda x: (x, x), [1, 2], "a number and a gradient"),
        (lambda x: (x @ x, x[:1]), [1, 2], "gradient must have length 2"),
        (lambda x: (x @ x, x * np.nan), [1], "gradient contains NaN"),
        (lambda x: (np.inf, x), [1], "infinity at x0"),
        (lambda x: (x @ x if x[0] > 0.5 else np.nan, 2 * x), [1], r"NaN at x = \[0.0\]"),
    ],
)
def test_bad_input_is_named(objective, x0, message):
    with pytest.raises(ValueError, match=message):
        ops.minimize_bfgs(objective, x0)
