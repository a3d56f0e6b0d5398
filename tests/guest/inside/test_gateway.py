import pytest

from tests.support.gateway import Gateway, measure, reported
from tests.support.server import LiveServer
from tests.support.workloads import HELPERS, MIB

pytestmark = pytest.mark.slow


@pytest.mark.only_v1
@pytest.mark.parametrize("growth", ["grow([], 40)", "held = [b'x' * 2**20 for _ in range(10**4)]"])
def test_a_remote_kernels_oom_kill_is_explained(tmp_path, growth):
    # The gateway passes little of its environment on.
    container = ["env", "IN_GUEST=v1", "confine", "--memory", "400M", "--cpus", "0.9"]
    container += ["--container", "--"]
    with (
        Gateway(tmp_path / "gateway", kernel_prefix=container) as gateway,
        LiveServer(tmp_path, *gateway.flags, prefix=["confine", "--memory", "1G", "--"]) as server,
    ):
        kernel = server.start_kernel("far.ipynb")
        kernel.run(HELPERS)
        assert measure(server, kernel) == (200, {"started": True})
        memory, cpu = (reported(server, kernel)[name] for name in ("memory", "cpu"))
        death = kernel.die(growth)
        assert server.usage()["memory"]["limit"] == 1024 * MIB
    print("The last report before the kill:", death["memory"])
    assert (memory["limit"], memory["source"], memory["kills"]) == (400 * MIB, "cgroup", True)
    assert (cpu["limit"], cpu["source"]) == (0.9, "cgroup")
    assert (death["probably_out_of_memory"], death["limit"]) == (True, 400 * MIB)
    assert (death["paths"], death["execution_count"]) == (["far.ipynb"], 2)
