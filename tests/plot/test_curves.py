import numpy as np
import pytest

from fastboost import AdaBoostClassifier, plot


def test_error_curve(moons):
    X, y = moons
    model = AdaBoostClassifier().fit(X[:200], y[:200])
    lines = plot.error_curve(model, X[:200], y[:200], X[200:], y[200:])
    np.testing.assert_allclose(lines["bound"].get_ydata(), np.cumprod(model.normalizers_))
    assert lines["test"].get_ydata()[-1] == pytest.approx(1 - model.score(X[200:], y[200:]))
    assert set(plot.error_curve(model.set_params(algorithm="logit").fit(X, y), X, y)) == {
        "training"
    }


def test_margin_distribution_crosses_zero_at_the_error(moons):
    model = AdaBoostClassifier().fit(*moons)
    margins, shares = plot.margin_distribution(model, *moons, n_rounds=[5, 50])[1].get_data()
    assert shares[np.searchsorted(margins, 0) - 1] == pytest.approx(1 - model.score(*moons))


def test_the_bound_needs_the_weights_of_the_fit(moons):
    weights = np.where(moons[1], 50, 1.0)
    model = AdaBoostClassifier().fit(*moons, weights)
    assert "bound" not in plot.error_curve(model, *moons)
    lines = plot.error_curve(model, *moons, sample_weight=weights)
    assert (lines["training"].get_ydata() <= lines["bound"].get_ydata()).all()
