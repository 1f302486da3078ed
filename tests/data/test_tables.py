"""Data as people have it gives the same result as clean data, or a message that names the cause."""

import datetime
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    Perceptron,
    SmoothSVC,
)

from ..strategies import awkward_table, noisy_labels


def _scores(X, y, depth=2):
    return AdaBoostClassifier(DecisionTree(depth), n_estimators=10).fit(X, y).decision_function(X)


@pytest.fixture
def people(rng):
    columns = {
        "city": rng.choice(["Oslo", "Lima", "北京", "Pune", None], 300).tolist(),
        "age": rng.choice([*range(18, 70), None], 300).tolist(),
        "member": rng.choice([True, False, None], 300).tolist(),
    }
    signal = [
        (city in ("Oslo", "北京")) + (age or 0) / 50 + bool(member)
        for city, age, member in zip(*columns.values(), strict=True)
    ]
    return columns, signal + rng.standard_normal(300) / 2 > 1.6


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.int16),
        lambda X: X.astype(">f8"),
        lambda X: X.astype(object),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        pd.DataFrame,
        lambda X: pd.DataFrame(X).convert_dtypes(),
        pl.DataFrame,
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
    ],
)
def test_every_form_of_a_table_gives_the_same_model(rng, convert):
    X = rng.integers(-40, 40, (300, 5)) * (rng.random((300, 5)) < 0.6) * 1.0
    y = noisy_labels(rng, X, 3)
    np.testing.assert_allclose(_scores(convert(X), y), _scores(X, y), atol=1e-12)


@pytest.mark.parametrize("depth", [1, 9])
def test_sparse_equals_dense_with_missing_values(rng, depth):
    X = awkward_table(rng, 2000, 8, missing=True) * (rng.random((2000, 8)) < 0.3)
    y = noisy_labels(rng, X, 2)
    np.testing.assert_allclose(
        _scores(sparse.csr_array(X), y, depth), _scores(X, y, depth), atol=1e-9
    )


def test_duplicate_sparse_entries_are_summed():
    X = sparse.csr_array(([1.0, 1, 1, 0], [0, 0, 0, 0], [0, 2, 3, 4]), shape=(3, 1))
    model = DecisionStump().fit(X, [1, 0, 0])
    assert (model.threshold_, model.predict(X).tolist(), X.nnz) == (1.5, [1, 0, 0], 4)


def _peak_of_fit(X, y):
    model = AdaBoostClassifier(n_estimators=5).fit(X, y)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_sparse_input_is_never_made_dense(rng):
    X = sparse.random_array((20_000, 50_000), density=2e-4, format="csr", rng=rng)
    assert _peak_of_fit(X, rng.integers(2, size=20_000)) < 200 * X.nnz


@pytest.mark.parametrize(("dtype", "order"), [("f4", "C"), ("i4", "C"), ("f8", "F")])
def test_fit_needs_less_memory_than_the_table_as_float64(rng, dtype, order):
    X = (1000 * rng.standard_normal((100_000, 30))).astype(dtype, order)
    assert _peak_of_fit(X, X[:, 0] > X[:, 1]) < 8 * X.size


def test_missing_or_not_is_a_split():
    X, y = [[0], [1], [np.nan], [np.nan]], [0, 0, 1, 1]
    assert AdaBoostClassifier().fit(X, y).predict([*X, [99]]).tolist() == [*y, 0]


@pytest.mark.parametrize("side", [0, 1])
def test_the_side_of_missing_values_is_learned(side):
    assert (
        DecisionStump().fit([[0], [1], [2], [3], [np.nan]], [0, 0, 1, 1, side]).predict([[np.nan]])
        == side
    )


@pytest.mark.parametrize(
    "convert",
    [
        lambda c: pd.DataFrame(c, dtype=object),
        lambda c: pd.DataFrame(c).astype({"city": "category", "age": "Int64", "member": "boolean"}),
        lambda c: pd.DataFrame(c).astype({"city": "string"}),
        pl.DataFrame,
        lambda c: pl.DataFrame(c).cast({"city": pl.Categorical}),
        lambda c: pl.DataFrame(c).cast({"city": pl.Enum(["unused", *set(c["city"]) - {None}])}),
    ],
)
def test_frames_of_any_dtype_agree(people, convert):
    columns, y = people
    expected = _scores(pd.DataFrame(columns), y)
    np.testing.assert_array_equal(_scores(convert(columns), y), expected)
    assert np.mean((expected > 0) == y) > 0.8


def test_categories_are_split_as_sets():
    X, y = pd.DataFrame({"c": [*"abcd", None]}), [0, 1, 0, 1, 1]
    model = DecisionStump().fit(X, y)
    assert model.predict(X).tolist() == y
    assert model.predict(pd.DataFrame({"c": ["new", "c"]})).tolist() == [1, 0]


def test_deep_trees_on_categories_agree_between_fit_and_predict(rng):
    X = pd.DataFrame(rng.integers(12, size=(3000, 4))).astype("category").drop_duplicates()
    y = rng.integers(4, size=len(X))
    assert DecisionTree(None).fit(X, y).score(X, y) == 1
    model = AdaBoostRegressor(random_state=0).fit(X, X[0].astype(int) % 3)
    assert model.score(X, X[0].astype(int) % 3) == 1


def test_column_names_are_checked(people):
    X = pd.DataFrame(people[0])
    with pytest.raises(ValueError, match="feature names"):
        AdaBoostClassifier().fit(X, people[1]).predict(X.iloc[:, ::-1])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("kind", [datetime.date, datetime.datetime])
