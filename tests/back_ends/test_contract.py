"""What every back end does, on real processes of whichever system runs the tests."""

import os
import subprocess
import time

import psutil
import pytest

from jupyter_resource_monitor._sampling.collector import Collector
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.waiting import eventually
from tests.support.workloads import MIB

from .family import PYTHON, Family


@pytest.fixture
def snapshot(system, family):
    """Takes the next whole snapshot, with the family's root as the server."""
    collector = Collector(marker=family.marker, root_pid=family.root.pid, system=system)
    builder = SnapshotBuilder()
    yield lambda: builder.observe(collector.collect(30, urgent=True)).snapshot
    collector.close()


def test_the_machine(system):
    machine = system.machine()
    assert machine.memory_total == psutil.virtual_memory().total
    assert 0 < machine.memory_available < machine.memory_total
    assert (machine.affinity_count or 1) <= machine.cpu_count == os.cpu_count()


def test_a_process_describes_itself(system):
    process = system.process(os.getpid())
    assert (process.parent, process.alive, process.same_user) == (os.getppid(), True, True)
    assert process.start_time == pytest.approx(psutil.Process().create_time(), abs=1.1)
    assert process.cpu_seconds == pytest.approx(time.process_time(), abs=0.2)
    assert "pyt" in process.name.lower()
    assert os.getpid() in system.list_processes()


def test_a_process_that_is_gone_gives_none(system):
    with subprocess.Popen([PYTHON, "-c", ""]) as gone:
        gone.wait()
    assert {system.process(gone.pid), system.pss(gone.pid), system.environment(gone.pid)} == {None}


def test_an_allocation_counts_and_so_does_freeing_it(family):
    before = family.mebibytes()
    family.run("held.append(b'x' * (200 << 20))")
    assert family.mebibytes() - before == pytest.approx(200, abs=5)
    family.run("held.clear()")
    eventually(lambda: family.mebibytes() - before == pytest.approx(0, abs=5))


def test_workers_with_one_command_line_each_count_in_full(family):
    family.start("worker(0)")
    with_one_python = family.mebibytes()
    python = family.measure()[family.started[0].pid].memory / MIB
    for _ in range(4):
        family.start("worker(150)")
    assert family.mebibytes() - with_one_python == pytest.approx(4 * (150 + python), rel=0.05)


def test_a_worker_that_ends_stops_counting(family):
    worker = family.start("worker(100)")
    assert set(family.measure()) == {family.root.pid, worker.pid}
    worker.kill()
    eventually(lambda: list(family.measure()) == [family.root.pid])


def test_cpu_time(family):
    family.measure()
    family.run("spin(0.6)")
    assert family.cpu_seconds() == pytest.approx(0.6, abs=0.2)


def test_another_servers_processes_are_not_ours(system, family):
    other = Family(system)
    try:
        other.start("worker(1)")
        assert list(family.measure()) == [family.root.pid]
    finally:
        other.close()


def test_a_whole_snapshot(snapshot, family):
    before = snapshot()
    family.start("worker(300)")
    after = snapshot()
    assert (after.memory.own - before.memory.own) / MIB == pytest.approx(300, rel=0.1)
    assert after.memory.own < after.memory.limit
    assert after.network.send_rate >= 0
    assert after.problems == ()


@pytest.mark.parametrize("error", [SystemError, RuntimeError])
@pytest.mark.parametrize(
    "call", ["swap_memory", "Process.cmdline", "Process.environ", "Process.num_threads"]
)
def test_a_call_to_psutil_that_raises_loses_no_other_figure(
    snapshot, family, monkeypatch, call, error
):
    def fail(*_):
        raise error("psutil's C code failed.")

    worker = family.start("worker(100)")
    monkeypatch.setattr(f"psutil.{call}", fail)
    now = snapshot()
    assert worker.pid in family.measure()
    assert 100 * MIB < now.memory.own < now.memory.limit
    assert now.cpu.limit > 0


@pytest.mark.parametrize("seconds", [-3600, 3600])
def test_a_stepped_clock_invents_no_cpu_time_and_loses_no_process(family, monkeypatch, seconds):
    family.run("spin(0.6)")
    worker = family.start("worker(1)")
    family.measure()
    create_time, boot_time, wall_time = psutil.Process.create_time, psutil.boot_time, time.time
    monkeypatch.setattr(psutil.Process, "create_time", lambda self: create_time(self) + seconds)
    monkeypatch.setattr(psutil, "boot_time", lambda: boot_time() + seconds)
    monkeypatch.setattr(time, "time", lambda: wall_time() + seconds)
    assert family.cpu_seconds() == pytest.approx(0, abs=0.2)
    assert set(family.measure()) == {family.root.pid, worker.pid}
