import pytest

from .cluster import local_client


@pytest.fixture(scope="module")
def client():
    """Three workers in this process, which share its compiled kernels but talk over TCP."""
    with local_client(3, processes=False) as client:
        yield client
