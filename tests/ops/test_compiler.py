import gc

import numpy as np
import pytest
from numba import njit
from numba.core.errors import TypingError

from fastboost.ops._runtime import Array, Bundle, Constant, bind, inline, kernel, read_only


class Everything(Bundle):
    table: Array
    records: Array
    count: int
    share: float
    is_doubled: bool


@inline()
def _cell(everything):
    return everything.table[-1, everything.count]


@kernel()
def _read(everything):
    value = _cell(everything) + everything.records[1].second * everything.share
    return 2 * value if everything.is_doubled else value


@kernel()
def _unless_constant(everything):
    if everything.count != 1:
        return everything.table.no_such_attribute
    return 0


@kernel()
def _builtins(a, b):
    return min(a, b), max(a, b), int(a)


def _everything(table, count=1, is_doubled=False):
    records = np.array([(1, 2), (3, 4)], [("first", np.int8), ("second", np.float64)])
    return Everything(table, records, count, is_doubled=is_doubled, share=-0.25)


@pytest.mark.parametrize("view", [np.asarray, np.asfortranarray, read_only, np.flipud, np.int16])
@pytest.mark.parametrize(("count", "is_doubled"), [(2, True), (1, False), (Constant(2), False)])
def test_a_kernel_reads_what_a_bundle_holds(view, count, is_doubled):
    table = view(np.arange(12.0).reshape(4, 3))
    everything = _everything(table, count, is_doubled)
    expected = (table[-1, count] - 1) * (1 + is_doubled)
    assert _read(everything) == bind(_read, everything)() == expected


def test_a_bundle_keeps_its_arrays_and_shows_changes_to_them():
    everything = _everything(np.zeros((1, 2)))
    gc.collect()
    everything.table[0, 1] = 5
    assert _read(everything) == 4


def test_a_branch_that_a_constant_rules_out_is_not_compiled():
    assert _unless_constant(_everything(np.zeros((1, 2)), Constant(1))) == 0
    with pytest.raises(TypingError):
        _unless_constant(_everything(np.zeros((1, 2)), 1))
    assert gc.isenabled()


@pytest.mark.parametrize(("a", "b"), [(1, 2), (2, -1), (-2.7, 3), (1.5, np.nan), (7.9, -np.inf)])
def test_builtins_keep_their_meaning(a, b):
    assert _builtins(a, b) == (min(a, b), max(a, b), int(a))


def test_other_users_of_numba_are_untouched():
    _builtins(1, 2)
    assert njit(lambda n: max(np.arange(n) * 2))(4) == 6
