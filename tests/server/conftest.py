import pytest

from tests.support.server import LiveServer
from tests.support.tiers import require
from tests.support.workloads import HELPERS


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    require("live server")
    with LiveServer(tmp_path_factory.mktemp("server"), env={"MEM_LIMIT": "2G"}) as server:
        yield server


@pytest.fixture
def server(shared_server):
    yield shared_server
    shared_server.shut_down_kernels()
    assert shared_server.our_tracebacks == []


@pytest.fixture
def kernel(server):
    kernel = server.start_kernel("train.ipynb")
    kernel.run(HELPERS)
    return kernel
