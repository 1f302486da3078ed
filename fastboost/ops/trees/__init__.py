"""Exact decision trees at the speed of histograms. A stump is a tree of depth 1.

`sorted_table` is the way in: it checks its `inputs`, and returns `results`. In `grow/`, `columns`
sorts and bins the table once. `grower` then grows each tree a level at a time. `search` finds each
node's best split by one of the `criteria`, through `histograms` and `bounds`, or `sweep`, and
`categories`; then `partition` adds the children and `routing` moves the rows. In `predict/`,
`forest` holds finished trees, and predicts by `descent` or `ranks`. `explain/` gives SHAP values.
"""
