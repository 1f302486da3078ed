"""What the search and the router of one grower share."""

from typing import NamedTuple

from ... import tuning
from ..._runtime import Array, get_num_threads
from .growth import Growth, new_growth
from .problem import Problem
from .ranks import NO_RANKS, Ranks
from .segments import Segments, new_segments
from .settings import TreeSettings
from .table import BinnedTable


class Workspace(NamedTuple):
    table: BinnedTable
    ranks: Ranks  # the table's, or none
    growth: Growth
    segments: Segments
    example: Problem  # kernels are bound for problems of its type


def new_workspace(
    table: BinnedTable, settings: TreeSettings, n_categories: Array, example: Problem
) -> Workspace:
    """`n_categories` covers all features, of which the table may hold only the first."""
    n_rows, n_features = table.n_rows, len(n_categories)
    depth = settings.most_levels(n_rows)
    n_nodes = _most_nodes(n_rows, depth, settings.max_leaf_nodes)
    n_chunks = tuning.row_chunks(n_rows, n_nodes * (example.n_channels + 4))
    n_shuffled = n_features if settings.count_features(n_features) < n_features else 0
    directions = settings.directions(n_categories, example.n_classes)
    growth = new_growth(n_rows, n_nodes, n_chunks, example, n_shuffled, directions)
    marks_suffice = tuning.marks_suffice(depth, table.n_features, n_chunks, get_num_threads())
    ranks = NO_RANKS if marks_suffice and not table.has_categories else table.ranks
    segments = new_segments(n_rows, n_chunks, len(growth.nodes))
    return Workspace(table, ranks, growth, segments, example)


def _most_nodes(n_rows: int, max_depth: int, max_leaves: int | None) -> int:
    """While a tree grows best first, any level may hold all the splits that it is allowed."""
    most = min(2 ** (min(max_depth, 32) + 1), 2 * n_rows) - 1
    return min(most, 2 * max_depth * (max_leaves - 1) + 1) if max_leaves else most
