"""What a grid is asked for: the model, the axes, and the row that fixes the other features."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import is_classifier

from ..data import find_feature
from ..data.containers import is_frame
from ..data.spelling import is_missing
from ..ops._checks import check_choice
from ..ops._runtime import Array

METHODS = {
    "class": "predict",
    "decision": "decision_function",
    "proba": "predict_proba",
    "value": "predict",
}


class Request(NamedTuple):
    """The arguments of `predict_grid`."""

    model: Any
    xs: Any
    ys: Any
    pair: tuple[int, int]  # the indices of the features on the axes
    at: Any
    response: str


def check_response(model: Any, response: str) -> None:
    check_choice(response, "response", METHODS)
    if not hasattr(model, METHODS[response]) or (response == "value") == is_classifier(model):
        raise ValueError(f"response={response!r} is not available for {type(model).__name__}")


def ask(model: Any, rows: Any, response: str) -> Array:
    """Any estimator's response, through its public methods."""
    answers = np.asarray(getattr(model, METHODS[response])(rows))
    if response != "class":
        return answers
    order = np.argsort(model.classes_)
    return order[np.searchsorted(model.classes_, answers.ravel(), sorter=order)]


def find_features(model: Any, features: Sequence[int | str]) -> tuple[int, int]:
    """The indices of two different features."""
    listed = [features] if isinstance(features, str | Integral) else features
    found = [find_feature(model, feature) for feature in listed]
    if len(found) != 2 or found[0] == found[1]:
        raise ValueError(f"features must be two different features, got {features!r}")
    return found[0], found[1]


def same_labels(labels: Sequence[Any], names: Sequence[Any]) -> bool:
    """Whether a frame's labels are a model's names. LightGBM's have underscores for spaces."""
    given, known = ([str(label).replace(" ", "_") for label in each] for each in (labels, names))
    return given == known


def read_row(model: Any, pair: tuple[int, int], at: Any) -> Array:
    """The row `at` as objects in the model's order of features, with 0 on the two axes."""
    names, count = list(getattr(model, "feature_names_in_", ())), model.n_features_in_
    if at is None and count > 2:
        raise ValueError(
            f"the model has {count} features, so at must give a row that fixes the rest"
        )
    if is_frame(at):
        frame = nw.from_native(at, eager_only=True)
        is_named = names and len(frame) == 1 and not same_labels(frame.columns, names)
        at = frame.rows(named=True)[0] if is_named else frame.rows()
    elif names and hasattr(at, "to_dict") and set(map(str, at.index)) & set(names):
        at = at.to_dict()
    if at is None or isinstance(at, Mapping):
        keys, given = names or range(count), at or {}
        absent = [key for i, key in enumerate(keys) if key not in given and i not in pair]
        if absent:
            raise ValueError(f"at has no value for {absent[0]!r}")
        at = [given.get(key) for key in keys]
    row = np.array(at, dtype=object)
    if row.shape not in ((count,), (1, count)):
        raise ValueError(f"at must be one row of {count} values, got shape {row.shape}")
    row = np.array([math.nan if is_missing(value) else value for value in row.flat], dtype=object)
    row[list(pair)] = 0.0
    return row
