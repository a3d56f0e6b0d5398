"""The back end for macOS and Windows, through psutil."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import TypeVar

import psutil

from .network import Counters, NetworkReading
from .system import Machine, Process, Pss, System

_T = TypeVar("_T")
# Loopback, and tunnels and bridges, whose bytes also pass through another interface.
_NOT_COUNTED = re.compile(r"lo[0-9]*$|Loopback|utun|bridge")


class Portable(System):
    def __init__(self) -> None:
        self._user = _user_of(psutil.Process())

    def machine(self) -> Machine:
        memory = psutil.virtual_memory()
        own = psutil.Process()
        affinity = _or_none(own.cpu_affinity) if hasattr(own, "cpu_affinity") else None
        return Machine(
            memory_total=memory.total,
            memory_available=memory.available,
            cpu_count=os.cpu_count(),
            affinity_count=len(affinity) if affinity else None,
            swap_free=_or_none(lambda: psutil.swap_memory().free) or 0,
        )

    def list_processes(self) -> Mapping[int, object]:
        return {pid: start_time(pid) for pid in psutil.pids()}

    def process(self, pid: int, previous: Process | None = None) -> Process | None:
        try:
            return self._read(psutil.Process(pid))
        except (psutil.NoSuchProcess, psutil.AccessDenied):
            return None

    def pss(self, pid: int) -> Pss | None:
        memory = _or_none(lambda: psutil.Process(pid).memory_full_info())
        if memory is None:
            return None
        return Pss(getattr(memory, "pss", memory.uss), 0)

    def environment(self, pid: int) -> Mapping[str, str] | None:
        return _or_none(lambda: psutil.Process(pid).environ())

    def arguments(self, pid: int) -> list[str]:
        return _or_none(lambda: psutil.Process(pid).cmdline()) or []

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

    def _read(self, process: psutil.Process) -> Process:
        with process.oneshot():
            memory, times = _or_none(process.memory_info), _or_none(process.cpu_times)
            file_backed = getattr(memory, "shared", 0)
            return Process(
                pid=process.pid,
                start_time=round(process.create_time(), 3),
                parent=process.ppid(),
                name=_or_none(process.name) or "",
                alive=process.status() != psutil.STATUS_ZOMBIE,
                same_user=_user_of(process) == self._user,
                cpu_seconds=times.user + times.system if times else 0.0,
                reaped_cpu_seconds=times.children_user + times.children_system if times else 0.0,
                # A fork keeps its parent's command line.
                address_space=hash(tuple(_or_none(process.cmdline) or [process.pid])),
                faults=getattr(memory, "pfaults", getattr(memory, "num_page_faults", 0)),
                anonymous=memory.rss - file_backed if memory else None,
                mapped_files=file_backed,
                high_water=getattr(memory, "peak_wset", 0),
                session=_unix_id("getsid", process.pid),
                group=_unix_id("getpgid", process.pid),
                threads=_or_none(process.num_threads) or 1,
            )


def start_time(pid: int) -> float | None:
    return _or_none(lambda: psutil.Process(pid).create_time())


def _unix_id(function: str, pid: int) -> int:
    """Return a process's session or group, or 0 on Windows, which has neither."""
    return (_or_none(lambda: getattr(os, function)(pid)) or 0) if hasattr(os, function) else 0


def _user_of(process: psutil.Process) -> int | str | None:
    if hasattr(process, "uids"):
        return _or_none(lambda: process.uids().real)
    return _or_none(process.username)


def _or_none(read: Callable[[], _T]) -> _T | None:
    try:
        return read()
    except (psutil.Error, OSError):
        return None
