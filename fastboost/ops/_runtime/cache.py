"""The files in which compiled kernels wait for the next process.

Each holds one kernel for one signature and processor, so processes never share an index. Its name
carries a digest of all sources under `ops/` and of Numba's version, and its content a checksum.
"""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import llvmlite
import numba

_CHECKSUM_BYTES = 32


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith((".py", ".pyc")):
            yield entry.read_bytes()
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _sources(entry)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


# Taken on import: after an upgrade, a running process must not file its kernels as the new ones.
_RELEASE = _digest(
    hashlib.sha256(b"".join(_sources(resources.files("fastboost.ops")))).digest(),
    numba.__version__,
    llvmlite.__version__,
    sys.implementation.cache_tag,
)
_untidied: set[Path] = set()


class KernelFiles:
    """One kernel's files, in a folder that only this package's kernels use."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder = folder
        self._name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        _untidied.add(folder)

    def load(self, key: object) -> Any:
        """What was saved under a key, or None. The next `save` replaces a damaged file."""
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return pickle.loads(payload) if checksum == hashlib.sha256(payload).digest() else None

    def save(self, key: object, compiled: Any) -> None:
        """Write a file whole or not at all."""
        _remove_stale_files()
        payload, path = pickle.dumps(compiled), self._path(key)
        draft = path.with_stem(f"{uuid.uuid4().hex}-{_RELEASE}")
        try:
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, key: object) -> Path:
        variant = _digest(key, numba.config.BOUNDSCHECK, numba.config.OPT)
        return self._folder / f"{self._name}-{variant}-{_RELEASE}.nbc"


def _remove_stale_files() -> None:
    while _untidied:
        for path in _untidied.pop().glob("*.nb[ci]"):
            if not path.stem.endswith(_RELEASE):
                with suppress(OSError):  # another process was quicker
                    path.unlink()
