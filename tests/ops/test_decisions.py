import numpy as np
import pytest

from fastboost import ops, reference
from fastboost.ops import decisions

from .paths import count_calls, force


@pytest.mark.parametrize("reads_rows", [True, False])
def test_a_lone_plane_matches_the_reference_on_either_path(monkeypatch, rng, reads_rows):
    force(monkeypatch, LONE_PLANE_READS_ROWS=reads_rows)
    calls = count_calls(monkeypatch, decisions, "_lone_decisions")
    arguments = rng.standard_normal((131, 5)), rng.standard_normal((1, 5)), [0.1], [2.0]
    np.testing.assert_array_equal(*(m.predict_linear(*arguments) for m in (ops, reference)))
    assert bool(calls) == reads_rows
