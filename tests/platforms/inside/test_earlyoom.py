"""earlyoom sends SIGTERM when a tenth of the machine's memory is left, and no counter shows it."""

import pytest

from tests.support.server import LiveServer
from tests.support.workloads import MIB

from .programs import daemon


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with daemon("earlyoom", "-r", "0"), LiveServer(folder) as shared:
        yield shared


def test_a_kill_was_probably_for_lack_of_memory(server, kernel):
    memory = server.fresh_usage()["memory"]
    kernel.run(f"held = [allocate({(memory['available'] - memory['limit'] // 5) // MIB})]")
    death = kernel.die("grow(held, 40)")
    assert (death["cause"], death["signal_name"]) == ("killed", "SIGTERM")
    assert (death["probably_out_of_memory"], death["ended_by_guard"]) == (True, False)
