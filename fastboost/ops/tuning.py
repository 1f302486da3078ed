"""Every threshold and cost formula that chooses between two ways of computing the same thing.

They were set by measuring on one machine. A poor value costs time and never correctness. Read them
as `tuning.NAME` when the choice is made, and pass them to a compiled kernel as arguments, so that a
test can force each path. A *cost* is a rough time on one thread, in nanoseconds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Threads

SHARED_FROM_COST = 40_000  # a cheaper job stays on the calling thread
LONGEST_TASK_COST = 20_000_000  # a longer one is cut up, since Ctrl-C is answered between tasks
SERIAL_BLAS_FROM_COST = 25_000  # BLAS does not thread a cheaper job, so it need not be held

# Sorting and binning a table. An *entry* is a cell that does not hold its column's common value.

SORT_CHUNK_CELLS = 2**16  # columns are sorted in chunks that stay in cache
COMMON_IN_SAMPLE = 8  # a value is common if this many of 24 sampled rows hold it
INSERTION_MOVES = 4  # per row, to order values whose keys tie; past that, NumPy sorts the column
BINS_PER_ROOT = 2.3  # times sqrt(rows): balances the bins to scan against the rows inside them
MOST_BINS = 4096  # that a numeric column aims for
PANEL_BINS = 2**14  # a panel's histograms should stay in the second-level cache
LEAST_PANEL_WIDTH = 12  # entries per row; narrower panels would spend their time on the weights
LEAST_SHARED_WIDTH = 7  # the same, for panels that are cut only for the sake of threads
RAGGED_BELOW = 0.5  # a panel leaves out common values if fewer of its cells than this are entries
MOST_RESOLUTIONS = 12
LEAST_MERGING = 0.7  # a resolution is kept if it has less than this share of the last one's bins
MOST_GRADES = 255  # of a feature; a byte allows no more
FEWEST_BINS = 16  # a feature's bins are not merged further

# Searching a level of a tree

# Threads pay less than usual for histograms, as each must first fetch the rows' state from another.
HISTOGRAM_SHARING = 0.5
PARTS_PER_THREAD = 2  # of the nodes, since their costs are only estimates
GATHERED_ROWS = 4096  # that a task holds at a time
EDGES_IN_CACHE = 768  # weighed in one vector pass
SHORTLIST = 512  # bins; the longer they wait, the more of them a risen floor rules out
ROWS_PER_POSITION = 2.0  # a larger node finds its rows in a bin from the bin's positions
MOST_SORTED = 128  # so does one with more rows in the bin
SWEEP_BATCH = 128  # entries that are screened in one vector pass
FEW_NODES = 16  # up to here, a vector pass over the rows for each beats one scattered pass
FEW_CATEGORIES = 100  # up to here, counting sorts them quicker than radix passes
STREAMED_FROM_SHARE = 0.2  # of a chunk's rows; two siblings with fewer gather theirs to sum them
MOST_MARKED = 32  # children; a wider level walks along the columns


def bins_for_rows(n_rows: Any) -> Any:
    """That a column aims for."""
    return np.minimum(BINS_PER_ROOT * np.sqrt(n_rows) + 2, MOST_BINS)


def rows_for_bins(n_bins: float, entries_per_row: float) -> int:
    """The largest node below the root for which so many bins of a column are enough.

    With few columns, splits leave a node's rows in a narrow part of each, so it needs finer bins.
    """
    bins_per_root = min(max(10 / max(entries_per_row, 1) ** 0.5, 1.3), 8)
    return int((n_bins / bins_per_root) ** 2)


def row_chunks(n_rows: int, words_per_chunk: int) -> int:
    """A power of two. A chunk's rows stay in cache, and outweigh what it keeps for each node."""
    most = min(n_rows // 12_000, 8 * n_rows // (words_per_chunk + 1), 64)
    return 1 << max(most.bit_length() - 1, 0)


def stripe_rows(n_rows: int, n_entries: int, n_bins: int, n_channels: int) -> int:
    """So many rows take far longer to read than their own histogram takes to clear and add."""
    return 1 + 12 * n_channels * n_bins * n_rows // (n_entries + 1)


def marks_suffice(max_depth: int, n_features: int, n_chunks: int, n_threads: int) -> bool:
    """Whether stumps mark their rows on one thread, where ranks take too long to build."""
    return max_depth == 1 and n_features > 8 * (min(n_chunks, n_threads) - 1)


def histogram_room(n_entries: int, n_channels: int, last_level_bins: int) -> int:
    """The most bins in one level. Past that, a sweep is quicker or leaner.

    Dealing out a sweep's lists has a cost, so it pays less for the last few levels alone.
    """
    quicker = 2 * n_entries // (n_channels + 4)
    quicker *= 4 if last_level_bins < 8 * quicker else 1
    return min(quicker, max(n_entries // 2, 2**22) // n_channels)


def node_parts_pay(largest_share: float, n_threads: int, n_groups: int) -> bool:
    """Whether threads share a level by nodes, given the largest part's share of the work."""
    return largest_share * min(n_threads, n_groups) < 1.25


def sorting_cost(n_cells: int) -> float:
    return 15.0 * n_cells


def scatter_cost(n_cells: int) -> float:
    """Of writing something for each position to its row."""
    return 2.0 * n_cells


def root_cost(n_entries: int, n_bins: int) -> float:
    """Of filling and scanning a root's histogram, as far as threads can save it."""
    return HISTOGRAM_SHARING * (n_entries / 2 + 4 * n_bins)


def panels_wanted(n_rows: int, n_entries: int, n_bins: int) -> float:
    return min(n_bins / PANEL_BINS, n_entries / (LEAST_PANEL_WIDTH * n_rows))


def bin_type(n_rows: int, n_entries: int, n_bins: int) -> type[np.uint16 | np.uint32]:
    """Two bytes, unless that takes so many panels that most would be empty in most rows."""
    return np.uint32 if n_bins / 20_000 > max(n_entries / n_rows, 4) else np.uint16


def panel_multiple(n_rows: int, n_entries: int, n_threads: int) -> int:
    """Each thread gets panels of its own if they stay wide, or else threads share the rows too."""
    are_wide = n_entries >= LEAST_SHARED_WIDTH * n_threads * n_rows
    return n_threads if are_wide else -(-n_threads // row_chunks(n_rows, 0))


def node_parts(n_threads: int, n_groups: int) -> int:
    """How many tasks share the nodes of each group of features, in a level without histograms."""
    return -(-n_threads // n_groups)


def reseat_cost(n_rows: int) -> float:
    """Of parting the rows of the deep nodes between their children."""
    return 2.0 * n_rows


def fill_cost(n_entries: float) -> float:
    """Of adding a row with so many entries to a histogram."""
    return 2 + 0.8 * n_entries


def pick_cost(n_rows: int) -> float:
    """Of choosing the rows that the root's histogram reads."""
    return 0.5 * n_rows


def move_cost(n_rows: int, is_streamed: bool) -> float:
    """Of moving the rows to a level and summing them; a root and a stump's leaves are streamed."""
    return n_rows * (0.7 if is_streamed else 3.0)


def scan_cost(n_channels: int) -> float:
    """Of making and scanning one bin."""
    return 1.0 * n_channels


def node_cost(n_features: int, n_categories: NDArray[np.int64], n_classes: int) -> float:
    """Of searching a node apart from its bins: the rows in a few of them, and its categories."""
    return 3000 + 40.0 * n_features + 12 * int(n_categories.sum()) * (n_classes - 1)


def sweep_cost(n_entries: int) -> float:
    """Of one level without histograms."""
    return 2.0 * n_entries


def histogram_costs(n_entries: NDArray[np.int64], n_bins: NDArray[np.int64]) -> NDArray[np.int64]:
    """Of filling and scanning each feature's histogram, relative to the others."""
    return n_entries + 8 * n_bins + 50


def scan_costs(n_bins: NDArray[np.int64], is_categorical: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Of searching each feature's histogram, relative to the others."""
    return n_bins * (1 + 5 * is_categorical) + 20


def sweep_costs(
    n_entries: NDArray[np.int64], is_categorical: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """Of sweeping each feature, relative to the others."""
    return n_entries * (1 + is_categorical) + 4


# Predicting with trees

SELECT_MOST_NODES = 400  # a larger tree is walked row by row, not evaluated in vector passes
SELECT_MOST_LOOKUPS = 8  # so is one with more sets of over 64 categories, a scalar pass each
SELECT_LEAST_ROWS = 8  # so is any tree for a block of fewer rows than this ...
SELECT_NODES_PER_ROW = 8  # ... plus one for every so many nodes
NARROW_FROM_COLUMNS_PER_FEATURE = 8  # of a wider table, only the columns in use are converted


def ranks_pay(n_rows: int, n_trees: int, most_nodes: int, n_features: int) -> bool:
    """Whether to predict by ranks, which takes enough rows and deep trees to repay the ranking."""
    return (
        n_rows > 24 + most_nodes // 10
        and 2 * n_trees >= 16 + n_features
        and n_features <= 4096
        and 15 < most_nodes <= 2048
    )


def quickly_predicted_depth(most_categories: int) -> int:
    """Up to this depth, predicting a fit's rows at its end beats adding up each round's votes."""
    return 0 if most_categories > 64 else 2 if most_categories else 5


# Gram matrices, margins and grids

DIFFERENCES_MOST_FEATURES = 6  # up to here, Gaussian distances come from differences, not BLAS
MIRROR_FROM_FEATURES = 48  # from here, half of a symmetric Gram matrix is copied, not computed
GRAM_BANDS_FROM_COST = 100_000  # a cheaper Gram matrix is filled in one piece
LONE_PLANE_READS_ROWS = True  # one plane reads C-ordered rows in place, where more transpose them
EXPANDED_MOST_DEGREE = 32  # on a grid, a polynomial kernel of higher degree goes point by point
TREE_CELLS_MOST_NODES = 800  # a larger tree's classes are painted on pixels, not copied from cells
SVM_GRID_FROM_PIXELS = 2000  # for fewer, asking scikit-learn's SVM is quicker than reading it


def rectangles_pay(n_pixels: int, n_trees: int, n_nodes: int) -> bool:
    """Whether a grid visits all the leaves of some trees, or sends each pixel down them."""
    return n_pixels * n_trees > n_nodes


def interpolation_pays(n_nodes: float, n_centers: int, width: int) -> bool:
    """Whether a Gaussian grid's rows are interpolated from nodes, or computed at every pixel."""
    return n_nodes * (n_centers + width) < 0.8 * n_centers * width


# The smooth SVM

ROW_SYSTEM_FROM_UNKNOWNS = 32  # with fewer, a Newton step always comes from the Hessian itself
ROW_SYSTEM_MOST_ROWS_PER_UNKNOWN = 0.7  # so it does with more rows than this inside the margin
ROW_PRODUCT_BANDS_FROM_COST = 200_000  # cheaper products of those rows take one call of BLAS
SKETCH_FROM_ROWS = 256  # with fewer, Newton's method starts from zero and not from a sketch
SKETCH_FROM_UNKNOWNS = 192  # the same for unknowns
LINEAR_BLAS_FROM_PRODUCTS = 8000  # rows times features squared; with fewer, calling BLAS is slower
DUAL_FROM_ROWS = 150  # with fewer, Newton's method solves the norm penalty as quickly, and exactly


def is_small_svm(n_rows: int, n_unknowns: int, is_newton: bool) -> bool:
    """Whether one compiled call on one thread beats steps that Python takes and shares out."""
    if is_newton:
        return n_unknowns <= 32 and n_rows * (n_unknowns + 8) ** 2 < 1_500_000
    return (n_rows + n_unknowns) * (n_unknowns + 8) < 150_000


def row_space_pays(
    n_rows: int,
    n_unknowns: int,
    n_problems: int,
    loss_weight: float,
    stiff_share: Callable[[], float],
) -> bool:
    """Whether to give Newton's method an unknown for each row, given C times the total weight.

    Classes share the rows' products, and with many classes or a high C few rows stay inside the
    margin. But a sketch is quicker if the loss outweighs the penalty in only a few directions.
    """
    if n_rows > min(n_unknowns * (2 + n_problems / 6), 4000):
        return False
    if n_rows < SKETCH_FROM_ROWS:
        return True
    least_weight = n_rows * (8 if n_rows < 1.25 * n_unknowns else 24)
    return n_problems * loss_weight >= least_weight and (n_problems > 3 or stiff_share() > 0.6)


def most_dual_sweeps(n_rows: int) -> int:
    """After how many steps per row Newton's method takes over: a few times as many as it costs."""
    return 100 + n_rows // 10


def sketch_rank(n_rows: int, n_unknowns: int, loss_weight: float) -> int:
    """How many directions a sketch keeps, given C times the weights of all that share it.

    More pay where the loss outweighs the penalty, but not with few rows: exact steps are cheap.
    """
    demand = min(max(loss_weight / n_unknowns, 1), 40)
    return min(n_unknowns // 4, max(40, n_rows // 12), int(64 * demand**0.25))


def conjugate_gradients_pay(left_out: float, n_unknowns: int) -> bool:
    """Whether to try them at all, given the curvature of a direction that the sketch leaves out."""
    return left_out < n_unknowns / 8


def most_conjugate_gradients(n_active: int, n_unknowns: int) -> int:
    """After how many iterations a factorisation takes over: as many as cost the same."""
    smaller, larger = sorted((n_active, n_unknowns))
    factorization = smaller**2 * (smaller / 100 + larger / 180)
    return max(int(factorization / (n_active * n_unknowns / 6 + 15_000)), 3)


def solves_side_by_side(n_rows: int, n_unknowns: int) -> bool:
    """Whether the classes' problems get a thread each, or take turns with all threads.

    Their compiled kernels must outweigh the Python between them, and their matrices stay small.
    """
    return n_rows * (n_unknowns + 16) > 60_000 and n_unknowns < 2000
