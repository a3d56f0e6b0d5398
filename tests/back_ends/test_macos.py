"""What is particular to macOS, through the stand-in for its system library."""

import ctypes
import os
import time
from functools import partial
from types import SimpleNamespace

import psutil
import pytest

from jupyter_resource_monitor._guard.headroom import can_protect
from jupyter_resource_monitor._os import disks, macos
from jupyter_resource_monitor._os.macos import MacOS
from jupyter_resource_monitor._os.portable import Portable
from jupyter_resource_monitor._processes import stopping
from jupyter_resource_monitor._sampling.collector import Collector
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.server import API
from tests.support.waiting import eventually
from tests.support.workloads import GIB, HELPERS, MIB

from .family import Family

NORMAL, WARNING, CRITICAL = 1, 2, 4
AS_ON_A_MAC = """
from jupyter_resource_monitor._os.macos import MacOS
from jupyter_resource_monitor._server import monitor
monitor.native_system = lambda: MacOS({!r})
"""


def set_variables(library, **values):
    for name, value in values.items():
        ctypes.c_int64.in_dll(ctypes.CDLL(library), name).value = value


@pytest.fixture
def on_a_16_gib_mac(libsystem, tmp_path, monkeypatch):
    """Observes a process with so many GiB compressed. psutil calls half of RAM available."""
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=7 * GIB))
    system = MacOS(libsystem)
    family = Family(system)
    collector = Collector(
        marker=family.marker,
        root_pid=family.root.pid,
        system=system,
        root=str(tmp_path),
        environment={},
    )

    def observe(gibibytes, pressure):
        set_variables(libsystem, memory_size=16 * GIB, pressure_level=pressure)
        set_variables(libsystem, compressed_pid=family.root.pid, compressed_bytes=gibibytes * GIB)
        return SnapshotBuilder().observe(collector.collect(30, urgent=True))

    yield observe
    collector.close()
    family.close()


@pytest.mark.parametrize(
    ("gibibytes", "pressure", "level"),
    [
        (1, NORMAL, "ok"),
        (8, NORMAL, "ok"),
        (1, WARNING, "ok"),  # Other programs keep many a small Mac here all day.
        (6, WARNING, "warning"),
        (13, NORMAL, "warning"),
        (6, CRITICAL, "critical"),
        (40, NORMAL, "critical"),
    ],
)
def test_the_level_follows_the_footprint_and_the_pressure(
    on_a_16_gib_mac, gibibytes, pressure, level
):
    now = on_a_16_gib_mac(gibibytes, pressure)
    memory = now.snapshot.memory
    assert memory.used == pytest.approx(gibibytes * GIB, abs=30 * MIB)
    assert (memory.limit, memory.kills, memory.level) == (16 * GIB, False, level)
    assert not can_protect(now, enforce_declared_limit=False), "Passing RAM only slows a Mac."


def test_cpu_time_under_rosetta(libsystem):
    set_variables(libsystem, translated=1)
    seconds = MacOS(libsystem).process(os.getpid()).cpu_seconds
    assert seconds == pytest.approx(time.process_time(), abs=0.2)


def test_a_kernels_fork_is_a_worker_and_can_be_stopped(libsystem, start_server):
    server = start_server(config=AS_ON_A_MAC.format(libsystem))
    kernel = server.start_kernel()
    pids = kernel.run(HELPERS + "os.getpid(), fork()")
    eventually(lambda: kernel.usage()["process_count"] == 2)
    workers = kernel.usage()["worker_count"]
    routes = (
        f"{API}processes/{pid}?start_time={psutil.Process(pid).create_time()}" for pid in pids
    )
    assert (workers, [server.request(route, "DELETE")[0] for route in routes]) == (1, [403, 204])


@pytest.mark.parametrize("call", ["__init__", "create_time", "ppid", "suspend", "status"])
def test_a_descendant_that_exits_during_a_stop_spares_no_other(call, monkeypatch):
    family = Family(Portable())
    try:
        brief, worker = (family.start("worker(0)") for _ in range(2))
        root, real = psutil.Process(family.root.pid), getattr(psutil.Process, call)

        def fail_for_one(process, *args):
            if (args[0] if call == "__init__" else process.pid) == brief.pid:
                raise psutil.NoSuchProcess(brief.pid)
            return real(process, *args)

        with monkeypatch.context() as patch:
            patch.setattr(psutil.Process, call, fail_for_one)
            stopping.terminate_trees([root])
        eventually(lambda: not (stopping.is_alive(root) or stopping.is_alive(worker)))
    finally:
        family.close()


def test_a_disk_with_more_blocks_than_fit_in_32_bits(libsystem, tmp_path, monkeypatch):
    monkeypatch.setattr(disks, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(macos, "statvfs", partial(macos.statvfs, library=libsystem))
    disk = disks.read_file_system(str(tmp_path))
    assert [size / 2**40 for size in (disk.used, disk.limit, disk.available)] == [5, 14, 8]
    assert (disk.inodes_used, disk.inodes_limit, disk.read_only) == (100, 1000, False)
    with pytest.raises(FileNotFoundError):
        macos.statvfs(str(tmp_path / "gone"))
