import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fastboost import AdaBoostClassifier, SmoothSVC, plot


@pytest.mark.parametrize(
    "model",
    [AdaBoostClassifier(), SmoothSVC(), make_pipeline(StandardScaler(), LogisticRegression())],
    ids=repr,
)
def test_iris_shows_its_petals(model):
    X, y = load_iris(return_X_y=True, as_frame=True)
    drawn = plot.decision_regions(model.fit(X, y), X, y, resolution=30)
    assert (drawn.ax.get_xlabel(), drawn.ax.get_ylabel()) == tuple(X.columns[2:])
    assert len(np.unique(drawn.image.get_array())) == 3


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, pd.DataFrame, pl.DataFrame])
def test_the_leading_features_are_found_in_a_wide_table(rng, convert):
    X = rng.standard_normal((300, 90)) * np.linspace(9, 1, 90)
    table = convert(X)
    model = LinearRegression().fit(table, X[:, 70] - X[:, 88])
    ax = plot.decision_regions(model, table, resolution=4).ax
    assert ("70" in ax.get_xlabel(), "88" in ax.get_ylabel()) == (True, True)


def test_the_features_that_at_leaves_out_are_drawn():
    X, y = load_iris(return_X_y=True, as_frame=True)
    at = X.iloc[0, 2:].to_dict()
    ax = plot.decision_regions(AdaBoostClassifier().fit(X, y), X, at=at).ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == tuple(X.columns[:2])
