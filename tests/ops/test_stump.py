import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastboost import ops, reference

from ..strategies import awkward_table, awkward_weights, noisy_labels, rngs, sizes

criteria = st.sampled_from(["gini", "error"])


@given(
    rngs, sizes | st.sampled_from([2049, 20_000]), st.integers(1, 14), st.integers(1, 5), criteria
)
def test_best_stump_matches_the_reference(rng, n, d, n_classes, criterion):
    X = awkward_table(rng, n, d)
    arguments = X, np.array(list("abcde"))[noisy_labels(rng, X, n_classes)], awkward_weights(rng, n)
    ours, theirs = (m.best_stump(*arguments, criterion=criterion) for m in (ops, reference))
    assert ours[:4] == theirs[:4]
    assert ours.error == pytest.approx(theirs.error, rel=1e-9)


@given(rngs)
def test_best_stump_has_the_least_error_of_all_rules(rng):
    X, y, weights = rng.integers(5, size=(25, 3)), rng.choice([-1, 1], 25), rng.random(25)
    errors = [
        weights[np.where(column <= cut, sign, -sign) != y].sum()
        for column in X.T
        for cut in range(5)
        for sign in (-1, 1)
    ]
    assert ops.best_stump(X, y, weights).error == pytest.approx(min(errors) / weights.sum())


@pytest.mark.parametrize("low", [0.1, 1.0, 1e308, -1.7e308, 5e-324, 0.0])
def test_threshold_parts_neighbouring_floats(low):
    high = np.nextafter(low, np.inf)
    assert low <= ops.best_stump([[low], [high]], [0, 1]).threshold < high


def test_negative_zero_is_zero():
    assert ops.best_stump([[-0.0], [0.0]], [0, 1]).error == 0.5


def test_ties_go_to_the_lowest_feature_and_threshold():
    x = np.arange(4.0)
    assert ops.best_stump(np.column_stack((x, -x, x)), [0, 1, 1, 0], [0.1] * 4)[:2] == (0, 0.5)


def test_the_threshold_parts_neighbouring_float32_values_in_numpy():
    X = np.array([[np.nextafter(np.float32(1), 2)], [1 + 2 * 2.0**-23]], np.float32)
    assert (X[:, 0] <= ops.best_stump(X, [0, 1]).threshold).tolist() == [True, False]


@pytest.mark.parametrize("scale", [1.0, 1e9])
def test_a_continuous_target_is_refused(rng, scale):
    y = rng.random(20_000) if scale == 1 else np.round(scale * rng.random(20_000))
    with pytest.raises(ValueError, match=r"continuous target.*squared_error"):
        ops.best_stump(rng.random((20_000, 2)), y)
