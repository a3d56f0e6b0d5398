import os

import pytest

from tests.support.server import API
from tests.support.tiers import require
from tests.support.waiting import eventually
from tests.support.workloads import GIB


def limits(server):
    usage = server.usage()
    return [(usage[name]["limit"], usage[name]["source"]) for name in ("memory", "cpu")]


def test_the_command_line_takes_quantities_and_a_base_url(start_server):
    server = start_server(
        "--ResourceMonitor.mem_limit=1.5 GiB",
        "--ResourceMonitor.cpu_limit=500m",
        "--ServerApp.base_url=/user/a@b/",
        env={"MEM_LIMIT": "1G"},
    )
    assert server.url.endswith("/user/a@b/")
    assert limits(server) == [(1.5 * GIB, "config"), (0.5, "config")]


def test_a_callable_is_asked_again(start_server, tmp_path):
    setting = tmp_path / "limit"
    setting.write_text("1G")
    server = start_server(config=f"c.ResourceMonitor.mem_limit = lambda: open('{setting}').read()")
    eventually(lambda: limits(server)[0] == (GIB, "config"))
    setting.write_text("3G")
    eventually(lambda: limits(server)[0] == (3 * GIB, "config"))


@pytest.mark.slow
def test_a_callable_that_hangs_delays_neither_figures_nor_shutdown(start_server):
    config = "import time\nc.ResourceMonitor.mem_limit = lambda: time.sleep(3600)"
    server = start_server(config=config, env={"MEM_LIMIT": "2G"})
    eventually(
        lambda: [p["source"] for p in server.usage()["problems"]] == ["ResourceMonitor.mem_limit"]
    )
    assert server.fresh_usage()["memory"]["limit"] == 2 * GIB
    server.stop()
    assert server.process.returncode == 0


def test_bad_settings_are_named_once_and_cost_nothing_else(start_server):
    server = start_server(
        config="c.ResourceMonitor.disk_paths = (path for path in ['/'])\n"
        "c.ResourceMonitor.mem_limit = [1]\nc.ResourceMonitor.guard = 'enabled'\n"
        "c.ResourceUseDisplay.cpu_limit = 0.25",
        env={"MEM_LIMIT": "lots\udcff", "SLURM_MEM_PER_NODE": "2048"},
    )
    problems = server.fresh_usage()["problems"]
    assert [problem["source"] for problem in problems] == [
        "ResourceMonitor.mem_limit",
        "ResourceMonitor.guard",
        "MEM_LIMIT",
    ]
    assert server.call(API + "guard")["enabled"]
    assert server.log.count("expected true or false. Using True instead.") == 1
    assert limits(server) == [(2 * GIB, "slurm"), (0.25, "config")]
    assert server.log.count("expected a size such as 2G") == 2
    assert "Traceback" not in server.log


def test_a_change_of_affinity_is_picked_up_and_no_gpu_makes_no_noise(start_server):
    require("affinity")
    server = start_server()
    os.sched_setaffinity(server.process.pid, [min(os.sched_getaffinity(0))])
    eventually(lambda: limits(server)[1] == (1, "affinity" if os.cpu_count() > 1 else "host"))
    assert server.usage()["problems"] == []
    assert "nvml" not in server.log.lower()
