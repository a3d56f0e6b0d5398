"""What is particular to macOS, through the stand-in for its system library."""

import ctypes
import os
import time
from types import SimpleNamespace

import psutil
import pytest

from jupyter_resource_monitor._guard.headroom import can_protect
from jupyter_resource_monitor._os.macos import MacOS
from jupyter_resource_monitor._sampling.collector import Collector
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.workloads import GIB, MIB

from .family import Family

NORMAL, WARNING, CRITICAL = 1, 2, 4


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
