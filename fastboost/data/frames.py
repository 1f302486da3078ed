"""Making rows for another library's model, in the dtypes of the frame that it was fitted on."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ..ops._runtime import Array
from .containers import take_rows
from .spelling import is_missing


def frame_of(labels: Sequence[Any], rows: Sequence[Sequence[Any]]) -> Any:
    """A frame of whichever library is installed, which chooses the dtypes."""
    columns = dict(zip(labels, map(list, zip(*rows, strict=True)), strict=True))
    backend: Any = "pandas" if find_spec("pandas") else "polars"
    return nw.from_dict(columns, backend=backend).to_native()


def repeat_first_row(frame: Any, n_rows: int, changes: dict[int, Array]) -> Any:
    """A frame's first row, repeated, with new values in some columns.

    A column keeps its dtype, unless that is numeric and might not hold the new values.
    """
    rows = nw.from_native(take_rows(frame, np.zeros(n_rows, np.int64)), eager_only=True)
    rows = nw.maybe_reset_index(rows)
    native, names, dtypes = rows.to_native(), rows.columns, rows.schema.dtypes()
    library = nw.get_native_namespace(rows)
    for index, new in changes.items():
        dtype, cells = dtypes[index], new.tolist() if new.dtype == object else new
        if dtype.is_numeric() or dtype == nw.Boolean:
            keeps = not dtype.is_float() and all(isinstance(c, int | np.integer) for c in cells)
            cells = list(map(bool, cells)) if keeps and dtype == nw.Boolean else cells
        else:
            keeps, cells = True, [None if is_missing(cell) else cell for cell in cells]
        # Each library's own dtype is used, since narwhals' has no list or type of categories.
        if rows.implementation.is_pandas_like():
            kind = native.dtypes.iloc[index] if keeps else None
            native.isetitem(index, library.Series(cells, dtype=kind))
        elif rows.implementation.is_pyarrow():
            column = library.array(cells, native.field(index).type if keeps else None)
            native = native.set_column(index, names[index], column)
        else:
            kind = native.dtypes[index] if keeps else None
            native = native.with_columns(library.Series(names[index], cells, kind))
    return native
