"""A list of mappings is read as the frame with the same values is."""

from collections import defaultdict
from decimal import Decimal
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

from fastboost import AdaBoostClassifier, AdaBoostRegressor, DecisionTree, Perceptron, plot

ROW = {"age": 0.5, "city": "Oslo", "zone": 2}


@pytest.fixture
def table(rng):
    X = pd.DataFrame(
        {
            "age": np.where(rng.random(300) < 0.1, np.nan, rng.normal(size=300)),
            "city": rng.choice(["Oslo", "Lima", "Pune", None], 300),
            "zone": pd.Categorical(rng.integers(1, 5, 300)),
        }
    )
    return X, (X["age"] > 0) * 1 + (X["city"] == "Oslo") + (X["zone"] == 2) + (
        rng.random(300) < 0.2
    )


@pytest.fixture
def model(table):
    return AdaBoostClassifier(DecisionTree(), n_estimators=10).fit(*table)


def test_records_equal_the_frame_in_any_order_of_keys(model, table):
    X = table[0]
    records = X.iloc[:, ::-1].assign(id="extra").to_dict("records")
    np.testing.assert_array_equal(model.predict_proba(records), model.predict_proba(X))
    singles = [model.predict_proba((MappingProxyType(each),))[0] for each in records[:40]]
    np.testing.assert_array_equal(singles, model.predict_proba(X[:40]))


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("age", [None, np.nan, pd.NA, "", "0.5", Decimal("-0.5"), np.float32(1), True, 2**70]),
        ("city", [None, np.nan, pd.NA, "", " oslo", "Quito", np.str_("Oslo")]),
        ("zone", [None, np.nan, 2.0, "02", np.int8(2), 99, True]),
    ],
)
def test_awkward_cells_are_read_as_in_a_frame(model, column, cells):
    for cell in cells:
        record = ROW | {column: cell}
        expected = model.predict_proba(pd.DataFrame([record], dtype=object))
        np.testing.assert_array_equal(model.predict_proba([record]), expected)


@pytest.mark.parametrize(
    "estimator",
    [
        AdaBoostRegressor(random_state=0),
        Perceptron(random_state=0),
        AdaBoostClassifier(GaussianNB(), random_state=0),
    ],
    ids=repr,
)
@pytest.mark.parametrize("labels", [["u", "v"], [3, 1], ["u"]], ids=str)
def test_a_fit_takes_records(moons, estimator, labels):
    X, y = pd.DataFrame(moons[0][:, : len(labels)], columns=labels), moons[1]
    records, expected = X.to_dict("records"), clone(estimator).fit(X, y).predict(X)
    model = clone(estimator).fit(records, y)
    np.testing.assert_array_equal(model.predict(records), expected)
    np.testing.assert_array_equal(model.predict(X), expected)


def test_a_fit_learns_categories_from_records(table):
    X, y = table[0].drop(columns="zone"), table[1]
    fits = [DecisionTree(5).fit(each, y) for each in (X, X.to_dict("records"))]
    np.testing.assert_array_equal(*(each.predict_proba(X) for each in fits))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([ROW, {"age": 1, "zone": 1}], "no key 'city'"),
        ([defaultdict(float, age=1)], "no key 'city'"),
        ([ROW, [1, "Oslo", 2]], "mixes records with a list"),
        (ROW, r"one record as \[record\]"),
        ([ROW | {"age": "old"}], "'age' holds text"),
        ([ROW | {"age": np.inf}], "infinity in column 'age'"),
        ([ROW | {"age": 10**400}], "too large"),
        ([ROW | {"age": [1, 2]}], "'age' cannot be used"),
        ([ROW | {"city": ["Oslo"]}], "'city' cannot be used"),
        ([ROW | {"city": 3}], "'city' holds numbers"),
    ],
)
def test_bad_records_are_explained(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.predict(X)


def test_a_model_without_names_says_so(moons):
    with pytest.raises(ValueError, match="no column names"):
        Perceptron().fit(*moons).predict([{"u": 1, "v": 2}])


@pytest.mark.parametrize(
    ("X", "message"), [([{"u": 1}, {"u": 2, "v": 3}], "no key 'v'"), ([{}, {}], "one column")]
)
def test_a_fit_needs_the_same_keys_in_all(X, message):
    with pytest.raises(ValueError, match=message):
        DecisionTree().fit(X, [0, 1])


def test_records_with_new_categories_are_explained_and_drawn():
    rows = [{"age": age, "city": city} for age, city in zip(range(6), "ababab", strict=True)]
    model = AdaBoostClassifier().fit(rows, [0, 1, 0, 1, 0, 1])
    new = [{"city": "z", "age": 1}, {"city": None, "age": 2}, {"city": "b", "age": 3}]
    assert model.explain(new, rows).data.tolist() == [[1, "z"], [2, None], [3, "b"]]
    drawn = plot.decision_regions(model, new + rows, ax=Figure().subplots())
    assert len(drawn.points[0].get_offsets()) == 7
