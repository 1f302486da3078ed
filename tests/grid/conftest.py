import pytest

from fastboost.grid.sources import Source

from ..ops.paths import count_calls


@pytest.fixture
def asked(monkeypatch):
    """Gets an entry whenever a model is asked point by point."""
    return count_calls(monkeypatch, Source, "_ask")
