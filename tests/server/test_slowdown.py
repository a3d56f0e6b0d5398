import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support.server import API
from tests.support.waiting import eventually

SPIN = """
import os, time
os.sched_setaffinity(0, {{{core}}})
began, used = time.monotonic(), time.thread_time()
while not os.path.exists("stop"): pass
1 - (time.thread_time() - used) / (time.monotonic() - began)
"""


@pytest.mark.slow
def test_a_cell_on_a_crowded_core(server, kernel):
    core = max(os.sched_getaffinity(0))
    spin = [sys.executable, "-c", f"import os; os.sched_setaffinity(0, {{{core}}})\nwhile 1: pass"]
    with ExitStack() as stack:
        for _ in range(4):
            # Linux can share the CPU out between sessions first.
            stranger = stack.enter_context(subprocess.Popen(spin, start_new_session=True))
            stack.callback(stranger.kill)
        cell = kernel.send(SPIN.format(core=core))
        usage = eventually(lambda: (now := server.usage())["slowdown"]["cause"] and now)
        metrics = server.call("metrics")
        (server.root / "stop").touch()
        measured = kernel.wait(cell)
    slowdown = usage["slowdown"]
    assert (slowdown["cause"], slowdown["level"]) == ("machine_busy", "warning")
    assert (slowdown["consumer"]["kernel_id"], slowdown["own_threads"]) == (kernel.id, None)
    assert slowdown["waiting"] == pytest.approx(measured, abs=0.15)
    assert usage["cpu"]["others"] > 0
    assert 'jupyter_resource_slowdown_cause{cause="machine_busy"} 1.0' in metrics
    eventually(lambda: server.usage()["slowdown"]["cause"] is None)
    assert slowdown["waiting"] in server.call(API + "history")["slowdown_waiting"]
    of_kernel = server.call(f"{API}history?kernel_id={kernel.id}")
    assert of_kernel["core_wait_seconds"][-1] > 4
