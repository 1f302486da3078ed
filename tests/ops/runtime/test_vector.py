import numpy as np
import pytest

from fastboost.ops._runtime import exp, greater, kernel, lesser, log1p, wide_vectors


@kernel()
def _apply(x, exps, logs):
    wide_vectors()
    for i in range(len(x)):
        exps[i], logs[i] = exp(x[i]), log1p(x[i])


def _exp_and_log1p(x):
    results = np.empty((2, len(x)))
    _apply(x, *results)
    return results


def _ulps(values, function, x):
    exact = function(x.astype(np.longdouble))
    return np.max(np.abs(values - exact) / np.spacing(np.abs(exact.astype(float))))


@pytest.mark.parametrize("limits", [(-745, -700), (-700, 709.7), (-2, 2), (-1e-9, 1e-9)])
def test_exp_is_within_two_ulps(rng, limits):
    x = rng.uniform(*limits, 20_001)
    assert _ulps(_exp_and_log1p(x)[0], np.exp, x) <= 2


def test_log1p_is_within_two_ulps(rng):
    x = np.append(np.exp(rng.uniform(-700, 700, 20_001)), rng.uniform(-1, 1, 20_000))
    assert _ulps(_exp_and_log1p(x)[1], np.log1p, x) <= 2


def test_special_values_match_numpy():
    x = np.tile([np.nan, np.inf, -np.inf, 0.0, -1.0, -2.0, -746.0, 710.0, 1e308, -1e308, 5e-324], 9)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(_exp_and_log1p(x), [np.exp(x), np.log1p(x)], rtol=4e-16)


@kernel()
def _extremes(a, b):
    return lesser(a, b), greater(a, b)


@pytest.mark.parametrize(("a", "b"), [(1, 2), (2, -1), (-2.7, 3), (1.5, np.nan), (7.9, -np.inf)])
def test_lesser_and_greater_are_min_and_max(a, b):
    assert _extremes(a, b) == (min(a, b), max(a, b))
