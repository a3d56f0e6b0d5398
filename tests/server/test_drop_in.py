"""jupyter-resource-usage's routes and settings."""

import shutil

import pytest

from tests.support import peers
from tests.support.waiting import eventually
from tests.support.workloads import GIB

METRICS = "api/metrics/v1"


def test_its_fields_carry_our_figures_and_the_kernel_is_not_asked(server, kernel):
    pid = kernel.run("held = allocate(300); [fork() for _ in range(8)]; os.getpid()")
    usage = server.fresh_usage()
    activity = server.call("api/status")["last_activity"]
    metrics = server.call(METRICS)
    assert metrics["rss"] == metrics["pss"] == pytest.approx(usage["memory"]["used"], rel=0.05)
    assert metrics["limits"] == {
        "memory": {"rss": 2 * GIB, "pss": 2 * GIB, "warn": False},
        "cpu": {"cpu": usage["cpu"]["limit"], "warn": False},
    }
    assert set(metrics) == {"rss", "pss", "limits", "cpu_percent", "cpu_count"}
    route = f"{METRICS}/kernel_usage/get_usage/"
    content = server.call(route + kernel.id)["content"]
    assert (content["pid"], content["kernel_memory"]) == (
        pid,
        pytest.approx(kernel.usage()["memory"], rel=0.05),
    )
    assert server.call("api/status")["last_activity"] == activity
    assert server.request(route + "nobody")[0] == 404
    assert [
        server.request(path, authenticated=False)[0] for path in (METRICS, route + kernel.id)
    ] == [403] * 2

    kernel.send("while True: pass")
    eventually(lambda: 20 < server.call(METRICS)["cpu_percent"] < 150)
    eventually(lambda: 20 < server.call(route + kernel.id)["content"]["kernel_cpu"] < 150)


@pytest.mark.slow
def test_its_settings_are_honoured(start_server):
    server = start_server(
        "--ResourceUseDisplay.track_cpu_percent=False",
        "--ResourceUseDisplay.track_disk_usage=True",
        "--ResourceUseDisplay.disk_path=/dev",
        "--ResourceUseDisplay.mem_warning_threshold=0.99",
        "--ResourceUseDisplay.disk_warning_threshold=0",
        config="c.ResourceUseDisplay.mem_limit = lambda rss, pss: 2**30 * (1 + (rss == pss > 0))\n"
        "c.ResourceUseDisplay.cpu_limit = lambda cpu_percent: 0.5",
    )
    total = shutil.disk_usage("/dev").total
    limits = {"memory": {"rss": 2 * GIB, "pss": 2 * GIB, "warn": True}, "disk": {"disk": total}}
    eventually(lambda: server.call(METRICS)["limits"] == limits)
    assert set(server.call(METRICS)) == {"rss", "pss", "limits", "disk_used", "disk_total"}
    assert (server.usage()["cpu"]["limit"], server.usage()["problems"]) == (0.5, [])


@pytest.mark.slow
def test_with_both_installed_its_routes_stay_its_own(start_server):
    server = start_server(
        config="c.ServerApp.jpserver_extensions['jupyter_resource_usage'] = True",
        env={"PYTHONPATH": str(peers.install(peers.INCUMBENT))},
    )
    metrics = server.call(METRICS)
    assert (metrics["limits"]["memory"]["rss"], "cpu_percent" in metrics) == (0, False)
    assert server.fresh_usage()["problems"] == []
    scraped = server.call("metrics")
    assert ("total_memory_usage" in scraped, "jupyter_resource_memory_used_bytes" in scraped) == (
        True,
        True,
    )
    assert (server.log.count("To turn it off"), server.log.count("Traceback")) == (1, 0)
