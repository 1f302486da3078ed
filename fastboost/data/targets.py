"""Labels, regression targets and class weights, as people pass them."""

from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from ..ops import _checks as checks
from ..ops._runtime import Array
from ..ops.reweighting import index_type
from .spelling import is_missing

# What is left of a missing label once it has been made text. "None" is often a class.
_MISSING_TEXT = ("", "nan", "NaN", "<NA>", "NaT")


def read_targets(y: Any, n_rows: int, are_classes: bool) -> Array:
    if not _is_clean(y, are_classes):
        y = _convert_targets(y, are_classes)
    if len(y) != n_rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_rows} and {len(y)}")
    if are_classes:
        return y
    values = np.array(y, dtype=np.float64)
    if np.abs(values).max() > 1e150:
        raise ValueError("y is too large: its squares would overflow")
    return values


def _is_clean(y: Any, are_classes: bool) -> bool:
    """Whether scikit-learn's checks, which take longer than a small fit, would let `y` pass."""
    if not (type(y) is np.ndarray and y.ndim == 1):
        return False
    if y.dtype.kind == "U":
        return not any((y == text).any() for text in _MISSING_TEXT)
    if y.dtype.kind != "f":
        return y.dtype.kind in "iub"
    return bool(np.isfinite(y).all() and not (are_classes and (y != np.floor(y)).any()))


def _convert_targets(y: Any, are_classes: bool) -> Array:
    if np.ma.is_masked(y) or _has_nulls(y):
        raise ValueError("y contains a missing value (NaN)")
    if not sparse.issparse(y):
        y = np.asarray(y)  # nullable integers stay integers
    if _is_clean(y, are_classes):
        return y
    if isinstance(y, np.ndarray) and y.dtype.kind in "OUTmM":
        _refuse_missing(y)
    y = y.astype(object) if y.dtype.kind == "T" else y
    y = check_array(y, ensure_2d=False, dtype=None if are_classes else np.float64, input_name="y")
    y = column_or_1d(y, warn=True)
    if are_classes and y.dtype == object:
        distinct = set(y)
        if all(isinstance(label, str) for label in distinct):
            return y
        if not all(isinstance(label, Real | np.bool_) for label in distinct):
            kinds = " and ".join(sorted({type(label).__name__ for label in distinct}))
            raise ValueError(f"Unknown label type: y holds {kinds}; convert it to text or integers")
        y = np.array(y.tolist())
    if are_classes:
        check_classification_targets(y)
    return y


def _has_nulls(y: Any) -> bool:
    """Asked before converting, since Arrow fills the nulls of a dictionary with other labels."""
    y = nw.from_native(y, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(y, nw.DataFrame):
        return any(column.is_null().any() for column in y.iter_columns())
    return isinstance(y, nw.Series) and y.is_null().any()


def _refuse_missing(y: Array) -> None:
    for label in set(y.ravel().tolist()):
        if is_missing(label) or label in _MISSING_TEXT:
            raise ValueError(f"y contains a missing value ({label!r}): drop or label those rows")


def accuracy(y: Any, predictions: Array, sample_weight: Any) -> float:
    y = read_targets(np.ravel(y) if np.shape(y)[1:] == (1,) else y, len(predictions), True)
    if isinstance(y[0], str) != isinstance(predictions[0], str):
        raise ValueError(f"y holds labels like {y[0]}, of another type than the model's classes")
    if sample_weight is None:
        return float(np.mean(y == predictions))
    weights = checks.as_finite(sample_weight, "sample_weight", 1)
    checks.check_length(weights, "sample_weight", len(y))
    if not weights.sum():
        raise ValueError("sample_weight must not sum to zero")
    return float(np.average(y == predictions, weights=weights))


def encode_classes(y: Array) -> tuple[Array, Array]:
    classes = _distinct(y)
    if 2 * len(classes) > len(y):  # it warns if they look like a regression's targets
        check_classification_targets(y)
    labels = y != classes[0] if len(classes) == 2 else np.searchsorted(classes, y)
    return classes, labels.astype(index_type(len(classes)))


def _distinct(y: Array) -> Array:
    """Sorted. Numbers are quickest to sort, and text and objects to hash."""
    if y.dtype == object:
        return np.array(sorted(set(y)), dtype=object)
    return np.unique(y) if y.dtype.kind == "U" else np.unique(y, return_counts=True)[0]


def weigh_classes(y: Array, weights: Array, class_weight: Any, all_classes: Any = None) -> Array:
    """`all_classes` are those of the whole table, if these are only some of its rows."""
    if class_weight is None:
        return weights
    rows = np.flatnonzero(weights)
    classes, labels = encode_classes(y[rows])
    if isinstance(class_weight, dict):  # scikit-learn would read the label "1" as the number 1
        index_of = {label: index for index, label in enumerate(classes.tolist())}
        named = y if all_classes is None else all_classes
        unknown = [key for key in class_weight if key not in index_of and key not in set(named)]
        if unknown and not index_of.keys() <= class_weight.keys():
            raise ValueError(f"class_weight names {unknown[0]!r}, which is not a class of y")
        class_weight = {index: class_weight.get(label, 1.0) for label, index in index_of.items()}
    by_class = compute_class_weight(
        class_weight, classes=np.arange(len(classes)), y=labels, sample_weight=weights[rows]
    )
    weighted = np.zeros(len(y))
    weighted[rows] = weights[rows] * by_class[labels]
    return checks.as_weights(weighted, "class_weight")


def encode_known(classes: Array, y: Array, matters: Any = True) -> Array:
    """Each label's index among `classes`, which it must be one of if its row matters."""
    is_known = np.isin(y, classes)
    if (is_unknown := ~is_known & matters).any():
        raise ValueError(f"y contains the label {y[is_unknown].tolist()[0]!r}, which fit never saw")
    labels = np.zeros(len(y), index_type(len(classes)))
    labels[is_known] = np.searchsorted(classes, y[is_known])
    return labels
