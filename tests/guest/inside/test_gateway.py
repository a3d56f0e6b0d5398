import pytest

from tests.support.gateway import REPORT, Gateway
from tests.support.server import LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS, MIB

pytestmark = pytest.mark.slow


@pytest.mark.only_v1
def test_a_remote_kernels_last_report_foretells_its_kill(tmp_path):
    # The gateway passes little of its environment on.
    container = ["env", "IN_GUEST=v1", "confine", "--memory", "400M", "--cpus", "0.9"]
    container += ["--container", "--"]
    with (
        Gateway(tmp_path / "gateway", kernel_prefix=container) as gateway,
        LiveServer(tmp_path, *gateway.flags, prefix=["confine", "--memory", "1G", "--"]) as server,
    ):
        kernel = server.start_kernel(name="reporting")
        kernel.run(HELPERS)
        kernel.send("grow([], 40)")
        while (message := kernel.receive())["content"].get("execution_state") != "restarting":
            if message["msg_type"] == REPORT:
                memory, cpu = message["content"]["memory"], message["content"]["cpu"]
        assert server.usage()["memory"]["limit"] == 1024 * MIB
        kernel.disconnect()
        eventually(kernel.answers)  # Jupyter can hang if it is stopped in the middle of a restart.
    print("Last report before the kill:", memory)
    assert (memory["limit"], memory["source"], memory["kills"]) == (400 * MIB, "cgroup", True)
    assert (cpu["limit"], cpu["source"]) == (0.9, "cgroup")
    assert memory["level"] != "ok"
