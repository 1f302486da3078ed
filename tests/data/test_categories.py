"""Which columns are categories, which categories count, and which values match them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fastboost import AdaBoostClassifier, DecisionStump, DecisionTree
from fastboost.data import learn_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NUMBERS = [str(number) for number in range(100, 200)]


def _learn(column, weights=None):
    X = pd.DataFrame({"c": column})
    return learn_table(X, "any", np.ones if weights is None else lambda _: np.array(weights))


def _categories(column, weights=None):
    return _learn(column, weights)[0].categories.get(0)


def _codes(known, later):
    codes = _learn(known)[0].read(pd.DataFrame({"c": later}), "Model")[:, 0]
    return [None if np.isnan(code) else int(code) for code in codes]


@pytest.mark.parametrize("n_rows", [200, 40_000])
@pytest.mark.parametrize(("form", "dtype"), [("u{}", "str"), ("{:06}", object), ("{}", "category")])
def test_a_column_of_identifiers_is_ignored(rng, n_rows, form, dtype):
    X = pd.DataFrame(rng.standard_normal((n_rows, 2)), columns=["u", "v"])
    y, model = X["u"] + rng.standard_normal(n_rows) > 0, AdaBoostClassifier(n_estimators=3)
    expected = model.fit(X, y).decision_function(X)
    X.insert(0, "id", pd.Series([form.format(i) for i in range(n_rows)], dtype=dtype))
    with pytest.warns(UserWarning, match="'id' looks like identifiers"):
        model.fit(X, y)
    for later in (X, X.assign(id=1.5)):
        np.testing.assert_allclose(model.decision_function(later), expected)


def test_rare_categories_count_as_missing_only_among_many():
    common, rare = ["a"] * 90 + ["b"] * 10, ["c"] * 9 + [f"r{i}" for i in range(30)]
    schema, values, _ = _learn(common + rare)
    assert schema.categories == {0: ["a", "b"]}
    assert np.isnan(values[:, 0]).tolist() == [False] * 100 + [True] * 39
    assert len(_categories(common + rare[:-1])) == 32


@pytest.mark.parametrize("seed", range(5))
def test_an_integer_weight_is_that_many_rows(seed):
    rng = np.random.default_rng(seed)
    column, weights = (
        np.char.add("c", rng.integers(50, size=300).astype(str)),
        rng.integers(6, size=300),
    )
    assert _categories(column, weights) == _categories(column.repeat(weights))


@pytest.mark.parametrize("weight", [1e-3, 12.5])
def test_any_other_weight_is_one_row(weight):
    column = [f"c{i}" for i in range(40)] + ["a"] * 100
    assert _categories(column, [weight] * 140) == ["a"]


@pytest.mark.parametrize(
    ("kept", "weightless"),
    [
        (["a", "b"], [f"c{i}" for i in range(40)]),
        (NUMBERS, ["?", "1,5", "007"]),
        (NUMBERS[:3], NUMBERS[3:]),
        ([1, 2], ["a"]),
        ([None], ["a"]),
        ([np.nan], [1.0]),
    ],
)
def test_rows_of_weight_zero_have_no_say(kept, weightless):
    schema, values, _ = _learn(weightless + kept, [0] * len(weightless) + [1] * len(kept))
    alone, expected, _ = _learn(kept)
    assert str(schema.state()) == str(alone.state())
    np.testing.assert_array_equal(values[len(weightless) :], expected)


@pytest.mark.parametrize(
    "column",
    [
        NUMBERS[:32],
        ["1.1", "1.2", "2.0"],
        ["1", "2", "?"],
        ["1,5", "2,5"],
        pd.Categorical(NUMBERS * 10),
        [*NUMBERS, "099"] * 10,
        [f"2024_{i}" for i in range(40)] * 10,
        [*NUMBERS, *(f"A/{i}" for i in range(30))] * 10,
    ],
)
def test_codes_stay_categories(column):
    assert _categories(column) == sorted(set(column))


@pytest.mark.parametrize(
    "column", [NUMBERS[:33], [f" {i / 10}" for i in range(11)], [*NUMBERS, "-1e3", 2.5]]
)
def test_quantities_as_text_are_numbers(column):
    schema, values, _ = _learn([*column, "", "nan", None])
    assert not schema.categories
    np.testing.assert_array_equal(values[:, 0], [*map(float, column), *[np.nan] * 3])


@pytest.mark.parametrize("stray", ["?", "n/a", "-", "<5", "#DIV/0!"])
@pytest.mark.parametrize("numbers", [NUMBERS, [i / 4 for i in range(15)]])
def test_stray_text_among_numbers_is_named(stray, numbers):
    with pytest.raises(ValueError, match=r"'c' holds numbers, but .*na_values") as error:
        _learn([*numbers, *[stray] * 200])
    assert repr(stray) in str(error.value)


@pytest.mark.parametrize(
    "form",
    [
        "{},5",
        "1.{},25",
        "1,{}",
        "1 {}",
        "1'{}.5",
        "${}",
        "{} €",
        "{}%",
        "{}.5-",
        "({})",
        "{}\N{FULLWIDTH FULL STOP}5",
    ],
)
@pytest.mark.parametrize("n_plain", [0, 90])
def test_numbers_in_another_format_are_named(form, n_plain):
    column = NUMBERS[:n_plain] + [form.format(number) for number in NUMBERS[n_plain:]]
    with pytest.raises(ValueError, match="'c' holds numbers written like") as error:
        _learn(column)
    assert repr(column[n_plain]) in str(error.value)


def test_a_category_matches_apart_from_case_and_outer_spaces():
    later = [" Oslo", "oslo", "OSLO\t", "Os lo", "Malmo\N{COMBINING DIAERESIS}", "lima"]
    assert _codes([" Lima", "Malmö", "Oslo"], later) == [2, 2, 2, None, 1, 0]


def test_a_spelling_that_matches_two_categories_is_missing():
    assert _codes(["Ab", "aB"], ["aB", "Ab", "ab"]) == [1, 0, None]


def test_codes_match_as_numbers_and_as_text():
    assert _codes(["01", "2"], [2.0, 1]) == _codes(pd.Categorical([1, 2]), ["2.0", "1"]) == [1, 0]
    assert _codes(["False", "True"], [True, False]) == [1, 0]
    assert _categories([1, "1", "a"]) == [1, "a"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda c: c,
        lambda c: c.astype(object),
        lambda c: c.astype(str),
        lambda c: pd.IntervalIndex(c),
    ],
)
def test_intervals_match_by_value(convert):
    ages = [5, 30, 80]
    known, later = pd.cut(ages, [0, 18, 65, 100]), pd.cut(ages, [0.0, 18.0, 65.0, 100.0])
    assert _codes(known, convert(later)) == _codes(convert(later), known) == [0, 1, 2]
    assert _codes(known, convert(pd.cut(ages, [0, 18, 65, 100], right=False))) == [None] * 3


def test_mostly_new_categories_are_reported():
    model = DecisionStump().fit(pd.DataFrame({"city": ["Oslo", "Lima"] * 20}), [0, 1] * 20)
    with pytest.warns(UserWarning, match="'city' .* such as 'OSL', in 30 of 40 rows") as caught:
        model.predict(pd.DataFrame({"city": ["OSL"] * 30 + ["Lima"] * 10}))
    assert caught[0].filename == __file__
    for usual in (["Quito"] * 5, ["Quito", "Oslo", "Lima"] * 20, [None] * 50 + ["", "Quito"]):
        model.predict(pd.DataFrame({"city": usual}))


def test_new_categories_are_expected_where_fit_saw_many_rare_ones():
    assert _codes(["a"] * 60 + [f"r{i}" for i in range(40)], ["new"] * 50) == [None] * 50


@pytest.mark.parametrize("dtype", [float, object, "str", "category", "Int64"])
@pytest.mark.parametrize("later", [["a", None], [1.5, 2], pd.to_datetime(["2020", "2021"])])
def test_a_column_that_was_empty_is_ignored(dtype, later):
    X = pd.DataFrame({"note": pd.Series([None, None], dtype=dtype), "x": [0, 1]})
    model = DecisionTree().fit(X, [0, 1])
    assert model.predict(X.assign(note=later)).tolist() == [0, 1]
    assert model.predict(pl.DataFrame({"note": ["a", "b"], "x": [0, 1]})).tolist() == [0, 1]


def test_a_column_with_one_value_is_not_empty():
    with pytest.raises(ValueError, match="'c' holds text, such as 'a'"):
        _codes([np.nan] * 999 + [1.0], ["a"])
