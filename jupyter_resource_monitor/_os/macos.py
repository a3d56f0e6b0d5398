"""The macOS back end. It calls libproc itself, since psutil lacks Activity Monitor's figures.

The structures follow <sys/proc_info.h>, <sys/resource.h> and <sys/mount.h>. None of the calls needs
privileges.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Mapping
from ctypes import byref, c_char, c_int32, c_size_t, c_uint32, c_uint64, sizeof

import psutil

from .._common.figures import Level
from .portable import Portable, or_none
from .system import Machine, Process, own_address_space

_LIBRARY = "/usr/lib/libSystem.B.dylib"
_PROC_UID_ONLY = 4
_PROC_PIDTBSDINFO, _PROC_PIDTASKINFO, _ZOMBIES_TOO = 3, 4, 1
_RUSAGE_INFO_V4 = 4
_SZOMB, _PROC_FLAG_EXEC = 5, 0x4000
_MNT_RDONLY = 1
_MOST_PIDS = 100_000
_PRESSURE: Mapping[int | None, Level] = {1: "ok", 2: "warning", 4: "critical"}
_APPLE_SILICON_TIMEBASE = (125, 3)


class _BsdInfo(ctypes.Structure):
    _fields_ = (
        ("flags", c_uint32),
        ("status", c_uint32),
        ("_exit_status_and_pid", c_uint32 * 2),
        ("parent", c_uint32),
        ("_effective_ids", c_uint32 * 2),
        ("real_user", c_uint32),
        ("_other_ids", c_uint32 * 4),
        ("command", c_char * 16),
        ("name", c_char * 32),
        ("_open_files", c_uint32),
        ("group", c_uint32),
        ("_terminal_and_priority", c_uint32 * 4),
        ("start_seconds", c_uint64),
        ("start_microseconds", c_uint64),
    )


class _TaskInfo(ctypes.Structure):
    _fields_ = (
        ("_sizes_and_times", c_uint64 * 6),
        ("_policy", c_int32),
        ("faults", c_int32),
        ("_other_counters", c_int32 * 7),
        ("threads", c_int32),
        ("_running_and_priority", c_int32 * 2),
    )


class _Usage(ctypes.Structure):
    _fields_ = (
        ("executable_id", c_uint64 * 2),
        ("own_times", c_uint64 * 2),
        ("_wakeups_and_resident_sizes", c_uint64 * 5),
        ("footprint", c_uint64),
        ("_start_and_exit", c_uint64 * 2),
        ("child_times", c_uint64 * 2),
        ("_other_counters", c_uint64 * 16),
        ("peak_footprint", c_uint64),
        ("_energy", c_uint64 * 6),
    )


class _FileSystem(ctypes.Structure):
    _fields_ = (
        ("block_size", c_uint32),
        ("_transfer_size", c_int32),
        ("blocks", c_uint64 * 3),
        ("inodes", c_uint64 * 2),
        ("_id_owner_and_type", c_uint32 * 4),
        ("flags", c_uint32),
        ("_names_and_reserved", c_char * 2100),
    )


def statvfs(path: str, library: str = _LIBRARY) -> os.statvfs_result:
    """macOS's own counts blocks in 32 bits, and Python's calls that before 3.13. statfs has 64."""
    calls, found = ctypes.CDLL(library, use_errno=True), _FileSystem()
    # On an Intel Mac, the plain name is an older call with another structure.
    statfs = getattr(calls, "statfs$INODE64", calls.statfs)
    if statfs(os.fsencode(path), byref(found)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)
    size, flags = found.block_size, os.ST_RDONLY if found.flags & _MNT_RDONLY else 0
    return os.statvfs_result((size, size, *found.blocks, *found.inodes, found.inodes[1], flags, 0))


class MacOS(Portable):
    def __init__(self, library: str = _LIBRARY) -> None:
        self._library = ctypes.CDLL(library)
        timebase = (c_uint32 * 2)()
        self._library.mach_timebase_info(timebase)
        # Rosetta gives an Intel program Intel's timebase, but leaves other processes' times as is.
        is_translated = self._sysctl("sysctl.proc_translated")
        nanoseconds, ticks = _APPLE_SILICON_TIMEBASE if is_translated else timebase
        self._seconds_per_tick: float = nanoseconds / ticks / 1e9
        self._pids = (c_int32 * _MOST_PIDS)()

    def machine(self) -> Machine:
        pressure = _PRESSURE.get(self._sysctl("kern.memorystatus_vm_pressure_level"))
        # What psutil calls available includes inactive memory, which is never small on a Mac.
        available = or_none(lambda: psutil.virtual_memory().available)
        return Machine(
            memory_total=self._sysctl("hw.memsize"),
            memory_available=0 if pressure == "critical" else available,
            cpu_count=os.cpu_count(),
            kills_when_full=False,
            pressure=pressure,
        )

    def list_processes(self) -> Mapping[int, object]:
        pids = self._pids
        size = self._library.proc_listpids(_PROC_UID_ONLY, os.geteuid(), pids, sizeof(pids))
        if size <= 0:
            raise OSError("macOS would not list the processes")
        return dict.fromkeys(pid for pid in pids[: size // sizeof(c_int32)] if pid)

    def process(self, pid: int, previous: Process | None = None) -> Process | None:
        info, task, usage = _BsdInfo(), _TaskInfo(), _Usage()
        if not self._fill(pid, _PROC_PIDTBSDINFO, _ZOMBIES_TOO, info):
            return None
        self._fill(pid, _PROC_PIDTASKINFO, 0, task)
        has_usage = self._library.proc_pid_rusage(pid, _RUSAGE_INFO_V4, byref(usage)) == 0
        program = (*usage.executable_id, info.flags & _PROC_FLAG_EXEC)
        return Process(
            pid=pid,
            # This is stored at the fork, so unlike psutil's it stays put when the clock is set.
            start_time=round(info.start_seconds + info.start_microseconds / 1e6, 3),
            parent=info.parent,
            name=(info.name or info.command).decode(errors="replace"),
            alive=info.status != _SZOMB,
            same_user=info.real_user == os.getuid(),
            cpu_seconds=sum(usage.own_times) * self._seconds_per_tick,
            reaped_cpu_seconds=sum(usage.child_times) * self._seconds_per_tick,
            address_space=own_address_space(pid, *program),
            faults=task.faults,
            anonymous=usage.footprint if has_usage else None,
            high_water=usage.peak_footprint,
            session=or_none(lambda: os.getsid(pid)) or 0,
            group=info.group,
            threads=task.threads or 1,
            forked=not info.flags & _PROC_FLAG_EXEC,
        )

    def _fill(self, pid: int, flavor: int, argument: int, buffer: ctypes.Structure) -> bool:
        size = sizeof(buffer)
        filled = self._library.proc_pidinfo(pid, flavor, c_uint64(argument), byref(buffer), size)
        return bool(filled == size)

    def _sysctl(self, name: str) -> int | None:
        # A 32-bit answer fills the low half, since every Mac is little-endian.
        value, size = c_uint64(), c_size_t(sizeof(c_uint64))
        ask = self._library.sysctlbyname
        failed = ask(name.encode(), byref(value), byref(size), None, c_size_t(0))
        return None if failed else value.value
