"""A cluster on loopback, some tables, and what it means for two models to be equal."""

import time
from contextlib import contextmanager

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster


@contextmanager
def local_client(n_workers, processes):
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with (
        LocalCluster(
            n_workers=n_workers, threads_per_worker=1, processes=processes, **options
        ) as c,
        Client(c) as client,
    ):
        yield client


def numbers(n_rows=600, n_classes=2):
    """Seven columns, some tied, sparse or missing. `n_classes=None` gives a regression."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 7))
    X[:, 1], X[:, 4] = X[:, 1].round(), X[:, 4] * (X[:, 4] > 0.5)
    y = X @ rng.uniform(0.5, 1, 7) + X[:, 0] * X[:, 6] + rng.normal(size=n_rows)
    X[rng.random(n_rows) < 0.2, 3] = np.nan
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y)
    return X, y


def mixed(n_rows=1200):
    """A frame with every kind of column, sorted so that partitions hold different categories."""
    rng = np.random.default_rng(1)
    city, shop, size = (rng.integers(n, size=n_rows) for n in (5, 45, 12))
    city.sort()
    amount = rng.normal(size=n_rows)
    lead = amount + city % 2 + (shop % 3 == 0) * 2 - (size % 4 == 0) + rng.normal(size=n_rows)
    frame = pd.DataFrame(
        {
            "city": pd.Series(np.array(list("vwxyz"))[city]).mask(rng.random(n_rows) < 0.1),
            "amount": np.where(rng.random(n_rows) < 0.1, np.nan, amount),
            "shop": [f"shop {each}" for each in shop],
            "empty": np.nan,
            "count": pd.Series(rng.integers(9, size=n_rows), dtype="Int64").mask(city == 0),
            "size": pd.Categorical(size),
            "digits": amount.round(1).astype(str),
        }
    )
    return frame, pd.Series(np.where(lead > 1, "yes", "no"))


def lazy(table):
    if isinstance(table, np.ndarray):
        return da.from_array(table, chunks=(250, 4)[: table.ndim])
    return dd.from_pandas(table, npartitions=4)


def assert_same_model(ours, expected):
    """All that is stored. Splits must be identical; sums may be added in another order."""
    _assert_same(ours._fitted.state(), expected._fitted.state(), "state")


def _assert_same(ours, expected, name):
    if isinstance(expected, dict):
        assert ours.keys() == expected.keys()
        for key in expected.keys() - {"learner"}:
            _assert_same(ours[key], expected[key], key)
    elif isinstance(expected, np.ndarray) and expected.dtype.kind == "f" and name != "threshold":
        np.testing.assert_allclose(ours, expected, rtol=1e-7, atol=1e-12, err_msg=name, strict=True)
    else:
        np.testing.assert_equal(ours, expected, err_msg=name)


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_idle(client):
    """Whether the workers have no task left, and no mailbox."""
    return not any(client.run(lambda dask_worker: len(dask_worker.state.tasks)).values())
