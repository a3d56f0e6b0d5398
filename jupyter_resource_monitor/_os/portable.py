"""The back end for a system that has none of its own, and the base of those for macOS and Windows.

It asks psutil. Any of psutil's calls can fail in a way of its own, so each is guarded by itself.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import TypeVar

import psutil

from .network import Counters, NetworkReading
from .system import Machine, Process, System, own_address_space

_T = TypeVar("_T")
# Loopback, and tunnels and bridges, whose bytes also pass through another interface.
_NOT_COUNTED = re.compile(r"lo[0-9]*$|Loopback|utun|bridge")


class Portable(System):
    def __init__(self) -> None:
        self._boot_time = psutil.boot_time()

    def machine(self) -> Machine:
        memory, swap = or_none(psutil.virtual_memory), or_none(psutil.swap_memory)
        return Machine(
            memory_total=memory.total if memory else None,
            memory_available=memory.available if memory else None,
            cpu_count=os.cpu_count(),
            affinity_count=affinity_count(),
            swap_free=swap.free if swap else 0,
        )

    def list_processes(self) -> Mapping[int, object]:
        return dict.fromkeys(psutil.pids())

    def process(self, pid: int, previous: Process | None = None) -> Process | None:
        return or_none(lambda: _read(psutil.Process(pid), self._boot_time))

    def environment(self, pid: int) -> Mapping[str, str] | None:
        return or_none(lambda: psutil.Process(pid).environ())

    def arguments(self, pid: int) -> list[str]:
        return or_none(lambda: psutil.Process(pid).cmdline()) or []

    def network(self) -> NetworkReading | None:
        interfaces = {
            name: Counters(counters.bytes_sent, counters.bytes_recv)
            for name, counters in psutil.net_io_counters(pernic=True, nowrap=False).items()
            if not _NOT_COUNTED.match(name)
        }
        return NetworkReading("host", interfaces)

    def busy_cpu_seconds(self) -> float | None:
        times = psutil.cpu_times()
        return times.user + times.system + getattr(times, "nice", 0.0)


def _read(process: psutil.Process, boot_time: float) -> Process:
    with process.oneshot():
        memory, times = or_none(process.memory_info), or_none(process.cpu_times)
        return Process(
            pid=process.pid,
            # psutil moves both of its times when the clock is set, and a start time must not move.
            start_time=round(process.create_time() - psutil.boot_time() + boot_time, 3),
            parent=process.ppid(),
            name=or_none(process.name) or "",
            alive=process.status() != psutil.STATUS_ZOMBIE,
            same_user=or_none(lambda: process.uids().real) == os.getuid(),
            cpu_seconds=times.user + times.system if times else 0.0,
            reaped_cpu_seconds=times.children_user + times.children_system if times else 0.0,
            address_space=own_address_space(process.pid),
            faults=0,
            anonymous=memory.rss if memory else None,
            session=or_none(lambda: os.getsid(process.pid)) or 0,
            group=or_none(lambda: os.getpgid(process.pid)) or 0,
            threads=or_none(process.num_threads) or 1,
        )


def affinity_count() -> int | None:
    return or_none(lambda: len(psutil.Process().cpu_affinity()))


def or_none(read: Callable[[], _T]) -> _T | None:
    """Besides its own errors, psutil raises SystemError and RuntimeError on some machines."""
    try:
        return read()
    except Exception:
        return None
