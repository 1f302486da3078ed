"""The shape of a tree, as its caller asks for it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _checks as checks
from ..._runtime import Array
from .criteria import CRITERIA


@dataclass(frozen=True)
class TreeSettings:
    """`DecisionTree` describes the fields. They are checked, as far as that needs no table."""

    max_depth: int | None = 3
    criterion: str = "gini"  # "squared_error" for regression
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    min_samples_split: float = 2
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    max_features: float | str | None = None
    monotonic_cst: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        checks.check_choice(self.criterion, "criterion", CRITERIA)
        fields = vars(self)  # as Python's own numbers: kernels would be compiled for NumPy's
        for name, least in (("max_depth", 1), ("max_leaf_nodes", 2)):
            if fields[name] is not None:
                fields[name] = checks.as_count(fields[name], name, least)
        for name in ("min_weight_fraction_leaf", "min_impurity_decrease"):
            fields[name] = checks.as_real(fields[name], name, at_least=0.0)
        if (fraction := self.min_weight_fraction_leaf) > 0.5:
            raise ValueError(f"min_weight_fraction_leaf must be at most 0.5, got {fraction}")
        for name, least in (("min_samples_leaf", 1), ("min_samples_split", 2)):
            fields[name] = _as_count_or_share(fields[name], name, least)
        if isinstance(self.max_features, str):
            checks.check_choice(self.max_features, "max_features, unless a number,", _BY_NAME)
        elif self.max_features is not None:
            fields["max_features"] = _as_count_or_share(self.max_features, "max_features", 1)
        if self.monotonic_cst is not None:
            directions = checks.as_floats(self.monotonic_cst, "monotonic_cst", 1)
            if not np.isin(directions, (-1, 0, 1)).all():
                raise ValueError(f"monotonic_cst must hold -1, 0 or 1, got {self.monotonic_cst!r}")
            fields["monotonic_cst"] = tuple(map(int, directions))

    def count_features(self, n_features: int) -> int:
        """How many of them each node searches."""
        wanted = self.max_features
        if isinstance(wanted, str):
            return max(1, int(_BY_NAME[wanted](n_features)))
        if isinstance(wanted, float):
            return max(1, int(wanted * n_features))
        return min(wanted or n_features, n_features)

    def most_levels(self, n_rows: int) -> int:
        """The depth that a tree on so many rows cannot exceed."""
        most_splits = self.max_leaf_nodes and self.max_leaf_nodes - 1
        return min(filter(None, (self.max_depth, most_splits, n_rows)))

    def directions(self, n_categories: Array, n_classes: int) -> Array:
        """`monotonic_cst`, checked against a table; empty if it constrains nothing."""
        directions = np.array(self.monotonic_cst or (), np.int64)
        if self.monotonic_cst is not None:
            checks.check_length(directions, "monotonic_cst", len(n_categories))
        if not directions.any():
            return np.zeros(0, np.int64)
        if n_classes > 2:
            raise ValueError("monotonic_cst needs regression or two classes")
        if len(columns := np.flatnonzero(directions * n_categories)):
            raise ValueError(
                f"monotonic_cst constrains column {columns[0]}, whose categories have no order"
            )
        return directions


_BY_NAME = {"sqrt": math.sqrt, "log2": math.log2}


def count_rows(count_or_share: float, n_rows: int) -> int:
    """What `min_samples_leaf` or `min_samples_split` means for so many rows."""
    is_share = isinstance(count_or_share, float)
    return math.ceil(count_or_share * n_rows) if is_share else min(int(count_or_share), n_rows + 1)


def _as_count_or_share(value: Any, name: str, least: int) -> float:
    if isinstance(value, float | np.floating) and 0 < value <= 1:
        return float(value)
    return checks.as_count(value, f"{name}, unless a share up to 1.0,", least)
