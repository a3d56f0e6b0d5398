import pytest

from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

CULLER = ["--MappingKernelManager.cull_interval=1", "--MappingKernelManager.cull_idle_timeout=600"]


def test_a_cull_is_told_of_before_and_after_and_a_shutdown_is_no_cull(start_server):
    server = start_server(*CULLER, "--MappingKernelManager.cull_connected=True")
    argv = server.call("api/kernelspecs/python3")["spec"]["argv"]
    server.add_kernelspec("brief", *argv, metadata={"cull_idle_timeout": 12})
    other = server.start_kernel("other.ipynb")
    ran_at = other.run("import time; time.time()")
    culling = server.fresh_usage()["culling"]
    assert (culling["level"], culling["timeout"]) == ("ok", 600)
    assert culling["time"] == pytest.approx(ran_at + 600, abs=30)
    other.send("time.sleep(600)")
    eventually(lambda: server.usage()["culling"] is None)

    kernel = server.start_kernel("train.ipynb", "brief")
    kernel.run("1")
    (culled,) = eventually(lambda: (server.usage() and server.events("kernel_culled")) or None)
    assert (culled["kernel_id"], culled["paths"]) == (kernel.id, ["train.ipynb"])
    assert (culled["timeout"], culled["connections"]) == (12, 1)
    warning = next(e for e in server.events("level_changed") if e["resource"] == "culling")
    assert (warning["consumer"]["kernel_id"], warning["id"] < culled["id"]) == (kernel.id, True)
    server.shut_down_kernels()
    assert server.events("kernel_culled", "kernel_died") == [culled]


def test_by_default_only_a_kernel_with_no_tab_has_a_cull_time(start_server):
    server = start_server(*CULLER)
    kernel = server.start_kernel()
    kernel.run("1")
    assert server.fresh_usage()["kernels"][0]["cull_time"] is None
    kernel.disconnect()
    eventually(lambda: server.usage()["kernels"][0]["cull_time"])
    assert server.usage()["culling"] is None
