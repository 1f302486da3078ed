"""What a split is worth. Each criterion is one file, with these functions.

`split_gain(search, growth, problem, node)` is the exact gain of the split whose left-hand sums are
in `search.left`. It returns that gain and the left side's share of the weight.

`weigh_edges(search, growth, problem, scan, node, n_edges)` fills `scan.gains` with the gain at the
end of each bin, and `scan.bounds` with a bound on the gain inside it. Both start as zeros.

`most_gain(search, share)` bounds the gain of any split with at most that share on one side.

`most_parted_gain(search, problem, variation)` bounds the gain of any split of some categories,
given the variation of one class between them (see `noise.py`). It may be infinite.

`surplus(search, problem, screen, bar)` is a quick test, which is negative only if the gain is below
`bar`. For more than two classes, `open_screen(search, growth, problem, node, left)` starts its
`screen`, and `with_row(search, screen, added, part, prior)` adds a row of share `added` whose class
has the share `part` on the left and `prior` in all.

A kernel compiles only the criterion that its `Search` names.
"""

from ...._runtime.switch import switch
from . import entropy, error, gini

_FILES = (gini, error, entropy)
# Each criterion's place in `_FILES`. For regression, the Gini gain is the fall in squared error.
CRITERIA = {"gini": 0, "error": 1, "entropy": 2, "log_loss": 2, "squared_error": 0}
CLASS_CRITERIA = ("gini", "error", "entropy", "log_loss")

split_gain = switch("criterion", [file.split_gain for file in _FILES])
weigh_edges = switch(
    "criterion", [file.weigh_edges for file in _FILES], "contract", "reassoc", "nnan", "nsz"
)
most_gain = switch("criterion", [file.most_gain for file in _FILES])
most_parted_gain = switch("criterion", [file.most_parted_gain for file in _FILES])
open_screen = switch("criterion", [file.open_screen for file in _FILES])
with_row = switch("criterion", [file.with_row for file in _FILES], "contract")
surplus = switch("criterion", [file.surplus for file in _FILES], "contract", "nnan", "nsz")
