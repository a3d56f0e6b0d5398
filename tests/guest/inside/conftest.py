import os

import pytest

from tests.support.fixtures import kernel, server  # noqa: F401
from tests.support.server import NO_GUARD, LiveServer

# A test on a crowded guest can take minutes to answer a ping, and would lose its kernel's socket.
NO_PINGS = 'c.ServerApp.tornado_settings["ws_ping_interval"] = 0'

if not os.environ.get("IN_GUEST"):
    pytest.exit("These tests run only under the guest kernel: see tests/guest/test_guest.py.")


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """Limited from one level up, as under Slurm. Shared, since a start here is slow."""
    prefix = ["confine", "--memory", "800M", "--cpus", "4", "--pids", "500", "--on-parent", "--"]
    with LiveServer(
        tmp_path_factory.mktemp("server"), NO_GUARD, config=NO_PINGS, prefix=prefix
    ) as shared:
        yield shared
