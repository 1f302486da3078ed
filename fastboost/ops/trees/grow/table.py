"""Everything about a table that does not depend on targets or weights."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ... import tuning
from ..._runtime import Array, read_only
from .columns import ROW, sort_columns
from .panels import count_entries, make_panels
from .ranks import NO_RANKS, Ranks, rank_cells
from .resolutions import Resolutions, make_resolutions


class BinnedTable:
    """A table in the forms that the search reads. Growers share it, and only read it.

    Attributes
    ----------
    n_rows, n_features, n_bins : int
    n_entries : int
        The cells that do not hold their column's common value.
    n_categories : array [feature]
        0 for a numeric feature. A table with categories must be dense.
    columns : Columns
        The table by column, sorted.
    values : array
        What `value_at` reads: a dense table itself, or a sparse one's values by position.
    codes : array [bin]
        A categorical bin's category, or -1 for its missing values. Empty without categories.
    panels : Panels
        The table by row, as bins.
    """

    def __init__(self, X: Any, n_categories: Array, names: Sequence[Any]) -> None:
        self.n_rows, self.n_features = X.shape
        self.n_categories, self.has_categories = n_categories, bool(n_categories.any())
        self.columns, self.values = sort_columns(X, n_categories > 0, names)
        self.n_bins = len(self.columns.bin_start)
        self.codes = self._read_codes(names) if self.has_categories else np.zeros(0, np.int32)
        self.panels = make_panels(self.columns, self.n_rows)
        self.n_entries = int(count_entries(self.columns).sum())

    @cached_property
    def ranks(self) -> Ranks:
        """A sparse table has none."""
        return NO_RANKS if self.values.ndim == 1 else rank_cells(self.columns, self.n_rows)

    @cached_property
    def resolutions(self) -> Resolutions:
        return make_resolutions(self.columns, self.panels, self.n_rows, tuning.MOST_RESOLUTIONS)

    @cached_property
    def finest_resolution(self) -> Resolutions:
        """All that stumps need."""
        return make_resolutions(self.columns, self.panels, self.n_rows, 1)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickles lose the read-only flag, and kernels would be compiled again without it."""
        vars(self).update(state, values=read_only(state["values"]))

    def _read_codes(self, names: Sequence[Any]) -> Array:
        """A categorical column has a bin for each value, so checking the bins checks every row."""
        columns = self.columns
        features = np.repeat(np.arange(self.n_features), columns.features["n_bins"])
        values = self.values[columns.order[columns.bin_start] & ROW, features].astype(np.float64)
        limits = self.n_categories[features]
        is_code = (values >= 0) & (values < limits) & (values == np.floor(values))
        is_wrong = (limits > 0) & ~is_code & ~np.isnan(values)
        if is_wrong.any():
            first = is_wrong.argmax()
            raise ValueError(
                f"column {names[features[first]]!r} of X holds {values[first]:g}, but n_categories "
                f"allows it only the whole numbers from 0 to {limits[first] - 1}, and NaN"
            )
        return np.where(is_code, values, -1).astype(np.int32)
