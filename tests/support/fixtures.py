"""For the tiers that share one server, which each gives as `shared_server`."""

import pytest

from .server import API
from .workloads import HELPERS


@pytest.fixture
def server(shared_server):
    yield shared_server
    shared_server.call(API + "guard", "PUT", {"enabled": False})
    shared_server.shut_down_kernels()
    assert shared_server.our_tracebacks == []


@pytest.fixture
def kernel(server):
    kernel = server.start_kernel("train.ipynb")
    kernel.run(HELPERS)
    return kernel
