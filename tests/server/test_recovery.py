"""A fault in the monitor passes, and loses nothing on its way."""

import pytest

from tests.support.server import API
from tests.support.waiting import eventually

NO_THREADS = """
import os, threading
start = threading.Thread.start
def start_unless_limited(thread):
    if thread.name.startswith("resource-monitor") and not os.path.exists("lifted"):
        raise RuntimeError("can't start new thread")
    start(thread)
threading.Thread.start = start_unless_limited
"""
FAILS_WITH_THE_FIRST_EXIT = """
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
observe, failures = SnapshotBuilder.observe, [RuntimeError("no luck")]
def observe_or_fail(builder, sample, *rest):
    if sample.workload.kernel_exits and failures:
        raise failures.pop()
    return observe(builder, sample, *rest)
SnapshotBuilder.observe = observe_or_fail
"""


def test_sampling_starts_once_a_thread_can_be_made(start_server):
    server = start_server(config=NO_THREADS)
    (problem,) = server.usage()["problems"]
    assert "can't start new thread" in problem["message"]
    (server.root / "lifted").touch()
    eventually(lambda: server.usage()["memory"]["used"] and server.usage()["problems"] == [])


@pytest.mark.slow
def test_a_death_is_told_even_if_its_sample_fails(start_server):
    server = start_server(config=FAILS_WITH_THE_FIRST_EXIT)
    assert server.start_kernel().die("import os; os._exit(3)")["exit_code"] == 3
    assert "no luck" in server.log


def test_a_mistyped_permission_forbids_and_control_characters_stay_out_of_the_log(start_server):
    config = r'c.ResourceMonitor.allow_user_guard = "flase\x1b[2J"'
    server = start_server(config=config + '\nc.ResourceMonitor.disk_paths = ["/no\\nwhere"]')
    assert server.request(API + "guard", "PUT", {"enabled": True})[0] == 403
    eventually(lambda: server.usage() and r"/no\nwhere: Could not be read" in server.log)
    assert r'Ignored "flase\x1b[2J"' in server.log
