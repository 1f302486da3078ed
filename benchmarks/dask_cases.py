"""Fits on a local cluster of two one-thread workers, which hold the table beforehand.

`python -m benchmarks.dask_cases` prints what they cost besides time: memory, and bytes sent.
"""

import atexit
import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from logging.handlers import BufferingHandler
from typing import Any

import numpy as np
lazy import dask.array as da
lazy import psutil
lazy from distributed import Client, wait

from . import peers
from .race import Case
from .run import Run

_WORKERS, _BLOCKS = 2, 16
_LOCAL = "the local fit"
# Depth, rounds, rows and columns. The first has a target.
_FITS = [(1, 200, 2_000_000, 50), (1, 200, 400_000, 50), (6, 30, 500_000, 28)]


@cache
def _client() -> Any:
    client = Client(
        n_workers=_WORKERS,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.ERROR,
    )
    atexit.register(client.shutdown)
    return client


@cache
def _spheres(n_rows: int, n_columns: int) -> tuple[Any, Any]:
    """Made by the workers, so that the client never has it."""
    chunks = n_rows // _BLOCKS, n_columns
    X = da.random.default_rng(0).standard_normal((n_rows, n_columns), chunks=chunks)
    X, y = _client().persist([X, ((X[:, :10] ** 2).sum(axis=1) > 9.34).astype(np.int64)])
    wait([X, y])
    return X, y


def _model(name: str, depth: int, rounds: int) -> Any:
    if name == "LightGBM":
        from lightgbm import DaskLGBMClassifier

        return DaskLGBMClassifier(
            max_depth=depth, num_leaves=2**depth, n_estimators=rounds, verbose=-1
        )
    return peers.booster("fastboost", depth, rounds)


def _fit(depth: int, rounds: int, n_rows: int, n_columns: int, contender: str) -> Run:
    X, y = _spheres(n_rows, n_columns)
    first = X[:10_000].compute(), y[:10_000].compute()
    if contender == _LOCAL:
        X, y = X.compute(), y.compute()

    def accuracy(model: Any) -> float:
        return (model.to_local() if contender == "LightGBM" else model).score(*first)

    return Run(partial(_model(contender, depth, rounds).fit, X, y), accuracy)


def dask_cases() -> Iterator[Case]:
    for fit in _FITS:
        name = "fit on Dask, depth {}, {} rounds, {:,} × {}".format(*fit)
        targets = {_LOCAL: 0.5} if fit == _FITS[0] else {}
        yield Case(name, partial(_fit, *fit), (_LOCAL, "LightGBM"), targets, is_slow=True)


def _peak_growth(call: Any) -> tuple[Any, int]:
    """A call's result, and the most that this process's memory grew meanwhile."""
    process = psutil.Process()
    before = peak = process.memory_info().rss
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(call)
        while not running.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    return running.result(), peak - before


def main() -> None:
    log, kept = logging.getLogger("fastboost.dask"), BufferingHandler(100)
    log.setLevel(logging.DEBUG)
    log.addHandler(kept)
    for depth, rounds, n_rows, n_columns in _FITS:
        X, y = _spheres(n_rows, n_columns)
        model, growth = _peak_growth(partial(_model("fastboost", depth, rounds).fit, X, y))
        _, n_bytes = kept.buffer[-1].args
        print(
            f"depth {depth}, {n_rows:,} × {n_columns} ({X.nbytes / 1e6:.0f} MB): the client grew "
            f"by {growth / 1e6:.0f} MB; the workers sent {n_bytes // len(model):,} bytes a round"
        )


if __name__ == "__main__":
    main()
