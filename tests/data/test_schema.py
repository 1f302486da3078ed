"""A schema comes back whole from storage, and an old one reads tables as it did."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fastboost import DecisionStump, load, save
from fastboost.data import Schema, learn_table

from .stored_tables import COLUMNS, answers

FOLDER = Path(__file__).parent / "models" / "v1_tables"
FRAME = pd.DataFrame({4: ["Oslo", "Lima"] * 10, 2: np.nan})


@pytest.mark.parametrize("name", COLUMNS)
def test_models_of_version_1_give_the_answers_that_they_gave(name, tmp_path):
    model = load(FOLDER / f"{name}.fastboost")
    save(model, tmp_path / "again")
    unpickled = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    with np.load(FOLDER / "answers.npz") as expected:
        for each in (model, unpickled, load(tmp_path / "again")):
            np.testing.assert_allclose(answers(name, each), expected[name], rtol=1e-12)


def test_a_stored_model_reads_tables_by_the_same_rules(tmp_path):
    save(DecisionStump().fit(FRAME, [0, 1] * 10), tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.predict(pd.DataFrame({4: ["oslo", "lima"], 2: "text"})).tolist() == [0, 1]
    with pytest.warns(UserWarning, match="column 4 has categories that fit did not see"):
        model.predict(FRAME.replace({"Oslo": "OSL", "Lima": "LIM"}))
    with pytest.raises(ValueError, match="same order"):
        model.predict(FRAME[[2, 4]])


@pytest.mark.parametrize(
    "change",
    [
        {"n_features": 0},
        {"feature_names": np.array(["a"], object)},
        {"categories": [[2, ["a"]]]},
        {"categories": [[0, [["a"]]]]},
        {"column_labels": [1]},
        {"empty_columns": [-1]},
        {"closed_columns": [0.5]},
        {"exact_match": None},
    ],
    ids=str,
)
def test_a_damaged_state_is_refused(change):
    state = learn_table(FRAME, "any", np.ones)[0].state()
    with pytest.raises(ValueError, match=f"damaged: bad {next(iter(change))}"):
        Schema.from_state(state | change, "any")


def test_plain_numbers_are_not_copied_and_cannot_be_written(rng):
    X = rng.random((5, 2))
    schema, values, _ = learn_table(X, "numbers", np.ones)
    for each in (values, schema.read(X, "Model")):
        assert np.shares_memory(each, X)
        assert not each.flags.writeable
