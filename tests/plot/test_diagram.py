import pandas as pd
import pytest
from matplotlib import pyplot as plt
from sklearn.tree import DecisionTreeClassifier

from fastboost import AdaBoostClassifier, DecisionTree, RegressionTree, plot

from ..strategies import noisy_classes
from .pictures import overlaps, svg_of


def _boxes(ax):
    return [text for text in ax.texts if text.get_bbox_patch()]


def test_tests_and_leaves_are_shown_as_typed():
    X = pd.DataFrame({"$_a$": [1, 1, 1, 1, 4, 4, 4, 4], "kind": list("pqrqqqqq")})
    ax = plot.tree(DecisionTree().fit(X, ["$_{$", "n", "$_{$", "n", *"yyyy"]))
    assert sorted(text.get_text() for text in _boxes(ax)) == [
        "$_a$\n≤ 2.5",
        "$_{$ (100%)\n25.0% of weight",
        "kind\nis q",
        "n (100%)\n25.0% of weight",
        "y (100%)\n50.0% of weight",
    ]
    assert ">$_a$<" in svg_of(ax)


@pytest.mark.parametrize("size", [None, (5, 3)])
@pytest.mark.parametrize(
    "model", [DecisionTree(None), RegressionTree(None), DecisionTreeClassifier()], ids=repr
)
def test_a_deep_tree_is_cut_and_nothing_overprints(model, size):
    model.fit(*noisy_classes(3))
    ax = plot.tree(model, max_depth=3, ax=size and plt.subplots(figsize=size)[1])
    ax.figure.canvas.draw()
    assert overlaps(ax.texts) == []
    words = [text.get_text() for text in _boxes(ax) if "≤" not in text.get_text()]
    counts = [int(word.split()[-2]) if word.endswith("leaves") else 1 for word in words]
    assert len(counts) <= 8 < sum(counts) == model.get_n_leaves()


def test_a_lone_leaf_is_drawn_and_an_ensemble_refused(moons):
    assert [text.get_text() for text in plot.tree(RegressionTree().fit([[0]], [7])).texts] == ["7"]
    with pytest.raises(ValueError, match="one tree"):
        plot.tree(AdaBoostClassifier().fit(*moons))
