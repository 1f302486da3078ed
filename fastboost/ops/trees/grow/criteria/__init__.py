"""What a split is worth. Each criterion is one file, with three functions.

`split_gain(search, growth, problem, node)` is the exact gain of the split whose left-hand sums are
in `search.left`. It returns that gain and the left side's share of the weight.

`weigh_edges(search, growth, problem, scan, node, n_edges)` fills `scan.gains` with the gain at the
end of each bin, and `scan.bounds` with a bound on the gain inside it. Both start as zeros.

`surplus(search, problem, screen, bar)` is a quick test, which is negative only if the gain is below
`bar`. It reads the running sums of `screen.py`.

A kernel compiles only the criterion that its `Search` names.
"""

from ...._runtime.switch import switch
from . import error, gini

_FILES = (gini, error)
# Each criterion's place in `_FILES`. For regression, the Gini gain is the fall in squared error.
CRITERIA = {"gini": 0, "error": 1, "squared_error": 0}
CLASS_CRITERIA = ("gini", "error")

split_gain = switch("criterion", [file.split_gain for file in _FILES])
weigh_edges = switch(
    "criterion", [file.weigh_edges for file in _FILES], "contract", "reassoc", "nnan", "nsz"
)
surplus = switch("criterion", [file.surplus for file in _FILES], "contract", "nnan", "nsz")
