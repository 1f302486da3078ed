"""The scratch in which one task scans histograms.

Bins of several features are laid end to end, so that the vector loops are long. A *lane* is one
feature's stretch, with missing values on the right or, in a second lane, on the left. An *edge* is
a place between bins, so a lane has one more edge than it has bins.
"""

import numpy as np

from ... import tuning
from ..._runtime import Array, Bundle, record_type

# In the shortlist, a copy of a lane stands for one of its bins, and has the first four filled in.
_LANE = record_type(
    [
        ("gain", np.float64),  # at the end of the bin
        ("bound", np.float64),  # on the gain inside it
        ("left_share", np.float64),  # of the weight, up to its end
        ("left_count", np.float64),  # the last channel's sum, up to its end
        ("bin", np.int64),  # the lane's first, or the shortlisted one
        ("n_bins", np.int64),  # of the feature
        ("feature", np.int32),  # the column
        ("missing_left", np.int16),  # 1 in a feature's second lane
        ("holds_missing", np.bool_),  # whether the node has missing values in the feature
        ("holds_common", np.bool_),  # whether it has rows with the common value
    ]
)


class BinScan(Bundle):
    lanes: Array  # of _LANE: those now laid out
    left: Array  # [channel, edge]: the sums to the left of each edge
    shares: Array  # [edge]: the share of the node's weight to its left
    gains: Array  # [edge]: at the next edge
    bounds: Array  # [edge]: on the gain between it and the next
    squares: Array  # [edge]: the next bin's sum of weight times s**2; regression only
    spare: Array  # [3, edge]: for the criterion
    shortlist: Array  # of _LANE: the bins that may hold the winner
    shortlist_left: Array  # [entry, channel]: the sums to the left of the bin
    most_edges: int  # `tuning.EDGES_IN_CACHE`
    most_listed: int  # `tuning.SHORTLIST`


def new_bin_scan(features: Array, n_channels: int) -> BinScan:
    n_edges = (features["n_bins"] + 1) * (1 + (features["missing"] < features["stop"]))
    size = tuning.EDGES_IN_CACHE + int(n_edges[~features["categorical"]].max(initial=0))
    return BinScan(
        lanes=np.empty(tuning.EDGES_IN_CACHE // 3 + 3, _LANE),
        left=np.empty((n_channels, size)),
        shares=np.empty(size),
        gains=np.empty(size),
        bounds=np.empty(size),
        squares=np.zeros(size),
        spare=np.empty((3, size)),
        shortlist=np.empty(size + tuning.SHORTLIST, _LANE),
        shortlist_left=np.empty((size + tuning.SHORTLIST, n_channels)),
        most_edges=tuning.EDGES_IN_CACHE,
        most_listed=tuning.SHORTLIST,
    )