def test_dates_are_named(frame, kind):
    X = frame({"x": [1, 2], "born": [kind(2020, 1, 1), kind(2021, 1, 1)]})
    with pytest.raises(ValueError, match="'born'"):
        AdaBoostClassifier().fit(X, [0, 1])


def test_too_many_common_categories_are_named():
    X = pd.DataFrame({"shop": [f"s{i}" for i in range(40_000)]})
    with pytest.raises(ValueError, match="'shop' has 40,000 categories"):
        AdaBoostClassifier().fit(X, np.arange(40_000) % 2, np.full(40_000, 10))


def test_text_in_a_numeric_column_is_named():
    model = DecisionStump().fit(pd.DataFrame({"x": [1, 2]}), [0, 1])
    with pytest.raises(ValueError, match="'x' holds text"):
        model.predict(pd.DataFrame({"x": ["?"]}))


@pytest.mark.parametrize("model", [Perceptron(), AdaBoostClassifier(SmoothSVC())])
@pytest.mark.parametrize("column", [[1, np.nan], ["a", "b"], [1, np.inf]])
def test_margin_learners_name_the_column_they_cannot_take(model, column):
    with pytest.raises(ValueError, match="'odd'"):
        model.fit(pd.DataFrame({"x": [1, 2], "odd": column}), [0, 1])


@pytest.mark.parametrize("convert", [np.array, np.asfortranarray, sparse.csr_array])
def test_infinity_is_refused(convert):
    good, bad = convert([[0.0, 1], [1, 1]]), convert([[0, 1], [1, -np.inf]])
    with pytest.raises(ValueError, match="infinity in column 1"):
        AdaBoostClassifier().fit(bad, [0, 1])
    with pytest.raises(ValueError, match="infinity in column 1"):
        AdaBoostClassifier().fit(good, [0, 1]).predict(bad)


def test_numbers_in_a_text_column_are_named():
    model = DecisionStump().fit(pd.DataFrame({"doors": ["2", "4", "5more"]}), [0, 1, 0])
    with pytest.raises(ValueError, match="'doors' holds numbers"):
        model.predict(pd.DataFrame({"doors": [2, 4]}))


def test_a_text_column_that_was_empty_takes_new_categories():
    model = DecisionStump().fit(pd.DataFrame({"x": [0, 1], "note": [None, None]}), [0, 1])
    assert model.predict(pd.DataFrame({"x": [0, 1], "note": ["a", None]})).tolist() == [0, 1]


def test_a_polars_text_column_of_nulls_is_missing():
    model = DecisionStump().fit(pl.DataFrame({"c": ["a", None, "b"]}), [0, 1, 0])
    assert model.predict(pl.DataFrame({"c": [None]}, {"c": pl.String})).tolist() == [1]


@pytest.mark.parametrize("values", [["x", "y"], [1, 10]])
def test_arrow_dictionaries_keep_the_type_of_their_values(values):
    frame = pd.DataFrame({"c": pd.Categorical([*values, None])})
    model, table = DecisionStump().fit(frame, [0, 1, 1]), pa.Table.from_pandas(frame)
    assert model.predict(table).tolist() == [0, 1, 1]
    assert model.predict(table.slice(2)).tolist() == [1]


def test_a_wide_frame_with_one_text_column_keeps_its_columns_in_place(rng):
    X = rng.integers(9, size=(600, 1000)) * 1.0
    frame, y = pd.DataFrame(X).astype({3: "int8", 997: "float32"}), X[:, 997] > X[:, 3]
    frame[500], X[:, 500] = "text", 0
    np.testing.assert_array_equal(_scores(frame, y), _scores(X, y))


def test_an_array_of_objects_equals_its_frame(people):
    X = pd.DataFrame(people[0])
    np.testing.assert_array_equal(_scores(X.to_numpy(), people[1]), _scores(X, people[1]))


@pytest.mark.parametrize("dtypes", [("Float32", "Int32"), ("Int64", "Int64"), ("Float64", "Int64")])
def test_a_polars_frame_of_numbers_with_nulls_equals_its_array(rng, dtypes):
    X = rng.integers(50, size=(100, 2)) + np.array([0.0, 2**25])
    X[rng.random(X.shape) < 0.1], y = np.nan, rng.integers(2, size=100)
    frame = pl.DataFrame(X, schema=["a", "b"]).fill_nan(None)
    frame = frame.cast({name: getattr(pl, kind) for name, kind in zip("ab", dtypes, strict=True)})
    ours, theirs = (AdaBoostClassifier().fit(t, y).decision_function(t) for t in (frame, X))
    assert (ours == theirs).all()


@pytest.mark.parametrize(
    ("model", "method"),
    [
        *((AdaBoostClassifier(), name) for name in ("predict", "staged_predict", "contributions")),
        *((AdaBoostClassifier(), name) for name in ("margins", "staged_sample_weights")),
        (AdaBoostClassifier(make_pipeline(DecisionStump()), random_state=0), "staged_predict"),
        (DecisionTree(), "apply"),
    ],
)
def test_infinity_is_named_by_its_column(model, method):
    X, y = pd.DataFrame({"height": range(6), "age": [4.0, 3, 2, 1, 7, 0]}), [0, 0, 1, 1, 0, 1]
    labels = [y] if method in ("margins", "staged_sample_weights") else []
    with pytest.raises(ValueError, match="infinity in column 'age'"):
        list(getattr(model.fit(X, y), method)(X.assign(age=np.inf), *labels))
