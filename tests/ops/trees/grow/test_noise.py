import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fastboost import AdaBoostClassifier, DecisionTree
from fastboost.ops.trees.grow import noise


def _held_out_auc(X, y, depth):
    model = AdaBoostClassifier(DecisionTree(depth), n_estimators=60, algorithm="gentle")
    return roc_auc_score(
        y[20_000:], model.fit(X[:20_000], y[:20_000]).decision_function(X[20_000:])
    )


@pytest.mark.parametrize("depth", [1, 3])
def test_many_categories_help_only_if_they_say_something(rng, monkeypatch, depth):
    X = pd.DataFrame(rng.standard_normal((30_000, 3)), columns=["a", "b", "c"])
    effects, codes = rng.standard_normal(350), rng.integers(350, size=30_000)
    y = X["a"] + np.sin(2 * X["b"]) + effects[codes] + rng.logistic(size=30_000) > 0
    plain = _held_out_auc(X, y, depth)
    junk = pd.Categorical(rng.integers(1000, size=30_000))
    assert _held_out_auc(X.assign(more=junk), y, depth) > plain - 0.005
    useful = X.assign(more=pd.Categorical(codes))
    charged = _held_out_auc(useful, y, depth)
    monkeypatch.setattr(noise, "MOST_UNCHARGED", 10**6)
    assert charged > _held_out_auc(useful, y, depth) - 0.002 > plain


def _effects(rng, sizes):
    codes = {f"c{i}": rng.integers(size, size=30_000) for i, size in enumerate(sizes)}
    signal = sum(rng.standard_normal(column.max() + 1)[column] for column in codes.values())
    return pd.DataFrame(codes).astype("category"), signal + rng.standard_normal(30_000)


def test_many_weak_columns_lose_nothing_to_the_charge(rng, monkeypatch):
    X, signal = _effects(rng, [300] * 8)
    charged = _held_out_auc(X, signal > 0, 1)
    monkeypatch.setattr(noise, "MOST_UNCHARGED", 10**6)
    assert charged > _held_out_auc(X, signal > 0, 1) - 0.002


@pytest.mark.parametrize("positives", [0.5, 0.02])
@pytest.mark.parametrize("depth", [1, 4])
def test_noise_is_left_alone_when_the_other_columns_are_used_up(rng, positives, depth):
    X, signal = _effects(rng, [3, 4, 5])
    y, junk = signal > np.quantile(signal, 1 - positives), rng.integers(1000, size=30_000)
    with_junk = _held_out_auc(X.assign(more=pd.Categorical(junk)), y, depth)
    assert with_junk > _held_out_auc(X, y, depth) - 0.005
