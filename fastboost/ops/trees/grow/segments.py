"""Which rows are in each node, kept so that threads can share any pass over them.

The rows are cut into *chunks*, whose number does not depend on the threads. Each chunk lists its
rows grouped by node, ascending within each group, and such a group is a *segment*. One thread moves
and sums a whole chunk, and sums over chunks are taken in order, so no result depends on threads.
"""

from itertools import pairwise

import numpy as np

from ..._runtime import Array, Bundle, inline, lesser, record_type, task_count
from .problem import Problem

_SEGMENT = record_type(
    [
        ("low", np.float64),  # the least regression target among the rows that have weight
        ("high", np.float64),  # the greatest
        ("start", np.int32),  # in `rows`
        ("stop", np.int32),
        ("n_rows", np.int64),  # that have weight
    ]
)


class Segments(Bundle):
    """The root holds every row, so its own segments list only those that its histogram reads."""

    chunk_starts: Array  # [chunk]: its first row; and the number of rows
    rows: Array  # each chunk's own, in the order of its segments
    of: Array  # [chunk, node] of _SEGMENT


def new_segments(n_rows: int, n_chunks: int, n_nodes: int) -> Segments:
    # Chunks start at multiples of 64, so that no two write to one cache line.
    starts = np.append(np.arange(n_chunks) * n_rows // n_chunks // 64 * 64, n_rows)
    return Segments(
        starts, np.empty(n_rows + 8, np.uint32), np.zeros((n_chunks, n_nodes), _SEGMENT)
    )


def cut_chunks(segments: Segments, cost: float) -> list[tuple[int, int]]:
    """Each task's first chunk and one past its last, for a pass of this cost."""
    n_chunks = len(segments.of)
    n_tasks = task_count(cost, n_chunks)
    return list(pairwise(n_chunks * task // n_tasks for task in range(n_tasks + 1)))


@inline()
def gather_rows(
    segments: Segments,
    problem: Problem,
    node: int,
    chunk: int,
    stop_chunk: int,
    n_done: int,
    out: Array,
) -> tuple[int, int, int]:
    """Copy out a node's rows that have weight, from `chunk` on but for its first `n_done`.

    Returns their number, and the `chunk` and `n_done` to go on from if `out` is full.
    """
    count = 0
    while chunk < stop_chunk and count < len(out):
        segment = segments.of[chunk, node]
        start = segment.start + n_done
        stop = lesser(start + len(out) - count, segment.stop)
        rows = segments.rows[start:stop]
        if node == 0 or segment.n_rows == segment.stop - segment.start:
            rest = out[count:]
            for i in range(len(rows)):
                rest[i] = rows[i]
            count += len(rows)
        else:
            for i in range(len(rows)):
                out[np.uint64(count)] = rows[i]
                count += problem.weights[rows[i]] > 0
        is_finished = stop == segment.stop
        chunk, n_done = chunk + is_finished, 0 if is_finished else stop - segment.start
    return count, chunk, n_done
