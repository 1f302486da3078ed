import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels

from fastboost import ops, reference

from ..strategies import rngs, sizes
from .paths import force


@given(
    rngs,
    sizes | st.just(1100),
    sizes | st.sampled_from([None, 1023, 1025]),
    st.sampled_from([1, 2, 3, 6, 7, 33, 47, 48, 130]),
    st.sampled_from(["linear", "rbf", "poly"]),
    st.sampled_from([0, 1, 2, 3, 7, 8]),
)
def test_gram_matches_the_reference(rng, n, m, d, kernel, degree):
    X, Y = rng.standard_normal((n, d)), m and rng.standard_normal((m, d))
    options = {"kernel": kernel, "gamma": 0.7 / d, "degree": degree, "coef0": 0.5}
    np.testing.assert_allclose(
        ops.gram(X, Y, **options), reference.gram(X, Y, **options), 1e-11, 1e-12
    )


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_gram_matches_scikit_learn(rng, kernel):
    X, Y = rng.standard_normal((2, 50, 9))
    expected = pairwise_kernels(
        X, Y, metric=kernel, filter_params=True, gamma=0.1, degree=3, coef0=1
    )
    np.testing.assert_allclose(ops.gram(X, Y, kernel=kernel, gamma=0.1), expected, atol=1e-13)


@pytest.mark.parametrize("d", [2, 10, 60])
@pytest.mark.parametrize("offsets", [(1.7e9,), (0, 1.7e9), (-1e200, 0, 1e200)])
def test_gaussian_does_not_cancel_far_from_the_origin(rng, d, offsets):
    X = rng.standard_normal((300, d)) + rng.choice(offsets, (300, 1))
    K = ops.gram(X, kernel="rbf", gamma=1 / d)
    np.testing.assert_allclose(K, np.exp(-cdist(X, X, "sqeuclidean") / d), rtol=0, atol=1e-12)
    assert (K.diagonal() == 1).all()


def test_out_is_filled_and_returned(rng):
    X, out = rng.standard_normal((5, 3)), np.empty((5, 5))
    assert ops.gram(X, out=out) is out
    np.testing.assert_allclose(out, X @ X.T)


def test_empty_input_gives_an_empty_matrix():
    assert ops.gram(np.empty((0, 3)), np.ones((4, 3)), kernel="rbf").shape == (0, 4)


@pytest.mark.parametrize("differences", [0, 10**9])
@pytest.mark.parametrize("mirror", [0, 10**9])
@pytest.mark.parametrize("bands", [0, 1e18])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_each_path_matches_the_reference(monkeypatch, rng, kernel, bands, mirror, differences):
    force(
        monkeypatch,
        DIFFERENCES_MOST_FEATURES=differences,
        MIRROR_FROM_FEATURES=mirror,
        GRAM_BANDS_FROM_COST=bands,
    )
    X = rng.standard_normal((70, 9))
    for Y in (None, X[:33]):
        ours, theirs = (m.gram(X, Y, kernel=kernel, gamma=0.1) for m in (ops, reference))
        np.testing.assert_allclose(ours, theirs, 1e-11, 1e-12)


@given(
    rngs,
    sizes | st.just(600),
    sizes | st.just(None),
    st.sampled_from([1, 2, 6, 7, 33, 60]),
    st.sampled_from(["linear", "rbf", "poly"]),
)
def test_float32_is_float64_rounded(rng, n, m, d, kernel):
    X, Y = rng.standard_normal((n, d)), m and rng.standard_normal((m, d))
    options = {"kernel": kernel, "gamma": 0.7 / d}
    exact = reference.gram(X, Y, **options)
    for module in (ops, reference):
        K = module.gram(X, Y, dtype=np.float32, **options)
        assert K.dtype == np.float32
        np.testing.assert_allclose(K, exact, rtol=0, atol=5e-6 * max(1, np.abs(exact).max()))


@pytest.mark.parametrize("d", [3, 10])
@pytest.mark.parametrize("gamma", [0.0, 0.1, 3.0, 300.0])
@pytest.mark.parametrize("offsets", [(1.7e9,), (0, 30), (0, 1.7e9), (-1e30, 0, 1e30)])
def test_float32_gaussian_does_not_cancel_far_from_the_origin(rng, d, gamma, offsets):
    X = rng.standard_normal((200, d)) + rng.choice(offsets, (200, 1))
    X[::2] = X[1::2] + rng.standard_normal((100, d)) / 30
    out = np.empty((200, 200), np.float32)
    assert ops.gram(X, X.copy(), kernel="rbf", gamma=gamma, dtype="float32", out=out) is out
    np.testing.assert_allclose(out, np.exp(-gamma * cdist(X, X, "sqeuclidean")), rtol=0, atol=2e-5)
