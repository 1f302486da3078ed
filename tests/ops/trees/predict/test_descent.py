import pytest

from ...paths import force, never
from .forests import check_votes, random_forest, table_with_gaps

_PASSES = {
    "SELECT_MOST_NODES": 10**9,
    "SELECT_MOST_LOOKUPS": 10**9,
    "SELECT_LEAST_ROWS": 0,
    "SELECT_NODES_PER_ROW": 10**9,
}


@pytest.mark.parametrize(
    "walks_for",
    [
        {},
        {"SELECT_MOST_NODES": 0},
        {"SELECT_MOST_LOOKUPS": 0},
        {"SELECT_LEAST_ROWS": 10**9},
        {"SELECT_NODES_PER_ROW": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize("set_bytes", [0, 8, 9])
@pytest.mark.parametrize("n_columns", [1, 3])
def test_passes_and_walks_follow_the_paths(monkeypatch, rng, walks_for, set_bytes, n_columns):
    force(monkeypatch, ranks_pay=never, **_PASSES | walks_for)
    forest = random_forest(rng, [0, 1, 2, 7, 40, 600], 80, set_bytes)
    for n_rows in (1, 530):
        check_votes(rng, forest, table_with_gaps(rng, n_rows, 80), n_columns)
