"""Transformers that keep the columns apart only move the axes."""

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from fastboost import AdaBoostClassifier, DecisionTree, SmoothSVC, predict_grid
from fastboost.grid import sources

from .checks import check_grid

XS, YS = np.linspace(4, 0.1, 60), np.geomspace(0.2, 5, 40)
LAST = [AdaBoostClassifier(DecisionTree(2), n_estimators=5), SmoothSVC(), LogisticRegression()]


@pytest.fixture
def table(rng):
    X = rng.lognormal(size=(150, 3))
    return X, (X > 1).sum(axis=1) % 3


@pytest.mark.parametrize("last", LAST, ids=repr)
@pytest.mark.parametrize(
    "steps",
    [
        [pre.StandardScaler()],
        [pre.MinMaxScaler(clip=True), "passthrough", pre.MaxAbsScaler()],
        [
            make_pipeline(SimpleImputer(add_indicator=True), pre.RobustScaler()),
            pre.PowerTransformer(),
        ],
        [pre.QuantileTransformer(n_quantiles=20), pre.FunctionTransformer(np.cos)],
        [make_column_transformer((pre.StandardScaler(), [2]), remainder="passthrough")],
    ],
    ids=repr,
)
def test_columnwise_steps_are_seen_through(asked, table, steps, last):
    check_grid(clone(make_pipeline(*steps, last)).fit(*table), XS, YS, table[0][0], (2, 0))
    assert not asked


@pytest.mark.parametrize(
    "step",
    [
        PCA(),
        pre.Normalizer(),
        pre.FunctionTransformer(lambda X: X * X[:, :1]),
        pre.KBinsDiscretizer(encode="onehot-dense"),
        make_column_transformer((pre.StandardScaler(), [0, 1])),
        make_column_transformer((pre.StandardScaler(), [2]), ("passthrough", [1, 2])),
    ],
    ids=lambda step: type(step).__name__,
)
def test_steps_that_mix_spread_or_drop_the_axes_are_asked(asked, table, step):
    check_grid(clone(make_pipeline(step, SmoothSVC())).fit(*table), XS, YS, table[0][0], (2, 0))
    assert asked


def test_long_axes_are_transformed_in_blocks(monkeypatch, asked, table):
    monkeypatch.setattr(sources, "_BLOCK_CELLS", 1)
    model = make_pipeline(pre.StandardScaler(), SmoothSVC()).fit(*table)
    check_grid(model, XS.repeat(3), YS, table[0][0], (2, 0))
    assert not asked


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_search_over_frames_with_text(asked, rng, table, output):
    X = pd.DataFrame(table[0], columns=["u", "v", "w"]).assign(kind=rng.choice(["p", "q"], 150))
    columns = make_column_transformer(
        (pre.OneHotEncoder(sparse_output=False), ["kind"]), (pre.StandardScaler(), ["w", "v", "u"])
    )
    model = make_pipeline(columns.set_output(transform=output), RandomForestClassifier(4))
    search = GridSearchCV(model, {"randomforestclassifier__random_state": [0]}, cv=2).fit(
        X, table[1]
    )
    rows = pd.DataFrame({"u": np.tile(XS, 40), "v": YS.repeat(60), "w": 1.5, "kind": "q"})
    grid = predict_grid(search, XS, YS, at={"w": 1.5, "kind": "q"})
    np.testing.assert_array_equal(grid.ravel(), search.predict(rows))
    assert not asked
