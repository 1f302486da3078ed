import numpy as np
import pytest

from fastboost.ops import tuning
from fastboost.ops._runtime import read_only
from fastboost.ops.svm.loss import Point, Problem
from fastboost.ops.svm.rows import ExactSteps

from ..paths import force


@pytest.mark.parametrize("most_rows", [0, tuning.ROW_SYSTEM_MOST_ROWS_PER_UNKNOWN, 1])
@pytest.mark.parametrize(("n_rows", "n_unknowns"), [(70, 70), (400, 64), (700, 500)])
def test_exact_steps_solve_the_newton_equations_as_rows_come_and_go(
    monkeypatch, rng, most_rows, n_rows, n_unknowns
):
    force(monkeypatch, ROW_SYSTEM_MOST_ROWS_PER_UNKNOWN=most_rows)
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
