"""Labels come back as they were given, and a missing one is refused."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.dtypes import StringDType

from fastboost import AdaBoostClassifier, DecisionStump, RegressionTree

MISSING_NUMBERS = [
    [1, np.nan],
    [1, None],
    [1, pd.NA],
    [1, Decimal("NaN")],
    np.ma.array([1, 2], mask=[0, 1]),
    pd.array([1, None]),
    pl.Series([1, None]),
    pa.array([True, None]),
]
MISSING_TEXT = [
    *(["a", mark] for mark in (None, np.nan, np.float32("nan"), pd.NA, pd.NaT, "")),
    [["a"], [np.nan]],
    np.array(["a", np.nan]),
    np.array(["a", pd.NA]).astype(str),
    np.array(["a", None], StringDType(na_object=None)),
    np.array(["a", np.nan], StringDType(na_object=np.nan)),
    np.array(["2020-01-01", "NaT"], "M8[D]"),
    np.ma.array(["a", "b"], mask=[0, 1]),
    pd.Series(["a", None]),
    pd.Categorical(["a", None]),
    pl.Series(["a", None]),
    pl.Series(["a", None], dtype=pl.Categorical),
    pa.chunked_array([["a"], [None]], pa.string()),
    pa.array(["a", None]).dictionary_encode(),
    pa.chunked_array([pa.array(["a", None]).dictionary_encode()]),
]


@pytest.mark.parametrize("y", [*MISSING_NUMBERS, *MISSING_TEXT])
def test_a_missing_label_is_refused(y):
    with pytest.raises(ValueError, match=r"\by\b.*(missing|NaN)"):
        AdaBoostClassifier().fit([[0], [1]], y)


@pytest.mark.parametrize("y", MISSING_NUMBERS)
def test_a_missing_target_is_refused(y):
    with pytest.raises(ValueError, match=r"\by\b.*(missing|NaN)"):
        RegressionTree().fit([[0], [1]], y)


def test_the_word_none_is_a_class():
    assert DecisionStump().fit([[0], [1]], ["None", "Mild"]).classes_.tolist() == ["Mild", "None"]


@pytest.mark.parametrize(
    "y",
    [
        pd.Series(["b", "a"]),
        pd.Categorical(["b", "a"]),
        pl.Series(["b", "a"]),
        [True, False],
        [2.0, -1.0],
    ],
)
def test_labels_come_back_as_given(y):
    assert list(AdaBoostClassifier().fit([[0], [1]], y).predict([[0], [1]])) == list(y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "labels", [pd.array([2**60, 2**60 + 1]), pd.array([f"c{i:02}" for i in range(30)])]
)
def test_nullable_labels_keep_their_values(labels):
    y = pd.Series(labels).repeat(5)
    assert DecisionStump().fit(np.arange(len(y))[:, None], y).classes_.tolist() == list(labels)
