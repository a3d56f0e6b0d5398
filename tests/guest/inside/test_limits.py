import json
import subprocess
import sys

import pytest

from tests.support.waiting import eventually
from tests.support.workloads import MIB

from .limits import V2, changed, cpu_quota, limit_file, memory_limit

PRINT_SNAPSHOT = """
import json
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from jupyter_resource_monitor._sampling.collector import Collector
print(json.dumps(SnapshotBuilder().observe(Collector(marker="").collect()).snapshot, default=vars))
"""


def snapshot_under(*layout):
    confine = ["confine", "--memory", "600M", "--cpus", "0.9", *layout, "--"]
    return json.loads(subprocess.check_output([*confine, sys.executable, "-c", PRINT_SNAPSHOT]))


@pytest.mark.parametrize("layout", [[], ["--on-parent"], ["--container"]], ids=str)
def test_the_limits_are_found(layout):
    snapshot = snapshot_under(*layout)
    memory, cpu = snapshot["memory"], snapshot["cpu"]
    assert (memory["limit"], memory["source"], memory["scope"]) == (600 * MIB, "cgroup", "cgroup")
    assert (cpu["limit"], cpu["source"], cpu["scope"]) == (0.9, "cgroup", "cgroup")
    assert snapshot["problems"] == []


def test_a_hidden_ancestor_shows_only_on_v1():
    snapshot = snapshot_under("--container", "--on-parent")
    assert (snapshot["memory"]["limit"] == 600 * MIB) == bool(snapshot["problems"]) == (not V2)


def test_resized_limits_are_picked_up(server):
    with memory_limit(server, 700 * MIB), cpu_quota(server, 0.75):
        usage = server.fresh_usage()
        assert (usage["memory"]["limit"], usage["cpu"]["limit"]) == (700 * MIB, 0.75)
    assert server.fresh_usage()["memory"]["limit"] == 800 * MIB


@pytest.mark.only_v2
def test_memory_high_is_a_limit_that_does_not_kill(server):
    with changed(limit_file(server, "memory", "memory.high"), 500 * MIB):
        memory = server.fresh_usage()["memory"]
    assert (memory["limit"], memory["enforced"], memory["kills"]) == (500 * MIB, True, False)


def test_work_beyond_the_quota_is_throttled(server, kernel):
    with cpu_quota(server, 0.3):
        kernel.send("for _ in range(2): os.fork()\nwhile True: pass")

        def check():
            cpu = server.usage()["cpu"]
            assert cpu["used"] == pytest.approx(0.3, abs=0.06)
            assert cpu["throttled"] > 0.5
            assert (cpu["busy_threads"], cpu["biggest_consumer"]["kernel_id"]) == (4, kernel.id)
            return cpu["level"] == "warning"

        eventually(check, every=0.5)
