"""From the blocks of a Dask collection to whole columns on each worker.

A task cuts each block into pieces as soon as it is computed, and sends them to the workers'
mailboxes. So no block is computed twice, none is kept, and no partition's length need be known.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from scipy import sparse
lazy import pandas as pd
lazy from dask.dataframe.utils import make_meta

from .mailbox import LOST, Block, Directory, Errand, held_here


class Awaited(NamedTuple):
    """Stands for an input whose pieces are on their way."""

    n_pieces: list[int]  # by rank
    header: Any  # a table's columns without rows; None for targets and weights


def header_of(X: Any, name: str) -> Any:
    """A table's columns without any rows."""
    _require_array_or_frame(X, name)
    if X.ndim != 2:
        raise ValueError(f"{name} must have rows and columns, but is {X.ndim}-dimensional")
    if not isinstance(X, da.Array):
        return make_meta(X)
    if math.isnan(X.shape[1]):
        raise ValueError(f"{name} has an unknown number of columns: call compute_chunk_sizes()")
    return np.empty((0, X.shape[1]))


def share_columns(n_columns: int, n_workers: int) -> list[slice]:
    """Each worker's columns."""
    edges = [n_columns * rank // n_workers for rank in range(n_workers + 1)]
    return [slice(*pair) for pair in pairwise(edges)]


def plan_delivery(
    collection: Any, name: str, header: Any, directory: Directory
) -> tuple[Awaited, list[Any]]:
    """With the tasks that share out a table's columns or, without a `header`, send all to all."""
    _require_array_or_frame(collection, name)
    is_array, n_workers = isinstance(collection, da.Array), directory.size
    # Optimised apart, X and y would each compute what they share, and perhaps in another order.
    delayed = collection.to_delayed(optimize_graph=False)
    blocks = np.ndenumerate(delayed) if is_array else (((i,), d) for i, d in enumerate(delayed))
    if header is not None:
        widths = collection.chunks[1] if is_array else [header.shape[1]]
        cuts_by_block = _cut_blocks(widths, share_columns(header.shape[1], n_workers))
    n_pieces, tasks = [0] * n_workers, []
    for place, block in blocks:
        if header is None:
            cuts: dict[int, slice | None] = dict.fromkeys(range(n_workers))
        else:
            cuts = cuts_by_block[place[1] if is_array else 0]
        for rank in cuts:
            n_pieces[rank] += 1
        tasks.append(dask.delayed(_deliver)(block, name, place, cuts, directory))
    return Awaited(n_pieces, header), tasks


def assemble(pieces: dict[Block, Any], n_expected: int) -> Any:
    """Join a worker's pieces of one input, and empty `pieces`."""
    if len(pieces) != n_expected:  # it has restarted at the same address
        raise RuntimeError(LOST.format(""))
    parts = {place: pieces.pop(place) for place in sorted(pieces)}
    if any(hasattr(part, "iloc") for part in parts.values()):
        return _join_partitions(list(parts.values()))
    if any(np.ma.isMaskedArray(part) for part in parts.values()):
        return _join_blocks(parts, np.ma.empty)
    return _join_blocks(parts, np.empty)


def _require_array_or_frame(collection: Any, name: str) -> None:
    if not (isinstance(collection, da.Array) or hasattr(type(collection), "to_dask_array")):
        raise ValueError(
            f"{name} must be a Dask array or DataFrame, not {type(collection).__name__}"
        )


def _cut_blocks(widths: Sequence[int], shares: list[slice]) -> list[dict[int, slice | None]]:
    """For each column of blocks, which of its columns go to which rank."""
    return [
        {
            rank: slice(max(share.start - start, 0), share.stop - start)
            for rank, share in enumerate(shares)
            if max(start, share.start) < min(stop, share.stop)
        }
        for start, stop in pairwise(accumulate(widths, initial=0))
    ]


def _deliver(
    block: Any, name: str, place: Block, cuts: dict[int, slice | None], directory: Directory
) -> None:
    if sparse.issparse(block) or hasattr(block, "todense"):
        raise ValueError(f"{name} has sparse blocks, and a fit on Dask needs dense ones")
    calls, mailboxes = [], directory.open()
    for rank, cut in cuts.items():
        piece = _copy_columns(block, cut)
        if own := held_here(mailboxes[rank]):
            own.pieces.setdefault(name, {})[place] = piece
        else:
            calls.append(mailboxes[rank].store(name, place, piece))
    for call in calls:
        Errand().finish(call)


def _copy_columns(block: Any, cut: slice | None) -> Any:
    """A view would keep the whole block in memory."""
    if not hasattr(block, "iloc"):
        return np.asanyarray(block if cut is None else block[:, cut]).copy()
    return (block if cut is None else block.iloc[:, cut]).reset_index(drop=True).copy()


def _join_blocks(blocks: dict[Block, Any], allocate: Any) -> Any:
    """Each block is dropped once it is copied, so the columns are never there twice."""
    sizes = [
        {place[axis]: block.shape[axis] for place, block in blocks.items()}
        for axis in range(len(next(iter(blocks))))
    ]
    starts = [dict(zip(each, accumulate(each.values(), initial=0), strict=False)) for each in sizes]
    dtype = np.result_type(*{block.dtype for block in blocks.values()})
    whole = allocate([sum(each.values()) for each in sizes], dtype, order="F")
    for place in list(blocks):
        block = blocks.pop(place)
        corner = [starts[axis][index] for axis, index in enumerate(place)]
        whole[*(slice(at, at + n) for at, n in zip(corner, block.shape, strict=True))] = block
    return whole


def _join_partitions(parts: list[Any]) -> Any:
    """Partitions may know different categories, which pandas would turn into plain objects."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if parts[0].ndim == 2:
        for index, dtype in enumerate(parts[0].dtypes):
            if isinstance(dtype, pd.CategoricalDtype):
                columns = [part.iloc[:, index].astype("category").cat for part in parts]
                known = reduce(
                    lambda all_, more: all_.union(more, sort=False),
                    (column.categories for column in columns),
                )
                for part, column in zip(parts, columns, strict=True):
                    part.isetitem(index, column.set_categories(known, ordered=False))
    return pd.concat(parts, ignore_index=True)
