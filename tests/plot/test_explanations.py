import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from fastboost import AdaBoostClassifier, DecisionTree, RegressionTree, plot

from ..strategies import noisy_classes
from .pictures import svg_of


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_rows_bars_lead_from_the_base_to_its_answer(n_classes):
    X, y = noisy_classes(n_classes)
    model = AdaBoostClassifier(DecisionTree(2)).fit(X, y)
    ax = plot.explanation(model.explain(X[:1], X), max_features=3)
    column = model.predict(X[:1])[0] * (n_classes > 2)
    decisions = model.decision_function(X).reshape(len(X), -1)[:, column]
    starts, steps = np.transpose([(bar.get_x(), bar.get_width()) for bar in ax.patches])
    np.testing.assert_allclose([*(starts + steps), decisions.mean()], [decisions[0], *starts])
    assert sorted(np.abs(steps[:3]), reverse=True) == np.abs(steps[:3]).tolist()
    assert ax.get_yticklabels()[-1].get_text() == "3 other features"


def test_a_summary_shows_every_value_or_each_classs_mean():
    X, y = load_iris(return_X_y=True, as_frame=True)
    parts = DecisionTree().fit(X, y).explain(X, X)
    ax = plot.explanation(parts, label=2, max_features=1)
    feature = np.abs(parts.values[..., 2]).mean(axis=0).argmax()
    assert [label.get_text() for label in ax.get_yticklabels()] == [X.columns[feature]]
    drawn = np.sort(ax.collections[0].get_offsets()[:, 0])
    np.testing.assert_array_equal(drawn, np.sort(parts.values[:, feature, 2]))
    widths = [bar.get_width() for bar in plot.explanation(parts, colors={0: "red"}).patches]
    np.testing.assert_allclose(
        sorted(widths), np.sort(np.abs(parts.values).mean(axis=0), axis=None)
    )


def test_categories_and_gaps_are_shown_as_typed():
    X = pd.DataFrame({"$_a$": ["$_{$", "q", None], "u": [np.nan, 1, 2]})
    parts = RegressionTree().fit(X, [1, 2, 4]).explain(X, X)
    svg = svg_of(plot.explanation(parts, 0))
    assert ">$_a$ = $_{$<" in svg
    assert ">u = missing<" in svg
    assert ">$_a$<" in svg_of(plot.explanation(parts))


def test_bad_choices_are_refused(moons):
    parts = DecisionTree().fit(*moons).explain(moons[0][:5], moons[0])
    for name, value in {"row": 5, "label": "absent", "max_features": 0}.items():
        with pytest.raises(ValueError, match=name):
            plot.explanation(parts, **{name: value})
    with pytest.raises(ValueError, match="explain returned"):
        plot.explanation(parts.values)
