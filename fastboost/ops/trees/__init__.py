"""Exact decision trees at the speed of histograms. A stump is a tree of depth 1.

`columns` sorts and bins the table once. `grower` then grows each tree a level at a time. `search`
finds each node's best split, through `histograms` and `bounds`, or `sweep`, and `categories`; then
`partition` moves the rows. `forest` holds finished trees, and predicts by `descent` or `ranks`.
"""
