import numpy as np
import pytest
from sklearn.datasets import load_iris

from fastboost import (
    AdaBoostClassifier,
    DecisionTree,
)

from ..strategies import noisy_classes

ALGORITHMS = ["SAMME", "SAMME.R", "gentle", "logit"]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_contributions_sum_to_the_score(algorithm, n_classes):
    X, y = noisy_classes(n_classes)
    model = AdaBoostClassifier(algorithm=algorithm).fit(X, y)
    parts = model.contributions(X)
    np.testing.assert_allclose(parts.sum(axis=1), model.decision_function(X), atol=1e-12)
    for feature, column in enumerate(X.T):
        steps = model.step_function(feature)
        np.testing.assert_allclose(
            steps.values[np.searchsorted(steps.thresholds, column)], parts[:, feature], atol=1e-12
        )
    margins = model.margins(X, y)
    assert np.abs(margins).max() <= 1
    np.testing.assert_array_equal(margins > 0, model.predict(X) == y)


def test_margins_are_the_textbooks(moons):
    X, y = moons
    model = AdaBoostClassifier().fit(X, y)
    expected = (2 * y - 1) * model.decision_function(X) / model.estimator_weights_.sum()
    np.testing.assert_allclose(model.margins(X, y), expected)
    with pytest.raises(ValueError, match="label 2"):
        model.margins(X, y + 1)


def test_only_stumps_have_contributions():
    X, y = load_iris(return_X_y=True)
    with pytest.raises(ValueError, match="stumps"):
        AdaBoostClassifier(DecisionTree(2)).fit(X, y).contributions(X)
