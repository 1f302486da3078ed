"""Tables and targets: from what users have to the arrays that kernels read.

containers   arrays, lists, sparse matrices and frames, opened into numbers and other columns
records      lists of mappings, one for each row
columns      one such column, as numbers or as its distinct values
spelling     what a value means: missing, a number, or another value spelled differently
categories   which columns are categories, which categories count, and each cell's code
schema       what a fit learned about the columns, and reading later tables by it
learn        reading the table of a fit, which makes its schema
frames       rows for another library's model, in the dtypes that it was fitted on
shard        a worker's part of a table that no one process holds
targets      labels, regression targets and class weights
"""

from ..ops._checks import is_lazy
from .containers import count_rows, take_given_rows, take_rows
from .learn import learn_table
from .schema import Accepts, Schema, find_feature
from .shard import Shard

__all__ = [
    "Accepts",
    "Schema",
    "Shard",
    "count_rows",
    "find_feature",
    "is_lazy",
    "learn_table",
    "take_given_rows",
    "take_rows",
]
