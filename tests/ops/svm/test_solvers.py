import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastboost import SmoothSVC, ops, reference
from fastboost.ops.svm import rows, sketch, solvers

from ...strategies import rngs
from ..paths import always, count_calls, force, never
from .problems import (
    KNOWN,
    each_case,
    each_solver,
    each_twin,
    kernel_of,
    random_problem,
    settings_of,
)


@each_twin
@each_solver
@each_case
def test_known_minimum(module, solver, case):
    K = module.gram(KNOWN["X"], **kernel_of(case))
    solution = module.solve_ssvm(K, KNOWN["y"], solver=solver, **settings_of(case))
    assert solution.converged
    assert solution.value == pytest.approx(case["minimum"], abs=2e-9)


@each_solver
@each_case
def test_known_decision_at_the_minimum(solver, case):
    model = SmoothSVC(C=KNOWN["C"], beta=KNOWN["beta"], solver=solver, **kernel_of(case))
    model.fit(KNOWN["X"], KNOWN["y"], case["sample_weight"])
    np.testing.assert_allclose(
        model.decision_function(KNOWN["X"]), case["decision_at_minimum"], atol=2e-6
    )


@each_solver
@pytest.mark.parametrize("n", [2, 5, 33, 130])
def test_solvers_match_the_reference(rng, solver, n):
    K, y, weights = random_problem(rng, n)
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
def test_newton_with_many_unknowns_matches_the_reference(
    monkeypatch, rng, kernel, gamma, C, spread
):
    force(monkeypatch, row_space_pays=never)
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


@each_solver
def test_a_solver_says_when_it_stops_short(rng, solver):
    K, y, _ = random_problem(rng, 50)
    solution = ops.solve_ssvm(K, y, solver=solver, max_iter=1)
    assert (solution.n_iter, solution.converged) == (1, False)


@each_solver
def test_one_class_ends(rng, solver):
    solution = ops.solve_ssvm(random_problem(rng, 20)[0], np.ones(20), solver=solver)
    assert solution.converged
    assert 0 <= solution.value < 1e-12


_LOOPS = {
    "small": {"is_small_svm": always},
    "row space": {"is_small_svm": never, "row_space_pays": always},
    "large": {"is_small_svm": never, "row_space_pays": never},
}


@pytest.mark.parametrize(
    ("loop", "solver"),
    [("small", "newton"), ("small", "bfgs"), ("row space", "newton"), ("large", "bfgs")],
)
@given(rngs, st.integers(2, 70), st.sampled_from([0.01, 1, 100]), st.sampled_from([2, 100, 1e3]))
def test_each_loop_matches_the_reference(loop, solver, rng, n, C, beta):
    K, y, weights = random_problem(rng, n)
    settings = {"C": C, "beta": beta, "sample_weight": weights}
    with pytest.MonkeyPatch.context() as patch:
        force(patch, **_LOOPS[loop])
        large_calls = count_calls(patch, solvers, "solve_large")
        ours = ops.solve_ssvm(K, y, solver=solver, **settings)
    assert len(large_calls) == (loop == "large")
    assert ours.converged
    assert ours.value == pytest.approx(reference.solve_ssvm(K, y, **settings).value, rel=1e-9)
    assert ours.value == pytest.approx(reference.ssvm_objective(ours.theta, K, y, **settings)[0])


@pytest.mark.parametrize("C", [0.1, 300])
def test_many_classes_in_the_row_space_agree_with_the_large_loop(monkeypatch, rng, C):
    X, decisions = rng.standard_normal((600, 7)), []
    model = SmoothSVC(C=C, n_centers=250, random_state=0)
    force(monkeypatch, LONGEST_TASK_COST=100_000)  # so that the compiled loop pauses
    for loop in ("row space", "large"):
        force(monkeypatch, **_LOOPS[loop])
        decisions.append(model.fit(X, X.argmax(axis=1)).decision_function(X))
    np.testing.assert_allclose(*decisions, atol=1e-5)


