import os

import pytest

from tests.support.fixtures import kernel, server  # noqa: F401
from tests.support.server import NO_GUARD, LiveServer

# The guest's system calls are so slow that a handful of processes can cost as much as thousands.
UNPACED = """
from jupyter_resource_monitor._processes.measuring.budget import Budget
Budget.allows = lambda *_: True
"""

if not os.environ.get("IN_GUEST"):
    pytest.exit("These tests run only under the guest kernel: see tests/guest/test_guest.py.")


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """Limited from one level up, as under Slurm. Shared, since a start here is slow."""
    prefix = ["confine", "--memory", "800M", "--cpus", "4", "--pids", "500", "--on-parent", "--"]
    with LiveServer(
        tmp_path_factory.mktemp("server"), NO_GUARD, config=UNPACED, prefix=prefix
    ) as shared:
        yield shared
