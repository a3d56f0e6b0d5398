"""What is particular to Windows. On Linux, tests/slow/test_windows.py runs it under Wine."""

import os
import subprocess
from contextlib import ExitStack

import psutil

from jupyter_resource_monitor._os import windows
from jupyter_resource_monitor._processes import stopping
from jupyter_resource_monitor._processes.grouping import group
from tests.support.waiting import eventually

from .family import PYTHON


def test_the_limit_is_the_commit_limit(system):
    machine = system.machine()
    assert machine.commit.limit >= machine.memory_total * 0.9
    assert 0 < machine.commit.available <= machine.commit.limit


def test_a_scan_opens_only_our_processes_and_their_parents(system, family, monkeypatch):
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
    assert known & set(opened) == {os.getpid(), family.root.pid, worker.pid}
    assert len(snapshots) == 1


def test_an_orphan_is_no_child_of_a_kernel_that_has_its_dead_parents_pid(family, monkeypatch):
    orphan, kernel = (family.start("worker(0)") for _ in range(2))
    take_snapshot = windows._take_snapshot

    def with_the_pid_reused():
        listed = take_snapshot()
        return listed | {orphan.pid: listed[orphan.pid]._replace(parent=kernel.pid)}

    monkeypatch.setattr(windows, "_take_snapshot", with_the_pid_reused)
    family.measure()
    trees = group(family.scan, [kernel.pid], {}).trees
    assert [len(trees[each.pid].processes) for each in (kernel, orphan)] == [1, 1]
    stopping.kill_trees([kernel])
    eventually(lambda: not kernel.is_running())
    assert orphan.is_running()


def test_a_stop_takes_no_snapshot_for_each_process_of_the_machine(family, monkeypatch):
    job = [psutil.Process(family.root.pid), family.start("worker(0)")]
    snapshots, take_snapshot, ppid_map = [], windows._take_snapshot, psutil._psplatform.ppid_map
    monkeypatch.setattr(windows, "_take_snapshot", lambda: snapshots.append(1) or take_snapshot())
    monkeypatch.setattr(psutil._psplatform, "ppid_map", lambda: snapshots.append(1) or ppid_map())
    stopping.terminate_trees(job[:1])
    assert len(snapshots) == 2, "One finds the worker, and one finds that there are no more."
    eventually(lambda: not any(each.is_running() for each in job))
