"""The versioned state that pickles and saved files both carry.

A fitted model's state is a dictionary of plain arrays, numbers, strings and lists. Pickles name
`revive` and a public class name, never a module of the implementation, so this file's name and
that function are part of the format.
"""

from importlib import import_module
from typing import Any

import numpy as np

from .ops._runtime import Array

FORMAT_VERSION = 2

type State = dict[str, Any]


def revive(kind: str | type) -> Any:
    """An empty instance of one of fastboost's estimators, by name, or of a user's subclass."""
    cls: Any = getattr(import_module("fastboost"), kind) if isinstance(kind, str) else kind
    return cls.__new__(cls)


def migrate(fitted: State, version: int) -> State:
    """Bring a fitted state to the current version."""
    if version == 1:
        fitted = fitted | {"all_classes": fitted["classes"]}
        if "alphas" in fitted:  # an ensemble, whose rounds all shared one temperature
            fitted["temperatures"] = np.full(
                len(fitted["alphas"]), fitted.get("temperature", 1.0), float
            )
            fitted["tolerance"] = 1e-12 if fitted["variant"] == "SAMME" else 0.0
            fitted["divisor"] = 1.0
    if fitted["committee"]["kind"] == "margins":
        absent = dict.fromkeys(("kernel_callable", "support", "temperature"))
        fitted = fitted | {"committee": absent | fitted["committee"]}
    return fitted


def check_version(version: Any) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"the model has format version {version}, and this fastboost reads up to version "
            f"{FORMAT_VERSION}: it was stored by a newer release"
        )
    require(version in range(1, FORMAT_VERSION + 1), "format version")


def require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"the stored model is damaged: bad {what}")


def stored_array(state: State, name: str, dtype: type, *shape: int | None) -> Array:
    """An array of the state, with its dtype and shape checked. `None` is any length."""
    array = state[name]
    require(isinstance(array, np.ndarray) and array.ndim == len(shape), name)
    require(array.dtype == dtype or np.can_cast(array.dtype, dtype, "equiv"), name)
    for size, got in zip(shape, array.shape, strict=True):
        require(size in (None, got), name)
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def stored_floats(state: State, name: str, *shape: int | None) -> Array:
    array = stored_array(state, name, np.float64, *shape)
    require(np.isfinite(array).all(), name)
    return array
