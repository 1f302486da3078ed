"""One table gives one answer, in whatever container it comes, at fit and at predict."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.dtypes import StringDType
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import KNeighborsClassifier

from fastboost import AdaBoostClassifier, DecisionStump, DecisionTree, Perceptron
from fastboost.data import count_rows, learn_table, take_rows

pytestmark = pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")


def _cells(columns):
    return np.array(list(columns.values()), dtype=object).T


def _masked(columns):
    cells = _cells(columns)
    return np.ma.array(np.where(pd.isna(cells), 7, cells), mask=pd.isna(cells))


def _arrow_backed(table):
    return table.to_pandas(types_mapper=pd.ArrowDtype)


CONTAINERS = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda c: pd.DataFrame(c, dtype=object),
    "pandas nullable": lambda c: pd.DataFrame(c).convert_dtypes(),
    "pandas on Arrow": lambda c: _arrow_backed(pa.table(c)),
    "values with NA": lambda c: pd.DataFrame(c).convert_dtypes().to_numpy(),
    "Polars": pl.DataFrame,
    "Arrow": pa.table,
    "Arrow chunks": lambda c: pa.Table.from_batches(pa.table(c).to_batches(7)),
    "Arrow batch": pa.record_batch,
    "objects": _cells,
    "lists": lambda c: _cells(c).tolist(),
    "masked": _masked,
}
NUMERIC_CONTAINERS = CONTAINERS | {
    "floats": lambda c: _cells(c).astype(float),
    "masked floats": lambda c: _masked(c).astype(float),
    "CSR": lambda c: sparse.csr_array(_cells(c).astype(float)),
    "COO": lambda c: sparse.coo_matrix(_cells(c).astype(float)),
}
TEXT_CONTAINERS = {
    "str": lambda c: _cells(c).astype(str),
    "StringDType": lambda c: _cells(c).astype(float).astype(StringDType()),
    "bytes": lambda c: _cells(c).astype(float).astype("S"),
    "lists of str": lambda c: _cells(c).astype(str).tolist(),
    "pandas str": lambda c: pd.DataFrame(c).astype(str),
    "NA as str": lambda c: pd.DataFrame(c).convert_dtypes().to_numpy().astype(str),
    "Polars str": lambda c: pl.DataFrame(c).cast(pl.String),
}


def _draw(rng, kinds):
    """Columns of these kinds in a random order, some with missing values, and labels."""
    pools = {
        "float": rng.standard_normal(100).tolist(),
        "int": rng.integers(-500, 500, 100).tolist(),
        "bool": [True, False],
        "text": ["Oslo", "oslo", "北京", "2"],
        "code": [1, 2, 3, 40],
        "empty": [None],
    }
    columns, signal = {}, np.zeros(150)
    for kind in rng.permutation(kinds).tolist():
        pool = pools[kind] + [None] * rng.choice([0, 1 + len(pools[kind]) // 10])
        picks = rng.integers(len(pool), size=150)
        columns[kind] = [pool[pick] for pick in picks]
        signal += rng.standard_normal(len(pool))[picks]
    return columns, signal > np.median(signal)


def _fit(X, y):
    return AdaBoostClassifier(DecisionTree(2), n_estimators=4).fit(X, y)


def _assert_one_answer(containers, columns, y):
    frame = pd.DataFrame(columns)
    model = _fit(frame, y)
    expected = model.decision_function(frame)
    for name, convert in containers.items():
        answers = (
            model.decision_function(convert(columns)),
            _fit(convert(columns), y).decision_function(frame),
        )
        np.testing.assert_allclose(answers, [expected] * 2, atol=1e-12, err_msg=name)
        first = convert({label: column[:1] for label, column in columns.items()})
        assert model.decision_function(first) == pytest.approx(expected[:1]), name


@pytest.mark.parametrize("seed", range(4))
def test_a_mixed_table_gives_one_answer(seed):
    kinds = ["float", "int", "bool", "text", "code", "empty"]
    _assert_one_answer(CONTAINERS, *_draw(np.random.default_rng(seed), kinds))


@pytest.mark.parametrize("seed", range(4))
def test_a_numeric_table_gives_one_answer_even_as_text(seed):
    columns, y = _draw(np.random.default_rng(seed), ["float", "int", "empty"])
    _assert_one_answer(NUMERIC_CONTAINERS | TEXT_CONTAINERS, columns, y)


@pytest.mark.parametrize("seed", range(4))
def test_number_categories_are_matched_in_every_container(seed):
    columns, y = _draw(np.random.default_rng(seed), ["code", "float"])
    frame = pd.DataFrame(columns).astype({"code": "category"})
    model = _fit(frame, y)
    for name, convert in (NUMERIC_CONTAINERS | TEXT_CONTAINERS).items():
        np.testing.assert_array_equal(
            model.decision_function(convert(columns)), model.decision_function(frame), name
        )


def test_a_perceptron_reads_numbers_as_text(rng):
    X = np.column_stack((rng.standard_normal(50), rng.integers(3, size=50)))
    text, plain = (Perceptron(random_state=0).fit(t, X[:, 0] > 0) for t in (X.astype(str), X))
    np.testing.assert_array_equal(text.decision_function(X.astype(str)), plain.decision_function(X))


WORDS, CODES = ["b", None, "a", "c", "a"], [30, None, 10, 20, 10]
ARROW_COLUMNS = [
    *((pa.array(WORDS, kind), WORDS) for kind in (pa.large_string(), pa.string_view())),
    (pa.array(WORDS).dictionary_encode(), WORDS),
    (pa.array(WORDS).dictionary_encode("encode"), WORDS),
    (
        pa.chunked_array([pa.array(part).dictionary_encode() for part in (WORDS[:3], WORDS[3:])]),
        WORDS,
    ),
    (pa.array(CODES).dictionary_encode(), pd.Categorical(CODES)),
    (pa.DictionaryArray.from_arrays([2, None, 1, 3, 1], [5, 10, 30, 20]), pd.Categorical(CODES)),
    *((pa.array(CODES).cast(kind), CODES) for kind in (pa.uint8(), pa.float16(), pa.float32())),
    (pa.array([Decimal("0.1"), None, Decimal("2.3")]), [0.1, None, 2.3]),
    (pa.array([2**62 + 1, None, 3]), [2.0**62, None, 3]),
    (pa.array([2**64 - 1, 3], pa.uint64()), [2.0**64, 3]),
    (pa.array([True, None, False]), [1, None, 0]),
    (pa.array([1.0, np.nan, None]), [1, None, None]),
    (pa.nulls(3), [np.nan] * 3),
]


@pytest.mark.parametrize("convert", [pa.table, _arrow_backed])
@pytest.mark.parametrize(
    ("column", "plain"), ARROW_COLUMNS, ids=lambda c: str(getattr(c, "type", ""))
)
def test_arrow_columns_are_read_as_in_pandas(convert, column, plain):
    X = convert(pa.table({"c": column}))
    schema, expected, _ = learn_table(pd.DataFrame({"c": plain}), "any", np.ones)
    learned, values, _ = learn_table(X, "any", np.ones)
    assert learned.categories == schema.categories
    np.testing.assert_array_equal([values, schema.read(X, "Model")], [expected] * 2)


@pytest.mark.parametrize("convert", [pa.table, _arrow_backed])
@pytest.mark.parametrize(
    "column",
    [
        *(pa.array([1, 2], kind) for kind in (pa.date32(), pa.time32("s"), pa.duration("ns"))),
        pa.array([[1], [2]]),
        pa.array([b"a", b"b"]),
        pa.array([{"a": 1}, {"a": 2}]),
    ],
    ids=lambda column: str(column.type),
)
def test_other_arrow_columns_are_named(convert, column):
    with pytest.raises(ValueError, match="'odd'"):
        DecisionStump().fit(convert(pa.table({"odd": column})), [0, 1])


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.int64, np.float32, np.float64])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix])
def test_a_sparse_matrix_in_any_form_equals_its_array(rng, dtype, kind):
    data = rng.uniform(0, 127, 120).astype(dtype)
    indices = np.tile(rng.integers(30, size=(30, 2)), 2).ravel()  # unsorted, and each one twice
    X = kind((data, indices.copy(), np.arange(0, 121, 4)), shape=(30, 30))
    schema, values, _ = learn_table(X, "any", np.ones)
    for each in (values, schema.read(X, "Model")):
        assert each.has_canonical_format
        np.testing.assert_array_equal(each.toarray(), X.toarray())
    np.testing.assert_array_equal(X.indices, indices)


@pytest.mark.parametrize("learner", [None, KNeighborsClassifier(1)])
@pytest.mark.parametrize("labels", [[0, 1], [7, 3], [0.5, 1.5], [("a", 1), ("a", 2)]])
def test_labels_that_are_not_text_are_checked_too(moons, learner, labels):
    X = pd.DataFrame(moons[0], columns=pd.Index(labels))
    model = AdaBoostClassifier(learner, n_estimators=2, random_state=0).fit(X, moons[1])
    np.testing.assert_array_equal(model.predict(X), model.predict(moons[0]))
    with pytest.raises(ValueError, match=r"feature names.*same order"):
        model.predict(X.iloc[:, ::-1])


@pytest.mark.parametrize("convert", [pa.table, pa.record_batch, pl.DataFrame])
def test_a_resampled_foreign_learner_takes_any_frame(moons, convert):
    columns, model = (
        dict(zip("uv", moons[0].T, strict=True)),
        AdaBoostClassifier(KNeighborsClassifier(), n_estimators=3, random_state=0),
    )
    ours, plain = (
        model.fit(X, moons[1]).decision_function(X) for X in (convert(columns), moons[0])
    )
    np.testing.assert_array_equal(ours, plain)


@pytest.mark.parametrize("name", NUMERIC_CONTAINERS)
@pytest.mark.parametrize("accepts", ["any", "raw"])
@pytest.mark.parametrize("rows", [np.array([2, 0, 2]), slice(1, None), slice(None, None, -2)])
def test_rows_can_be_taken_from_any_table(name, accepts, rows):
    columns = {"u": [1.0, 2.0, 3.0], "v": [4.0, 5.0, 6.0]}
    values = learn_table(NUMERIC_CONTAINERS[name](columns), accepts, np.ones)[1]
    some = take_rows(values, rows)
    assert (type(some), count_rows(some)) == (type(values), len(np.arange(3)[rows]))
    dense = some.toarray() if sparse.issparse(some) else np.asarray(some)
    np.testing.assert_array_equal(dense, _cells(columns)[rows])


class _Images(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[:, 1, 2] > 0


def test_a_foreign_learner_may_take_three_dimensions(rng):
    X = rng.standard_normal((30, 2, 3))
    model = AdaBoostClassifier(_Images(), random_state=0).fit(X, X[:, 1, 2] > 0)
    assert model.score(X, X[:, 1, 2] > 0) == 1
    with pytest.raises(ValueError, match="1 features, but AdaBoostClassifier is expecting 2"):
        model.predict(X[:, :1])


def test_a_sparse_matrix_with_a_bad_index_is_refused_before_it_is_converted():
    X = sparse.csc_array(np.eye(4))
    model = DecisionTree().fit(X, [0, 1, 0, 1])
    X.indices[2] = 10**9
    with pytest.raises(ValueError, match="not a valid sparse matrix"):
        model.predict(X)
