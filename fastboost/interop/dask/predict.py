"""Lazy answers for the rows of a Dask array or DataFrame. They need no cluster."""

import math
from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np

from ...data import is_lazy
from ...ops._runtime import Array
from .pieces import header_of


def map_rows(answer: Callable[..., Array], example: Array, X: Any, y: Any = None) -> da.Array:
    """`answer(rows)` or `answer(rows, y)` for each block, which is typed like the `example`."""
    header_of(X, "X")
    if isinstance(X, da.Array):
        X = _whole_rows(X)
        blocks, heights = X.to_delayed().ravel().tolist(), X.chunks[0]
    else:
        blocks, heights = X.to_delayed(), (math.nan,) * X.npartitions
    arguments = [blocks]
    if y is not None:
        if math.isnan(sum(heights)):
            heights = dask.compute(*map(dask.delayed(len), blocks))
        arguments.append(_cut_like(y, heights))
    shared, empty = dask.delayed(answer), example[:0]  # so the model is in the graph only once
    answers = (dask.delayed(_answer)(shared, empty, *each) for each in zip(*arguments, strict=True))
    return da.concatenate(
        [
            da.from_delayed(block, (height, *empty.shape[1:]), meta=empty)
            for block, height in zip(answers, heights, strict=True)
        ]
    )


def compute_elsewhere[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function on whole collections, in a task."""
    lazy = [each if is_lazy(each) else dask.delayed(each, traverse=False) for each in arguments]
    return dask.delayed(function)(*lazy).compute()


def _answer(answer: Callable[..., Array], empty: Array, rows: Any, *others: Any) -> Array:
    return answer(rows, *others) if rows.shape[0] else empty


def _whole_rows(X: da.Array) -> da.Array:
    """Blocks of whole columns would join into the whole table, so they are cut shorter."""
    if X.numblocks[1] == 1:
        return X
    can_cut = not (math.isnan(X.shape[0]) or X.dtype.hasobject)
    return X.rechunk({0: "auto", 1: -1} if can_cut else {1: -1})


def _cut_like(y: Any, heights: tuple[int, ...]) -> list[Any]:
    if not is_lazy(y):
        y = da.from_array(np.asarray(y), chunks=-1)
    elif not isinstance(y, da.Array):
        y = y.to_dask_array(lengths=True)
    elif math.isnan(y.shape[0]):
        y = y.copy().compute_chunk_sizes()
    if len(y) != sum(heights):
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {sum(heights)} and {len(y)}"
        )
    return y.rechunk((heights, *y.shape[1:])).to_delayed().ravel().tolist()