@pytest.mark.parametrize("loop", ["small", "row space"])
def test_a_problem_too_stiff_for_a_compiled_loop_is_handed_on(monkeypatch, rng, loop):
    force(monkeypatch, **_LOOPS[loop])
    large_calls = count_calls(monkeypatch, solvers, "solve_large")
    X, y = rng.standard_normal((40, 2)), np.resize([1, -1], 40)
    assert ops.solve_ssvm(1e7 * X @ X.T, y).converged
    assert len(large_calls) == 1


@pytest.mark.parametrize("products", [0, 10**9])
def test_a_linear_design_is_the_same_with_and_without_blas(monkeypatch, rng, products):
    force(monkeypatch, LINEAR_BLAS_FROM_PRODUCTS=products)
    X, y = rng.standard_normal((50, 4)) * [1, 5, 0.1, 2] + 1, np.resize([1, -1], 50)
    expected = (y * reference.solve_ssvm(X @ X.T, y).theta[:-1]) @ X
    np.testing.assert_allclose(SmoothSVC(kernel="linear").fit(X, y).coef_[0], expected, atol=1e-5)


_NO_SKETCH, _SKETCH = (
    {"SKETCH_FROM_ROWS": 10**9},
    {"SKETCH_FROM_ROWS": 0, "SKETCH_FROM_UNKNOWNS": 0},
)
_ITERATING = _SKETCH | {"conjugate_gradients_pay": always}
_NEWTON_PATHS = {  # the choices, and what then makes the steps on the whole problem
    "Hessian": (_NO_SKETCH | {"ROW_SYSTEM_FROM_UNKNOWNS": 10**9}, {"exact"}),
    "rows": (_NO_SKETCH | {"ROW_SYSTEM_FROM_UNKNOWNS": 0}, {"exact", "rows"}),
    "rows in bands": (_NO_SKETCH | {"ROW_PRODUCT_BANDS_FROM_COST": 0}, {"exact", "rows"}),
    "sketch, then exact": (_SKETCH | {"conjugate_gradients_pay": never}, {"exact", "rows"}),
    "iterations": (_ITERATING | {"most_conjugate_gradients": lambda *_: 500}, {"iterations"}),
    "iterations on a poor sketch": (
        _ITERATING | {"most_conjugate_gradients": lambda *_: 500, "sketch_rank": lambda *_: 2},
        {"iterations"},
    ),
    "iterations that give up": (
        _ITERATING | {"most_conjugate_gradients": lambda *_: 0},
        {"iterations", "exact", "rows"},
    ),
}


@pytest.mark.parametrize("path", _NEWTON_PATHS)
def test_each_path_of_newton_matches_the_reference(monkeypatch, rng, path):
    choices, expected = _NEWTON_PATHS[path]
    force(monkeypatch, **_LOOPS["large"], **choices)
    calls = {
        "exact": count_calls(monkeypatch, rows.ExactSteps, "step"),
        "rows": count_calls(monkeypatch, rows, "_solve"),
        "iterations": count_calls(monkeypatch, sketch.SketchedSteps, "_iterate"),
    }
    K, y, weights = random_problem(rng, 130)
    ours, theirs = (m.solve_ssvm(K, y, sample_weight=weights) for m in (ops, reference))
    assert {name for name in calls if calls[name]} == expected
    assert ours.converged
    assert ours.value == pytest.approx(theirs.value, rel=1e-10)
    np.testing.assert_allclose(ours.theta, theirs.theta, atol=1e-4)


@pytest.mark.parametrize("choice", [always, never])
def test_classes_side_by_side_or_in_turn_match_the_reference(monkeypatch, rng, choice):
    force(monkeypatch, **_LOOPS["large"], solves_side_by_side=choice, SHARED_FROM_COST=1)
    X = rng.standard_normal((60, 3))
    labels, K = X.argmax(axis=1), reference.gram(X, kernel="rbf")
    for label, ours in enumerate(SmoothSVC(gamma=1).fit(X, labels).decision_function(X).T):
        y = np.where(labels == label, 1, -1)
        theta = reference.solve_ssvm(K, y).theta
        np.testing.assert_allclose(ours, K @ (y * theta[:-1]) + theta[-1], atol=1e-4)
