import json
import subprocess
import sys

import pytest

from tests.support import openapi
from tests.support.workloads import MIB

THROUGH_PSUTIL = """
import json, subprocess, sys
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from jupyter_resource_monitor._sampling.collector import Collector
from jupyter_resource_monitor._os.macos_and_windows import Portable

collector, builder = Collector(marker="", system=Portable()), SnapshotBuilder()
before = builder.observe(collector.collect(30)).snapshot
code = "held = b'x' * (300 << 20); print(flush=True); input()"
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
child = subprocess.Popen([sys.executable, "-c", code], **pipes)
child.stdout.readline()
print(json.dumps([before, builder.observe(collector.collect(30)).snapshot], default=vars))
child.communicate(b"\\n")
"""


def test_the_psutil_back_end_gives_a_whole_snapshot_on_this_system():
    before, after = json.loads(subprocess.check_output([sys.executable, "-c", THROUGH_PSUTIL]))
    for field, schema in [("memory", "Memory"), ("cpu", "Cpu"), ("network", "Network")]:
        openapi.check(schema, after[field])
    assert (after["memory"]["own"] - before["memory"]["own"]) / MIB == pytest.approx(300, rel=0.15)
    assert after["network"]["send_rate"] >= 0
