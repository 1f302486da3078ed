import numpy as np
import pytest

from .forests import check_votes, random_forest, sum_votes, table_with_gaps


@pytest.mark.parametrize("set_bytes", [0, 2, 9])
@pytest.mark.parametrize("n_columns", [1, 3])
def test_stumps_follow_the_paths(rng, set_bytes, n_columns):
    forest = random_forest(rng, [0, *[1] * 20], 20, set_bytes)
    check_votes(rng, forest, table_with_gaps(rng, 1100, 20), n_columns)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_nan_is_refused_on_request(rng, dtype, order):
    forest, X = random_forest(rng, [1], 2), np.zeros((700, 5), dtype, order)
    X[699, 4] = np.nan
    sum_votes(forest, X)
    sum_votes(forest, X, check=False, allow_nan=False)
    with pytest.raises(ValueError, match="NaN or infinity in column 4"):
        sum_votes(forest, X, allow_nan=False)
