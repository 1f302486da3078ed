"""Each undocumented part of Numba still does what it is used for."""

import threading
from pathlib import Path

import numba
import numpy as np
from numba.core import event

from fastboost.ops._runtime import Array, Bundle, kernel, wide_vectors


class Row(Bundle):
    values: Array


def _total(row):
    wide_vectors()
    total = 0.0
    for value in row.values[1:]:
        total += value
    return total


def test_kernels_are_compiled_aside_with_our_options_and_cached_in_our_files(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    first, second, threads = kernel()(_total), kernel()(_total), set()

    class Listener(event.Listener):
        def on_start(self, _):
            threads.add(threading.current_thread())

        on_end = on_start

    with event.install_listener("numba:compile", Listener()):
        assert first(Row(np.arange(4.0))) == second(Row(np.arange(4.0))) == 6
    assert len(threads) == 1
    assert threading.current_thread() not in threads
    (code,) = first.inspect_llvm().values()
    assert '"prefer-vector-width"="512"' in code
    assert "NRT_" not in code
    assert sum(second.stats.cache_hits.values()) == 1
    assert [path.suffix for path in Path(first.stats.cache_path).iterdir()] == [".nbc"]


def test_other_users_of_numba_are_untouched():
    assert numba.njit(lambda n: max(np.arange(n) * 2))(4) == 6
