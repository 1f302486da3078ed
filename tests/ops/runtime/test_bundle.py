import copy
import gc
import pickle

import numpy as np
import pytest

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


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda b: pickle.loads(pickle.dumps(b))])
def test_a_copy_reads_its_own_memory(duplicate):
    everything = _everything(np.zeros((1, 2)), Constant(1))
    twin = duplicate(everything)
    everything.table[0, 1], twin.table[0, 1] = 5, 7
    assert (_read(everything), _read(twin)) == (4, 6)
    assert type(twin.count) is Constant


def test_a_field_cannot_be_replaced():
    everything = _everything(np.zeros((1, 2)))
    with pytest.raises(AttributeError, match="table"):
        everything.table = np.ones((1, 2))
    with pytest.raises(AttributeError, match="table"):
        del everything.table
    assert _read(everything) == -1
