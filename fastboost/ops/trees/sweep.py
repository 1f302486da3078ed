"""The exact search for thresholds, row by row.

A sweep visits a feature's rows in order and offers a split at each change of value. Deep levels
have no histograms and sweep every feature, for all their nodes at once.

A feature with missing values is swept twice, with them on the right and then on the left. The
first sweep ends at the split of missing from present.
"""

from .._runtime import Array, Bundle, inline, kernel, prefetch
from .columns import NEW_VALUE, ROW, Columns
from .gain import NO_GAIN, Search, begin_sweep, offer_split
from .growth import Growth, add_row, weight_of

_LOOKAHEAD = 24
_EVERY_NODE = -1


class RowScan(Bundle):
    """Room for one feature's sums in every node."""

    nodes: Array  # those with rows listed in the feature
    missing: Array  # [node, channel]
    common: Array  # [node, channel]


@inline()
def sweep_rows(
    columns: Columns, growth: Growth, search: Search, start: int, stop: int, only_node: int
) -> None:
    """Cross a range of positions, offering every threshold inside it."""
    entries, value_start = columns.order[start:stop], start
    at_root = growth.level[0].first == 0  # `node_of_row` may still describe the last tree
    for i in range(len(entries)):
        later = entries[min(i + _LOOKAHEAD, len(entries) - 1)] & ROW
        prefetch(growth.weights, later)
        row = entries[i] & ROW
        value_start = start + i if entries[i] >= NEW_VALUE else value_start
        node = growth.node_of_row.dtype.type(0) if at_root else growth.node_of_row[row]
        sweep = search.sweeps[node]
        wanted = sweep.active if only_node == _EVERY_NODE else node == only_node
        if wanted and growth.weights[row] > 0:
            if 0 <= sweep.last < value_start:
                offer_split(growth, search, int(node), sweep.last, start + i)
            sweep.last = start + i
            add_row(growth, row, search.left, node)


@kernel()
def search_rows(columns: Columns, growth: Growth, search: Search, scan: RowScan) -> None:
    """Search without histograms: one sweep of each feature serves all open nodes."""
    for node in range(growth.level[0].first, growth.level[0].stop):
        search.found[node].highest = NO_GAIN
    for column in range(search.first_feature, search.stop_feature):
        feature = columns.features[column]
        if feature.categorical or feature.n_bins < 2:
            continue
        nodes = scan.nodes[: _activate_nodes(columns, growth, search, scan, column)]
        for missing_left in range(1 + (feature.missing < feature.stop)):
            for node in nodes:
                scale = 1 / growth.work[node].weight
                missing = weight_of(growth, scan.missing, node) * scale
                common = (
                    weight_of(growth, scan.common, node) * scale if feature.common >= 0 else 0.0
                )
                begin_sweep(search.sweeps[node], column, missing_left > 0, missing, common)
                for channel in range(search.left.shape[1]):
                    search.left[node, channel] = scan.missing[node, channel] * missing_left
            start = feature.start
            for stop in (feature.common, feature.missing):
                if stop < 0:
                    continue
                sweep_rows(columns, growth, search, start, stop, _EVERY_NODE)
                start = stop + 1
                for node in nodes:
                    sweep = search.sweeps[node]
                    crosses = stop == feature.common and sweep.holds_common
                    ends = stop == feature.missing and sweep.holds_missing and not missing_left
                    if sweep.last >= 0 and (crosses or ends):
                        offer_split(growth, search, node, sweep.last, stop)
                    if crosses:
                        sweep.last = stop
                        for channel in range(search.left.shape[1]):
                            search.left[node, channel] += scan.common[node, channel]
        for node in nodes:
            search.sweeps[node].active = False


@inline()
def _activate_nodes(
    columns: Columns, growth: Growth, search: Search, scan: RowScan, column: int
) -> int:
    """List the open nodes that the feature might split, with their missing and common sums."""
    feature, count = columns.features[column], 0
    if feature.common < 0:
        for node in range(growth.level[0].first, growth.level[0].stop):
            if growth.work[node].open:
                count = _activate(search, scan, node, count)
    for position in range(feature.missing if feature.common < 0 else feature.start, feature.stop):
        row = columns.order[position] & ROW
        node = growth.node_of_row[row]
        if growth.work[node].open and growth.weights[row] > 0 and position != feature.common:
            if not search.sweeps[node].active:
                count = _activate(search, scan, node, count)
            add_row(growth, row, scan.common if position < feature.missing else scan.missing, node)
    for node in scan.nodes[:count]:
        for channel in range(scan.common.shape[1]):
            listed = scan.common[node, channel] + scan.missing[node, channel]
            scan.common[node, channel] = growth.totals[node, channel] - listed
    return count


@inline()
def _activate(search: Search, scan: RowScan, node: int, count: int) -> int:
    search.sweeps[node].active, scan.nodes[count] = True, node
    for channel in range(scan.common.shape[1]):
        scan.common[node, channel] = scan.missing[node, channel] = 0.0
    return count + 1
