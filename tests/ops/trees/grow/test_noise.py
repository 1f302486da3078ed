import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fastboost import AdaBoostClassifier, DecisionTree


def _held_out_auc(X, y, depth):
    model = AdaBoostClassifier(DecisionTree(depth), n_estimators=60, algorithm="gentle")
    return roc_auc_score(
        y[20_000:], model.fit(X[:20_000], y[:20_000]).decision_function(X[20_000:])
    )


@pytest.mark.parametrize("depth", [1, 3])
def test_many_categories_help_only_if_they_say_something(rng, depth):
    X = pd.DataFrame(rng.standard_normal((30_000, 3)), columns=["a", "b", "c"])
    effects, codes = rng.standard_normal(350), rng.integers(350, size=30_000)
    y = X["a"] + np.sin(2 * X["b"]) + effects[codes] + rng.logistic(size=30_000) > 0
    plain = _held_out_auc(X, y, depth)
    noise = pd.Categorical(rng.integers(1000, size=30_000))
    assert _held_out_auc(X.assign(more=noise), y, depth) > plain - 0.005
    with_the_truth = _held_out_auc(X.assign(more=effects[codes]), y, depth)
    gained = _held_out_auc(X.assign(more=pd.Categorical(codes)), y, depth) - plain
    assert gained > 0.6 * (with_the_truth - plain) > 0.02
