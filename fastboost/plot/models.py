"""What plots ask of any fitted estimator or pipeline, through its public methods."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from ..data import take_rows
from ..data.containers import is_frame, open_raw
from ..grid.request import check_response

_SAMPLE_ROWS = 100
_MOST_SHUFFLED = 64  # features; each costs a prediction of the sample


def choose_response(model: Any, response: str | None) -> str:
    response = response or ("class" if is_classifier(model) else "value")
    check_response(model, response)
    return response


def last_step(model: Any) -> Any:
    return last_step(model[-1]) if isinstance(model, Pipeline) else model


def rows_for_last_step(model: Any, X: Any) -> Any:
    if not isinstance(model, Pipeline):
        return X
    return rows_for_last_step(model[-1], model[:-1].transform(X) if len(model) > 1 else X)


def after_rounds(model: Any, n_rounds: int) -> Any:
    """An ensemble, or a pipeline that ends in one, as it stood then."""
    if not isinstance(model, Pipeline):
        return model.truncated(n_rounds)
    *transforms, (name, last) = model.steps
    return Pipeline([*transforms, (name, after_rounds(last, n_rounds))])


def leading_pair(model: Any, X: Any, values: Any, at: Any, barred: list[int]) -> tuple[int, ...]:
    """The two features that matter most to the model, in its order. `values` is X as numbers."""
    count = values.shape[1]
    rows = np.unique(np.linspace(0, values.shape[0] - 1, _SAMPLE_ROWS).astype(int))
    sample = np.ma.masked_invalid(as_dense(values[rows]).astype(np.float64))
    spreads = sample.std(axis=0).filled(0.0)
    importances: Any = getattr(model, "feature_importances_", None)
    if np.shape(importances) != (count,):
        importances = _shuffle_effects(model, as_dense(take_rows(open_raw(X), rows)), spreads)
    is_free = np.ones(count, bool)
    if isinstance(at, Mapping):  # it leaves out the features that are meant to vary
        is_free[:] = [key not in at for key in getattr(model, "feature_names_in_", range(count))]
    is_allowed = ~np.isin(np.arange(count), barred)
    order = np.lexsort((spreads == 0, -np.asarray(importances, np.float64), ~is_free, ~is_allowed))
    return tuple(sorted(order[:2].tolist()))


def _shuffle_effects(model: Any, sample: Any, spreads: NDArray[Any]) -> NDArray[Any]:
    """How far the model's answers move when one column of the sample is shuffled."""
    methods = ("predict_proba", "decision_function", "predict")
    ask = getattr(model, next(name for name in methods if hasattr(model, name)))
    promise = spreads
    if np.shape(coef := as_dense(getattr(model, "coef_", ())))[-1:] == spreads.shape:
        promise = spreads * np.abs(np.atleast_2d(coef)).sum(axis=0)
    before, effects = np.asarray(ask(sample)), np.zeros(len(spreads))
    order = np.random.default_rng(0).permutation(len(sample))
    for feature in np.argsort(-promise, kind="stable")[:_MOST_SHUFFLED]:
        if promise[feature]:
            after = np.asarray(ask(_shuffle(sample, feature, order)))
            effects[feature] = np.mean(
                np.abs(after - before) if before.dtype.kind == "f" else after != before
            )
    return effects


def _shuffle(table: Any, feature: int, order: NDArray[Any]) -> Any:
    if is_frame(table):
        frame = nw.maybe_reset_index(nw.from_native(table, eager_only=True))
        column = frame.get_column(frame.columns[feature])[order]
        return frame.with_columns(nw.maybe_reset_index(column)).to_native()
    shuffled = table.copy()
    shuffled[:, feature] = table[order, feature]
    return shuffled


def as_dense(table: Any) -> Any:
    return table.toarray() if sparse.issparse(table) else table
