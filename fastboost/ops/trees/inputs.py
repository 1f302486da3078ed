"""Tables, labels and targets from a caller of `SortedTable`, made safe for its kernels."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from .. import _checks as checks
from .._runtime import Array, read_only
from ..reweighting import index_type
from .grow.columns import MAX_CATEGORIES
from .grow.totals import LARGEST_TARGET

_FEW_CLASSES = 32  # up to here labels are found by comparing, and they may be fractions
_MANY_CLASSES = 1000  # above this, even whole floats are taken for measurements
_SAMPLE = 256  # rows in which classes are looked for


def as_table(X: Any) -> Any:
    """A read-only array of real numbers with NaN for missing values, or a canonical CSR matrix."""
    checks.refuse_lazy(X, "X")
    if hasattr(X, "tocsr"):
        X = as_csr(X)
        return X if X.dtype.char in "df" else X.astype(np.float64)
    try:
        X = _with_nan_for_missing(X)
    except (TypeError, ValueError) as error:
        raise ValueError(f"X must be a table of real numbers: {error}") from None
    return checks.as_numbers(X, "X", 2)


def column_names(X: Any) -> list[Any] | None:
    """The names of a data frame's columns."""
    names = getattr(X, "column_names", None) or getattr(X, "columns", None)
    return None if names is None else list(names)


def _with_nan_for_missing(X: Any) -> Any:
    if np.ma.is_masked(X) and X.dtype.kind not in "cmM":
        return _with_nan_for_missing(np.where(X.mask, math.nan, X.data))
    if hasattr(X, "iloc") and X.ndim == 2:  # pandas would make objects of a mix of dtypes
        dtypes = set(X.dtypes)
        is_mixed = len(dtypes) > 1 or not all(isinstance(dtype, np.dtype) for dtype in dtypes)
        if is_mixed and all(dtype.kind in "fiub" for dtype in dtypes):
            return X.to_numpy(dtype=np.float64, na_value=math.nan)
    cells = np.asanyarray(X)
    if cells.dtype == object:
        is_na = np.frompyfunc(lambda cell: type(cell).__name__ == "NAType", 1, 1)(cells)
        return np.where(np.asarray(is_na, dtype=bool), math.nan, cells)
    return cells


def as_csr(X: Any) -> Any:
    """A sparse matrix as CSR without duplicates.

    SciPy's conversions trust the indices, and its checks rewrite a matrix, so a new one is checked.
    """
    if X.ndim != 2 or X.dtype.kind not in "fiub":
        raise ValueError(f"X must be a table of real numbers, got shape {X.shape} of {X.dtype}")
    try:
        if X.format == "coo":
            X = type(X)((X.data, X.coords), shape=X.shape)
        if X.format not in ("csr", "csc", "bsr"):
            X = X.tocsr()
        X = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
        X.check_format()
        if (np.diff(X.indptr) < 0).any():
            raise ValueError("indptr must not decrease")
    except ValueError as error:
        raise ValueError(f"X is not a valid sparse matrix: {error}") from None
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()  # in its own dtype, as `toarray` does
    return X


def as_category_counts(n_categories: Any, n_features: int) -> Array:
    if n_categories is None:
        return read_only(np.zeros(n_features, np.int64))
    counts = checks.as_floats(n_categories, "n_categories", 1)
    checks.check_length(counts, "n_categories", n_features)
    if not ((counts >= 0) & (counts <= MAX_CATEGORIES) & (counts == np.floor(counts))).all():
        raise ValueError(f"n_categories must hold whole numbers from 0 to {MAX_CATEGORIES:,}")
    return read_only(counts.astype(np.int64))


def as_names(names: Any, n_features: int) -> Sequence[Any]:
    if names is None:
        return range(n_features)
    if not hasattr(names, "__len__") or len(names) != n_features:
        raise ValueError(f"names must list the {n_features} columns of X")
    return names if isinstance(names, range) else list(names)


def as_targets(y: Any, n_rows: int) -> Array:
    targets = checks.as_floats(y, "y", 1)
    checks.check_length(targets, "y", n_rows)
    if not -LARGEST_TARGET <= targets.min() <= targets.max() <= LARGEST_TARGET:
        raise ValueError(f"y contains NaN, infinity or a value beyond ±{LARGEST_TARGET:g}")
    return targets


class LabelEncoder:
    """Turns labels into class indices, and remembers the last, which most loops pass again."""

    def __init__(self) -> None:
        self._last: tuple[Any, Array, Array] | None = None  # a key, the classes and the indices

    def encode(self, y: Any, n_rows: int) -> tuple[Array, Array]:
        """The sorted classes, and each row's index among them. Callers must not edit either."""
        labels = _as_labels(y, n_rows)
        # The bytes of objects, and of text of any length, are addresses and not their values.
        key = (labels.dtype, labels.tolist() if labels.dtype.hasobject else labels.tobytes())
        last = self._last  # read once, as another thread may replace it
        try:
            if last is None or last[0] != key:
                last = self._last = (key, *_encode(labels))
        except TypeError as error:
            raise ValueError(f"y must hold labels that can be sorted: {error}") from None
        return last[1:]


def _as_labels(y: Any, n_rows: int) -> Array:
    try:
        labels = np.asarray(y)
    except ValueError as error:
        raise ValueError(f"y must have shape ({n_rows},): {error}") from None
    if labels.shape != (n_rows,):
        raise ValueError(f"y must have shape ({n_rows},), got {labels.shape}")
    is_text_list = labels.dtype.kind == "U" and not isinstance(y, np.ndarray)
    if np.ma.is_masked(y) or (is_text_list and any(label != label for label in y)):
        raise ValueError("y contains a missing label")  # NumPy would spell it "nan"
    return labels


def _encode(labels: Array) -> tuple[Array, Array]:
    """Find a few classes in samples of the rows that are left, which spares sorting them all."""
    classes, unmatched = labels[:0], labels
    while True:
        classes = _distinct(np.concatenate((classes, unmatched[:: 1 + len(unmatched) // _SAMPLE])))
        if len(classes) > _FEW_CLASSES:
            break
        indices, is_matched = np.zeros(len(labels), np.uint8), np.zeros(len(labels), bool)
        for index in range(len(classes)):
            matches = labels == classes[index : index + 1]
            indices += matches.view(np.uint8) * np.uint8(index)
            is_matched |= matches
        if is_matched.all():
            return classes, indices
        unmatched = labels[~is_matched]
    classes = _distinct(labels)
    _refuse_measurements(classes, len(labels))
    return classes, np.searchsorted(classes, labels).astype(index_type(len(classes)))


def _distinct(labels: Array) -> Array:
    classes = np.unique(labels)
    if not (classes == classes).all() or (classes.dtype == object and classes[0] is None):
        raise ValueError("y contains NaN or another missing label")
    return classes


def _refuse_measurements(classes: Array, n_rows: int) -> None:
    """A regression target would be searched, very slowly, as a class for each of its values."""
    floats = [
        value
        for value in classes.tolist()
        if isinstance(value, Real) and not isinstance(value, Integral)
    ]
    are_measurements = len(floats) > _MANY_CLASSES or any(value % 1 for value in floats)
    if are_measurements or len(classes) > max(n_rows / 2, 100):
        raise ValueError(
            f"y has {len(classes):,} distinct values in {n_rows:,} rows, so it looks like a "
            "continuous target and not like class labels; for regression, call "
            'SortedTable(X).grow_tree with criterion="squared_error"'
        )
