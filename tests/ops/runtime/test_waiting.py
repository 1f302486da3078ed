import gc
import time

import pytest

from fastboost.ops._runtime import waiting


@pytest.mark.parametrize(("is_terminal", "n_notices"), [("1", 1), ("0", 0)])
def test_a_long_compile_says_so_once_on_a_terminal(monkeypatch, capsys, is_terminal, n_notices):
    monkeypatch.setenv("TTY_COMPATIBLE", is_terminal)
    monkeypatch.setattr(waiting, "_TICK", 0.001)
    monkeypatch.setattr(waiting, "_ticks_until_notice", 3)
    for _ in range(2):
        waiting.compile_aside(time.sleep, 0.2)
    assert capsys.readouterr().err.count("compiling") == n_notices


def test_a_failed_compile_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        waiting.compile_aside(lambda n: 1 / n, 0)
    assert gc.isenabled()
