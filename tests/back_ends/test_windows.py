"""What is particular to Windows. On Linux, tests/slow/test_windows.py runs it under Wine."""

import subprocess
from contextlib import ExitStack

import psutil

from jupyter_resource_monitor._os import windows

from .family import PYTHON


def test_the_limit_is_the_commit_limit(system):
    machine = system.machine()
    assert machine.commit.limit >= machine.memory_total * 0.9
    assert 0 < machine.commit.available <= machine.commit.limit


def test_a_scan_opens_no_process_of_a_stranger(system, family, monkeypatch):
    with ExitStack() as stack:
        for _ in range(10):
            stranger = subprocess.Popen([PYTHON, "-S", "-c", "input()"], stdin=subprocess.PIPE)
            stack.enter_context(stranger)
            stack.callback(stranger.kill)
        worker = family.start("worker(1)")
        family.measure(), family.measure()  # A new process is asked once whether it is ours.
        known, opened, snapshots = set(psutil.pids()), [], []
        open_process, take_snapshot = windows._kernel32.OpenProcess, windows._take_snapshot
        monkeypatch.setattr(
            windows._kernel32,
            "OpenProcess",
            lambda *args: opened.append(args[-1]) or open_process(*args),
        )
        monkeypatch.setattr(
            windows, "_take_snapshot", lambda: snapshots.append(1) or take_snapshot()
        )
        family.measure()
    assert known & set(opened) == {family.root.pid, worker.pid}
    assert len(snapshots) == 1
