import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastboost import SmoothSVC, ops, reference
from fastboost.ops._runtime import read_only
from fastboost.ops.svm.loss import Point, Problem
from fastboost.ops.svm.rows import ExactSteps

from ..strategies import rngs, sizes

# Computed by an independent program.
KNOWN = json.loads((Path(__file__).parents[1] / "data" / "ssvm_values.json").read_text())
each_case = pytest.mark.parametrize("case", KNOWN["cases"], ids=lambda case: case["kernel"])
each_solver = pytest.mark.parametrize("solver", ["newton", "bfgs"])
each_twin = pytest.mark.parametrize("module", [ops, reference])


def _kernel(case):
    return {name: case[name] for name in ("kernel", "gamma", "degree", "coef0") if name in case}


def _settings(case):
    return {"C": KNOWN["C"], "beta": KNOWN["beta"], "sample_weight": case["sample_weight"]}


def _problem(rng, n):
    X, y = rng.standard_normal((n, 3)), np.resize([1.0, -1.0], n)
    return (
        reference.gram(X + y[:, None] / 2, kernel="rbf", gamma=0.3),
        y,
        rng.integers(1, 4, n) * (np.arange(n) % 7 < 6),
    )


@each_twin
@each_case
def test_known_objective(module, case):
    K = module.gram(KNOWN["X"], **_kernel(case))
    value, gradient = module.ssvm_objective(KNOWN["theta"], K, KNOWN["y"], **_settings(case))
    assert value == pytest.approx(case["value"], rel=1e-12)
    np.testing.assert_allclose(gradient, case["gradient"], rtol=1e-11, atol=1e-13)


@each_twin
@each_solver
@each_case
def test_known_minimum(module, solver, case):
    K = module.gram(KNOWN["X"], **_kernel(case))
    solution = module.solve_ssvm(K, KNOWN["y"], solver=solver, **_settings(case))
    assert solution.converged
    assert solution.value == pytest.approx(case["minimum"], abs=2e-9)


@each_solver
@each_case
def test_known_decision_at_the_minimum(solver, case):
    model = SmoothSVC(C=KNOWN["C"], beta=KNOWN["beta"], solver=solver, **_kernel(case))
    model.fit(KNOWN["X"], KNOWN["y"], case["sample_weight"])
    np.testing.assert_allclose(
        model.decision_function(KNOWN["X"]), case["decision_at_minimum"], atol=2e-6
    )


@given(rngs, sizes | st.sampled_from([520, 1031]), st.sampled_from([0.5, 100, 1e4]))
def test_objective_matches_the_reference(rng, n, beta):
    K, y, weights = _problem(rng, n)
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


@each_solver
@pytest.mark.parametrize("n", [2, 5, 33, 130])
def test_solvers_match_the_reference(rng, solver, n):
    K, y, weights = _problem(rng, n)
    ours, theirs = (
        m.solve_ssvm(K, y, sample_weight=weights, solver=solver) for m in (ops, reference)
    )
    assert ours.converged
    assert ours.value == pytest.approx(theirs.value, rel=1e-10)
    np.testing.assert_allclose(ours.theta, theirs.theta, atol=1e-4)
    assert ours.n_iter <= theirs.n_iter + 8


@pytest.mark.parametrize(
    ("kernel", "gamma", "C"),
    [
        ("rbf", 0.1, 1.0),  # conjugate gradients all the way
        ("rbf", 0.0, 1.0),  # of rank 1
        ("rbf", 50.0, 1.0),  # without leading directions
        ("rbf", 0.3, 1e4),  # left to a factorisation
        ("poly", 30.0, 10.0),  # too stiff to sketch
        ("linear", 1.0, 1.0),
    ],
)
@pytest.mark.parametrize("spread", [0, 4])
def test_newton_with_many_unknowns_matches_the_reference(rng, kernel, gamma, C, spread):
    X = rng.standard_normal((301, 5))
    K, y = ops.gram(X, kernel=kernel, gamma=gamma), np.sign(X[:, 0] * X[:, 1] + X[:, 2] / 4 + 0.1)
    weights = np.exp(spread * rng.standard_normal(len(y))) * (rng.random(len(y)) > 0.1)
    settings = {"C": C, "sample_weight": weights / weights.mean()}
    ours, theirs = (module.solve_ssvm(K, y, **settings) for module in (ops, reference))
    value = reference.ssvm_objective(ours.theta, K, y, **settings)[0]
    assert ours.converged
    assert value == pytest.approx(ours.value, rel=1e-7)
    assert value <= theirs.value * (1 + 1e-9)
    # Over hundreds of steps rounding moves the count, and on stiff input the reference may give up.
    assert ours.n_iter <= 1.5 * theirs.n_iter + 8 or not theirs.converged


@pytest.mark.parametrize(("n_rows", "n_unknowns"), [(70, 70), (400, 64), (700, 500)])
def test_exact_steps_solve_the_newton_equations_as_rows_come_and_go(rng, n_rows, n_unknowns):
    design, signs = read_only(rng.standard_normal((n_rows, n_unknowns))), np.ones(n_rows)
    scale, penalty, costs = (rng.uniform(0.5, 2, n) for n in (n_unknowns, n_unknowns, n_rows))
    steps = ExactSteps(Problem(design, scale, penalty, signs, costs, 100.0))
    rows = np.column_stack((design * scale, signs))
    for n_inside in (30, 1, 40, 40, 40, n_rows, n_unknowns // 2, n_unknowns // 2 + 9):
        is_inside, gradient = (
            rng.permutation(n_rows) < n_inside,
            rng.standard_normal(len(scale) + 1),
        )
        step = steps.step(Point(gradient, 1.0, gradient, np.where(is_inside, 2.0, -2.0)))
        hessian = np.diag([*penalty, 0]) + rows.T * (costs * is_inside) @ rows
        np.testing.assert_allclose(step, np.linalg.solve(hessian, -gradient), atol=1e-9)


@each_solver
def test_a_solver_says_when_it_stops_short(rng, solver):
    K, y, _ = _problem(rng, 50)
    solution = ops.solve_ssvm(K, y, solver=solver, max_iter=1)
    assert (solution.n_iter, solution.converged) == (1, False)


@each_solver
def test_one_class_ends(rng, solver):
    solution = ops.solve_ssvm(_problem(rng, 20)[0], np.ones(20), solver=solver)
    assert solution.converged
    assert 0 <= solution.value < 1e-12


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
