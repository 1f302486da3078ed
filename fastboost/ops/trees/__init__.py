"""Exact decision trees at the speed of histograms. A stump is a tree of depth 1.

`columns` sorts and bins the table once. `grower` then grows each tree a level at a time:
`histograms` sums the weights in each bin, `bounds`, `sweep` and `categories` find each node's best
split, and `partition` moves the rows. `forest` holds finished trees and predicts with them.
"""
