"""Tables that format version 1 read by other rules, and later tables for each.

`models/v1_tables` holds what that version wrote for them, with this file run as a script.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import fastboost

STEPS = np.arange(60)
LABELS = (STEPS % 3 == 1) ^ (STEPS % 7 == 0)
AGES = np.array([5, 30, 80])[STEPS % 3]
CITIES = np.array(["Oslo", "", "Lima"])[STEPS % 3]
COLUMNS = {  # the column of the fit, then later ones
    "intervals": [pd.cut(AGES, edges) for edges in ([0, 18, 65, 100], [0.0, 18.0, 65.0, 100.0])],
    "dates": [pd.Categorical(pd.to_datetime(AGES, unit="D"))],
    "tuples": [pd.Categorical([(age, b"x") for age in AGES.tolist()])],
    "numbers_as_text": [(STEPS / 4).astype(str), (STEPS / 8).astype(str), (STEPS // 4).astype(str)],
    "identifiers": [[f"u{i + shift}" for i in STEPS] for shift in (0, 30)],
    "spellings": [CITIES, np.strings.lower(CITIES), np.strings.add(" ", CITIES)],
    "empty_text": [[None] * 60, CITIES, AGES],
    "empty_numbers": [np.full(60, np.nan), AGES],
}


def tables(name):
    return [pd.DataFrame({"c": column, "u": np.sin(STEPS)}) for column in COLUMNS[name]]


def answers(name, model):
    return [model.decision_function(table) for table in tables(name)]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    models = {
        name: fastboost.AdaBoostClassifier(n_estimators=3).fit(tables(name)[0], LABELS)
        for name in COLUMNS
    }
    for name, model in models.items():
        fastboost.save(model, folder / f"{name}.fastboost")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
    np.savez(folder / "answers.npz", **{name: answers(name, models[name]) for name in models})
