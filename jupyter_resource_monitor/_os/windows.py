"""The Windows back end. It calls kernel32 itself.

For a parent, a thread count or a stranger's start time, psutil takes a snapshot of the whole
machine each time. Here a scan takes one snapshot, and then opens only the processes that it needs.
"""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p, c_wchar, sizeof
from typing import NamedTuple

from .portable import Portable, affinity_count
from .system import Commit, Machine, Process, own_address_space

assert sys.platform == "win32"  # This also tells mypy to skip the file elsewhere.

_TH32CS_SNAPPROCESS = 2
_PROCESS_QUERY_LIMITED_INFORMATION = 0x1000
_STILL_ACTIVE = 259
_INVALID_HANDLE = c_void_p(-1).value
_TICKS_PER_SECOND, _SECONDS_FROM_1601_TO_1970 = 10**7, 11_644_473_600

# A copy of our own, so that the types set here change nothing for other users of ctypes.
_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.OpenProcess.restype = _kernel32.CreateToolhelp32Snapshot.restype = c_void_p


class _ProcessEntry(ctypes.Structure):
    """PROCESSENTRY32W."""

    _fields_ = (
        ("size", c_uint32),
        ("_usage", c_uint32),
        ("pid", c_uint32),
        ("_heap", c_size_t),
        ("_module", c_uint32),
        ("threads", c_uint32),
        ("parent", c_uint32),
        ("_priority_and_flags", c_uint32 * 2),
        ("name", c_wchar * 260),
    )


class _MemoryCounters(ctypes.Structure):
    """PROCESS_MEMORY_COUNTERS, which calls private bytes PagefileUsage."""

    _fields_ = (
        ("size", c_uint32),
        ("faults", c_uint32),
        ("_working_set_and_pools", c_size_t * 6),
        ("private", c_size_t),
        ("peak_private", c_size_t),
    )


class _MemoryStatus(ctypes.Structure):
    """MEMORYSTATUSEX, which calls the commit limit TotalPageFile."""

    _fields_ = (
        ("size", c_uint32),
        ("_load", c_uint32),
        ("total", c_uint64),
        ("available", c_uint64),
        ("commit_limit", c_uint64),
        ("commit_available", c_uint64),
        ("_address_space", c_uint64 * 3),
    )


class _Listed(NamedTuple):
    parent: int
    name: str
    threads: int


class Windows(Portable):
    def __init__(self) -> None:
        self._listed: dict[int, _Listed] = {}

    def machine(self) -> Machine:
        status = _MemoryStatus(sizeof(_MemoryStatus))
        if not _kernel32.GlobalMemoryStatusEx(byref(status)):
            raise ctypes.WinError(ctypes.get_last_error())
        return Machine(
            memory_total=status.total,
            memory_available=status.available,
            cpu_count=os.cpu_count(),
            affinity_count=affinity_count(),
            kills_when_full=False,
            commit=Commit(status.commit_limit, status.commit_available),
        )

    def list_processes(self) -> Mapping[int, object]:
        self._listed = _take_snapshot()
        return {pid: (each.parent, each.name) for pid, each in self._listed.items()}

    def process(self, pid: int, previous: Process | None = None) -> Process | None:
        with _opened(pid) as handle:
            return self._read(pid, handle) if handle else None

    def _read(self, pid: int, handle: c_void_p) -> Process | None:
        # A process that has ended can be opened for as long as anyone holds a handle to it.
        code = c_uint32()
        if not _kernel32.GetExitCodeProcess(handle, byref(code)) or code.value != _STILL_ACTIVE:
            return None
        if pid not in self._listed:
            self._listed = _take_snapshot()
        listed, times = self._listed.get(pid), _times(handle)
        if listed is None or times is None:
            return None
        created, _, in_kernel, in_program = times
        # An orphan keeps its parent's PID, which Windows soon gives to another process.
        with _opened(listed.parent) as parent:
            parents_times = _times(parent) if parent else None
        memory = _MemoryCounters(sizeof(_MemoryCounters))
        has_memory = _kernel32.K32GetProcessMemoryInfo(handle, byref(memory), sizeof(memory))
        return Process(
            pid=pid,
            start_time=round(created - _SECONDS_FROM_1601_TO_1970, 3),
            parent=0 if parents_times and parents_times[0] > created else listed.parent,
            name=listed.name,
            alive=True,
            same_user=True,  # Looking up a user can wait for a domain controller.
            cpu_seconds=in_kernel + in_program,
            reaped_cpu_seconds=0,
            address_space=own_address_space(pid),
            faults=memory.faults,
            anonymous=memory.private if has_memory else None,
            high_water=memory.peak_private,
            threads=listed.threads,
        )


@contextmanager
def _opened(pid: int) -> Iterator[c_void_p]:
    """Give a handle, which is null if the process is gone or hidden from us."""
    handle = c_void_p(_kernel32.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, pid))
    try:
        yield handle
    finally:
        if handle:
            _kernel32.CloseHandle(handle)


def _times(handle: c_void_p) -> list[float] | None:
    """Return the seconds of its start, of its end, in the kernel, and in its own code."""
    times = [c_uint64() for _ in range(4)]
    has_times = _kernel32.GetProcessTimes(handle, *map(byref, times))
    return [each.value / _TICKS_PER_SECOND for each in times] if has_times else None


def _take_snapshot() -> dict[int, _Listed]:
    snapshot = c_void_p(_kernel32.CreateToolhelp32Snapshot(_TH32CS_SNAPPROCESS, 0))
    if snapshot.value == _INVALID_HANDLE:
        raise ctypes.WinError(ctypes.get_last_error())
    try:
        entry, listed = _ProcessEntry(sizeof(_ProcessEntry)), {}
        found = _kernel32.Process32FirstW(snapshot, byref(entry))
        while found:
            listed[entry.pid] = _Listed(entry.parent, entry.name, entry.threads)
            found = _kernel32.Process32NextW(snapshot, byref(entry))
        return listed
    finally:
        _kernel32.CloseHandle(snapshot)
