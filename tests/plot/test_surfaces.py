import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

from fastboost import AdaBoostClassifier, AdaBoostRegressor, RegressionTree, datasets, plot


@pytest.mark.parametrize("convert", [np.asarray, lambda X: pd.DataFrame(X, columns=["u"])])
@pytest.mark.parametrize(
    "model", [AdaBoostClassifier(n_estimators=3), LogisticRegression()], ids=repr
)
def test_one_feature_gives_a_line_plot(model, convert):
    X, y = datasets.make_ten_points()
    model.fit(convert(X), y)
    for response, ask in {
        "class": lambda rows: model.predict(rows) == 1,
        "decision": model.decision_function,
        "proba": lambda rows: model.predict_proba(rows)[:, 1],
    }.items():
        drawn = plot.decision_regions(model, convert(X), y, response=response)
        xs, heights = drawn.curves[0].get_data()
        np.testing.assert_allclose(heights, ask(convert(xs[:, None])))
        assert drawn.points[0].get_offsets()[:, 0].tolist() == [3, 4, 5, 9]
        assert np.ptp(drawn.image.get_array(), axis=0).max() == 0


def test_a_regressors_line_follows_the_zoom():
    X = np.linspace(0, 6, 50)[:, None]
    model = AdaBoostRegressor(n_estimators=5).fit(X, y := np.sin(X[:, 0]))
    drawn = plot.decision_regions(model, X, y)
    np.testing.assert_array_equal(drawn.points[0].get_offsets(), np.column_stack((X, y)))
    drawn.ax.set_xlim(2, 3)
    drawn.ax.figure.canvas.draw()
    xs, heights = drawn.curves[0].get_data()
    assert (xs[0], xs[-1]) == (2, 3)
    np.testing.assert_array_equal(heights, model.predict(xs[:, None]))


@pytest.mark.parametrize(
    "model", [AdaBoostClassifier(), LogisticRegression(max_iter=500)], ids=repr
)
def test_one_of_many_features_gives_a_curve_per_class(model):
    X, y = load_iris(return_X_y=True)
    drawn = plot.decision_regions(model.fit(X, y), X, features=2, response="proba")
    rows = np.tile(np.median(X, axis=0), (len(drawn.curves[0].get_xdata()), 1))
    rows[:, 2] = drawn.curves[0].get_xdata()
    heights = np.transpose([curve.get_ydata() for curve in drawn.curves])
    np.testing.assert_allclose(heights, model.predict_proba(rows))


def test_one_feature_of_categories():
    X = pd.DataFrame({"kind": pd.cut(np.arange(9), 3)})
    drawn = plot.decision_regions(RegressionTree().fit(X, np.repeat([5, 7, 6], 3)), X)
    xs, heights = drawn.curves[0].get_data()
    assert len(drawn.ax.get_xticklabels()) == 3
    assert sorted(np.interp([0, 1, 2], xs, heights)) == [5, 6, 7]
