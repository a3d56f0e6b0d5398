import os

import pytest

from tests.support.server import API, LiveServer
from tests.support.workloads import HELPERS

if not os.environ.get("IN_GUEST"):
    pytest.exit("These tests run only under the guest kernel: see tests/guest/test_guest.py.")


@pytest.fixture(scope="session")
def confined_server(tmp_path_factory):
    """Limited from one level up, as under Slurm. Shared, since a start here is slow."""
    prefix = ["confine", "--memory", "800M", "--cpus", "4", "--pids", "500", "--on-parent", "--"]
    with LiveServer(tmp_path_factory.mktemp("server"), prefix=prefix) as server:
        yield server


@pytest.fixture
def server(confined_server):
    yield confined_server
    confined_server.call(API + "guard", "PUT", {"enabled": False})
    confined_server.shut_down_kernels()
    assert confined_server.our_tracebacks == []


@pytest.fixture
def kernel(server):
    kernel = server.start_kernel("train.ipynb")
    kernel.run(HELPERS)
    return kernel
