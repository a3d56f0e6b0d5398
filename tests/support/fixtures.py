"""For the tiers that share one server, which each gives as `shared_server`."""

import pytest

from .server import API
from .workloads import HELPERS


@pytest.fixture
def server(shared_server):
    guard = shared_server.call(API + "guard")
    yield shared_server
    shared_server.shut_down_kernels()
    switches = {name: guard[name] for name in ("enabled", "refuse_allocations")}
    shared_server.call(API + "guard", "PUT", switches)
    assert shared_server.our_tracebacks == []


@pytest.fixture
def kernel(server):
    kernel = server.start_kernel("train.ipynb")
    kernel.run(HELPERS)
    return kernel
