"""Imports and the disk cache, in fresh processes on a copy of the package."""

import os
import shutil
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

import fastboost

from .plain_python import answers

pytestmark = pytest.mark.slow
PACKAGE = Path(fastboost.__file__).parent
COUNT_COMPILES = """
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    {}
print(len(recorder.buffer))
"""
GAUSSIAN = (
    "from fastboost import ops; print(ops.gram([[0.0]], [[1.0]], kernel='rbf')[0, 0].round(4))"
)


@pytest.fixture
def install(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "fastboost", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def _start(code, folder, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", COUNT_COMPILES.format(code)]
    return subprocess.Popen(
        command, cwd=folder, env=inherited | variables, stdout=subprocess.PIPE, text=True
    )


def _finish(process):
    *printed, compiles = process.communicate(timeout=600)[0].split()
    assert process.returncode == 0
    return printed, int(compiles)


def _run(code, folder, **variables):
    return _finish(_start(code, folder, **variables))


def test_the_backend_loads_no_heavy_library(install):
    code = "import sys, fastboost.ops; print(*{'sklearn', 'matplotlib'} & set(sys.modules))"
    assert _run(code, install) == ([], 0)


def test_no_import_compiles(install):
    assert _run("exec('from fastboost import *')", install) == ([], 0)


def test_a_missing_matplotlib_is_explained(install):
    code = "import sys; sys.modules['matplotlib'] = None; import fastboost.plot"
    failure = subprocess.run(
        [sys.executable, "-c", code], cwd=install, capture_output=True, text=True
    )
    assert "plots need Matplotlib" in failure.stderr


def test_several_processes_fill_a_cold_cache_and_the_next_compiles_nothing(install):
    code = (
        "import numpy as np, fastboost as fb; X = np.arange(8).reshape(4, 2).astype('{}'); "
        "print(*fb.AdaBoostClassifier().fit(X, [0, 1, 1, 0]).predict(X))"
    )
    dtypes = ("f8", "f4")
    for printed, _ in map(_finish, [_start(code.format(dtype), install) for dtype in dtypes]):
        assert printed == list("0110")
    assert [_run(code.format(dtype), install) for dtype in dtypes] == [(list("0110"), 0)] * 2
    cached = " ".join(path.name for path in install.rglob("*.nbc"))
    assert "search_bins" in cached
    assert not any(
        unused in cached
        for unused in ("loss.", "gram_matrix", "categories", "search_rows", "linear.")
    )


def _upgrade(install):
    callee = install / "fastboost" / "ops" / "_runtime" / "vector.py"
    callee.write_text(
        callee.read_text().replace("if vanishes else result", "if vanishes else 2 * result")
    )


def test_an_upgrade_replaces_the_old_cache(install):
    assert _run(GAUSSIAN, install)[0] == ["0.3679"]
    old = set(install.rglob("*.nbc"))
    (min(old).parent / "stump.from_an_older_release.py315.nbi").touch()
    _upgrade(install)
    assert _run(GAUSSIAN, install)[0] == ["0.7358"]
    new = set(install.rglob("*.nb[ci]"))
    assert len(new) == len(old)
    assert new.isdisjoint(old)


def test_an_upgraded_zip_is_not_served_from_the_old_cache(install, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("zipped")

    def run_zipped():
        archive = shutil.make_archive(elsewhere / "package", "zip", install)
        return _run(GAUSSIAN, elsewhere, PYTHONPATH=archive, XDG_CACHE_HOME=str(elsewhere))[0]

    assert run_zipped() == ["0.3679"]
    assert list(elsewhere.rglob("*.nbc"))
    _upgrade(install)
    assert run_zipped() == ["0.7358"]


def test_damaged_cache_files_are_compiled_again(install):
    code = f"{GAUSSIAN}; print(*ops.roulette([0, 1], 1))"
    expected, compiles = _run(code, install)
    damages = (
        lambda _: b"",
        lambda data: data[:-9],
        lambda data: data[:999] + bytes(4096) + data[5095:],
    )
    paths = list(install.rglob("*.nbc"))
    assert len(paths) >= len(damages)
    for path, damage in zip(paths, cycle(damages), strict=False):
        path.write_bytes(damage(path.read_bytes()))
    assert _run(code, install) == (expected, compiles)
    assert _run(code, install) == (expected, 0)


def test_without_the_compiler_kernels_run_in_python():
    code = "from tests.plain_python import answers; print(*answers())"
    printed, compiles = _run(code, Path(__file__).parents[1], NUMBA_DISABLE_JIT="1")
    np.testing.assert_allclose(np.array(printed, float), list(answers()), rtol=1e-6)
    assert compiles == 0


NATIVE_HANDLER = f"""
import ctypes, signal, polars
def handler():
    action = ctypes.create_string_buffer(256)
    ctypes.CDLL(None).sigaction(signal.SIGINT, None, action)
    return action.raw[:8]
before = handler()
{GAUSSIAN}
print(handler() == before)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs sigaction")
def test_a_native_signal_handler_survives_a_compile(install):
    assert _run(f"exec({NATIVE_HANDLER!r})", install)[0] == ["0.3679", "True"]


def test_a_read_only_install_compiles_in_memory(install):
    # Permissions do not stop root, but a file in each cache folder's place does.
    for folder in [path.parent for path in install.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    blocked = str(install / "fastboost" / "__pycache__")
    assert _run(GAUSSIAN, install, HOME=blocked, XDG_CACHE_HOME=blocked)[0] == ["0.3679"]
    assert not list(install.rglob("*.nbc"))


INTERRUPTED_IN_LLVM = f"""
import signal, sys, threading
from fastboost import ops

def press(frame, event, argument):
    if frame.f_code.co_name == "_raw_object_cache_getbuffer":
        sys.setprofile(None)
        threading.setprofile(None)
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
threading.setprofile(press)
try:
    {GAUSSIAN}
except KeyboardInterrupt:
    print("interrupted")
{GAUSSIAN}
print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""


def test_ctrl_c_while_a_kernel_compiles_or_loads(install):
    code = f"exec({INTERRUPTED_IN_LLVM!r})"
    (cold, compiles), (warm, no_compiles) = _run(code, install), _run(code, install)
    assert cold == warm == ["interrupted", "0.3679", "True"]
    assert compiles > no_compiles == 0
