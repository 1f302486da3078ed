"""Transformers that work on each column alone turn a grid into another grid."""

from typing import Any

import numpy as np
from scipy import sparse

from ..interop.unwrap import own_fit, sklearn_name, split_pipeline
from ..ops._runtime import Array
from .request import Request
from .sources import Source

# Each column that these put out depends on just one that they take in.
_COLUMNWISE = {
    *("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"),
    *("PowerTransformer", "QuantileTransformer", "Binarizer", "KBinsDiscretizer"),
    *("SimpleImputer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"),
    *("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFromModel"),
}


def move_axes(outer: Source, steps: list[Any], last: Any) -> Request | None:
    """A pipeline's grid as its last step sees it, or None if that is not a grid.

    The steps transform the two axes themselves, so every value is rounded as in `predict`.
    """
    fitted, xs, ys = own_fit(last), outer.xs, outer.ys
    if not all(map(_is_columnwise, steps)) or (fitted and fitted.schema.categories):
        return None
    # Two lines of points from the first pixel: one along each axis.
    x = np.concatenate((xs, xs[:1].repeat(len(ys))))
    y = np.concatenate((ys[:1].repeat(len(xs)), ys))
    at, moved = None, dict[int, Array]()
    for block in outer.blocks(len(x)):
        table = outer.points(x[block], y[block])
        for step in steps:
            table = step.transform(table)
        table = np.asarray(table.toarray() if sparse.issparse(table) else table)
        if table.dtype.kind not in "fiub":
            return None
        at = table[0] if at is None else at
        differs = (table != at) & ~(np.isnan(table) & np.isnan(at))
        for column in np.flatnonzero(differs.any(axis=0)).tolist():
            moved.setdefault(column, np.full(len(x), at[column], np.float64))
        if len(moved) > 2:
            return None
        for column, values in moved.items():
            values[block] = table[:, column]
    along_x = [column for column, line in moved.items() if (line[: len(xs)] != line[0]).any()]
    if len(moved) != 2 or len(along_x) != 1 or not np.isfinite([*moved.values()]).all():
        return None
    (x_column,) = along_x
    (y_column,) = moved.keys() - along_x
    new_xs, new_ys = moved[x_column][: len(xs)], moved[y_column][len(xs) :]
    return Request(last, new_xs, new_ys, (x_column, y_column), at, outer.response)


def _is_columnwise(step: Any) -> bool:
    inner, last = split_pipeline(step)
    if last is not step:
        return all(map(_is_columnwise, (*inner, last)))
    match sklearn_name(step):
        case "ColumnTransformer":
            return all(_is_columnwise(part) for _, part, _ in step.transformers_)
        case "FunctionTransformer":
            return step.func is None or (isinstance(step.func, np.ufunc) and step.func.nin == 1)
        case name:
            return name in _COLUMNWISE or step in (None, "passthrough", "drop")
