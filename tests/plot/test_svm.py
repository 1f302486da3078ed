import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fastboost import AdaBoostClassifier, DecisionStump, SmoothSVC, plot


def _margin_points(drawn):
    points = drawn.margins.get_xydata()
    return points[~np.isnan(points[:, 0])]


@pytest.mark.parametrize("model", [SVC(C=5), make_pipeline(StandardScaler(), SVC(C=5))], ids=repr)
def test_margins_and_support_vectors(moons, model):
    X, y = moons
    drawn = plot.decision_regions(
        model.fit(X, y), X, y, margins=True, support_vectors=True, resolution=9
    )
    decisions = model.decision_function(_margin_points(drawn))
    np.testing.assert_allclose(np.abs(decisions), 1, atol=0.01)
    assert set(np.sign(decisions)) == {-1, 1}
    rings = np.asarray(drawn.support_vectors.get_offsets())
    inside = X[(2 * y - 1) * model.decision_function(X) < 0.99]
    assert set(map(tuple, inside)) <= set(map(tuple, rings)) < set(map(tuple, X))
    assert len(rings) < 1.3 * len(inside)


def test_each_of_three_classes_has_a_margin():
    X, y = load_iris(return_X_y=True)
    model = SmoothSVC().fit(X[:, 2:], y)
    decisions = model.decision_function(
        _margin_points(plot.decision_regions(model, X[:, 2:], margins=True))
    )
    assert np.abs(decisions - 1).min(axis=1).max() < 0.01
    assert set(decisions.argmax(axis=1)) == {0, 1, 2}


def test_what_has_no_margin_or_support_is_refused(moons):
    X, y = moons
    for model, rows, option, message in [
        (AdaBoostClassifier().fit(X, y), X, "margins", "needs an SVM"),
        (SVC().fit(X, np.arange(400) % 3), X, "margins", "one against the rest"),
        (SVC().fit(X[:, :1], y), X[:, :1], "margins", "two features"),
        (AdaBoostClassifier().fit(X, y), X, "support_vectors", "one member"),
        (DecisionStump().fit(X, y), X, "support_vectors", "needs an SVM"),
        (make_pipeline(StandardScaler(), SVC()).fit(X, y), X[::-1], "support_vectors", "its fit"),
    ]:
        with pytest.raises(ValueError, match=message):
            plot.decision_regions(model, rows, **{option: True})
