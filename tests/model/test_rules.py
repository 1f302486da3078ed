import re

import numpy as np
import pandas as pd
import pytest

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    RegressionTree,
)

from ..strategies import noisy_classes


def _follow(lines, row):
    """The answer that a reader of one tree's lines arrives at."""
    first, rest = lines[0].strip().removeprefix("else "), lines[1:]
    if not (test := re.fullmatch(r"if x\[(\d+)\] <= (\S+)( or missing)? then ?(.*)", first)):
        return first
    value, (left, _, right) = row[int(test[1])], test[4].partition(" else ")
    if value <= float(test[2]) or (np.isnan(value) and test[3]):
        return left or _follow(rest, row)
    if right:
        return right
    opening = re.match(" *", lines[0])[0] + "else"
    return _follow(rest[[line.startswith(opening) for line in rest].index(True) :], row)


def test_following_deep_rules_gives_the_score():
    X, y = noisy_classes(2)
    model = AdaBoostClassifier(DecisionTree(5), n_estimators=4, algorithm="gentle").fit(X, y)
    trees = [text.splitlines() for text in re.split(r"round \d+:\n", model.rules())[1:]]
    X[::3, ::2] = np.nan
    votes = np.array([[_follow(tree, row).split() for tree in trees] for row in X], float)
    scores = ((2 * votes[..., 0] - 1) * votes[..., 1]).sum(axis=1)
    np.testing.assert_allclose(scores, model.decision_function(X), atol=2e-3)


def test_stumps_take_a_line_each():
    X = pd.DataFrame({"size": [1, 2, 3, 4, 5], "colour": ["red", "blue", "red", "green", "blue"]})
    assert (
        AdaBoostClassifier().fit(X, list("nnyyy")).rules()
        == "round 1: if size <= 2.5 then n +1.099 else y +1.099"
    )
    assert "colour is not in {'red'} then n" in AdaBoostClassifier().fit(X, list("ynynn")).rules()


def test_a_lone_tree_gives_its_answers():
    assert DecisionTree().fit([[0], [1], [2], [2], [2]], list("abccb")).rules().splitlines() == [
        "if x[0] <= 0.5 then a (100.0%)",
        "else if x[0] <= 1.5 then b (100.0%) else c (66.7%)",
    ]
    assert RegressionTree().fit([[0], [0]], [1, 2]).rules() == "always 1.5"
    gaps = DecisionStump().fit([[0], [np.nan]], ["known", "gap"])
    assert gaps.rules() == "if x[0] is not missing then known (100.0%) else gap (100.0%)"


def test_a_regressor_starts_at_its_mean():
    model = AdaBoostRegressor(n_estimators=1, algorithm="least_squares", learning_rate=0.5)
    assert model.fit([[0], [1]], [10, 14]).rules().splitlines() == [
        "start: +12",
        "round 1: if x[0] <= 0.5 then -1 else +1",
    ]


def test_a_tree_may_be_deeper_than_pythons_stack():
    X = np.arange(1200.0)[:, None]
    model = DecisionTree(None).fit(X, np.arange(1200) % 2)
    assert model.get_depth() > 1000
    assert model.rules().count("if ") == 1199
    parts = model.explain(X[:3], X)
    np.testing.assert_allclose(parts.values[:, 0, 1], [-0.5, 0.5, -0.5])


def test_a_median_has_no_rules_of_its_own(moons):
    model = AdaBoostRegressor(n_estimators=2).fit(moons[0], moons[0][:, 0])
    with pytest.raises(ValueError, match="not additive"):
        model.rules()
    assert model[0].rules().startswith("if x[0] <= ")
