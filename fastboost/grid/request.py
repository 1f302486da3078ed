"""What a grid is asked for: the model, the axes, and the row that fixes the other features."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from ..data import find_feature
from ..data.containers import is_frame
from ..data.spelling import is_missing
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


def find_features(model: Any, features: Sequence[int | str]) -> tuple[int, int]:
    """The indices of two different features.

    Parameters
    ----------
    model : estimator
        Any fitted estimator.
    features : pair of int or str
        Indices or names.

    Returns
    -------
    pair of int
    """
    listed = [features] if isinstance(features, str | Integral) else features
    found = [find_feature(model, feature) for feature in listed]
    if len(found) != 2 or found[0] == found[1]:
        raise ValueError(f"features must be two different features, got {features!r}")
    return found[0], found[1]


def same_labels(labels: Sequence[Any], names: Sequence[Any]) -> bool:
    """Whether a frame has a model's columns, in order.

    Parameters
    ----------
    labels, names : sequence
        The frame's labels and the model's. LightGBM records text, with underscores for spaces.

    Returns
    -------
    bool
    """
    given, known = ([str(label).replace(" ", "_") for label in each] for each in (labels, names))
    return given == known


def read_row(model: Any, pair: tuple[int, int], at: Any) -> Array:
    """The row that fixes the features off the axes.

    Parameters
    ----------
    model : estimator
        Any fitted estimator.
    pair : pair of int
        The features on the axes.
    at : array-like, mapping, one-row data frame or None
        As for `predict_grid`.

    Returns
    -------
    ndarray of shape (n_features,)
        Objects in the model's order of features, with 0 on the two axes.
    """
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
