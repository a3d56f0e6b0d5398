"""The Linux back end. It reads /proc itself, at a tenth of psutil's cost."""

from __future__ import annotations

import mmap
import os
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from .files import KeptFile, find_count, find_kibibytes, parse_count, read_file, read_process_file
from .network import LinuxNetwork, NetworkReading
from .procfs_formats import (
    parse_busy_ticks,
    parse_environment,
    parse_largest_mapped_file,
    parse_schedstat,
    parse_smaps,
    parse_stat,
    parse_status,
    parse_zfs_cache,
)
from .system import IoTotals, Machine, Paging, Process, Pss, System, ThreadTimes, own_address_space

_MOST_PIDS_TRIED = 1000
_MOST_PIDS_STAMPED = 16
_MOST_FAULTS_BEFORE_EXEC = 100
_MOST_THREADS_TIMED = 256
_LONGEST_CORE_LINE = 160


def read_cpu_clock(pid: int) -> float | None:
    """A process's CPU time in one system call, with no file to open or parse."""
    try:
        return time.clock_gettime((~pid << 3) | 2)  # What clock_getcpuclockid(3) computes.
    except (OSError, OverflowError):
        return None


def _is_exact(cpu_seconds: float) -> bool:
    """Return whether the clock is finer than a tick. If not, a process can run unnoticed."""
    return round(cpu_seconds * 1e6) % 1000 != 0


def _device(path: str) -> int | None:
    with suppress(OSError):
        return os.stat(path).st_dev
    return None


class Procfs(System):
    def __init__(
        self, root: str = "", cpu_clock: Callable[[int], float | None] = read_cpu_clock
    ) -> None:
        self._proc = f"{root}/proc"
        self._cpu_clock = cpu_clock
        self._meminfo = KeptFile(f"{self._proc}/meminfo")
        self._loadavg = KeptFile(f"{self._proc}/loadavg")
        # lxcfs mounts a file of its own there, which gives the newest PID of the host.
        self._has_foreign_loadavg = _device(self._loadavg.path) != _device(self._proc)
        self._network = LinuxNetwork(root)
        self._vmstat = KeptFile(f"{self._proc}/vmstat")
        self._recent_last_pids = (0, 0)
        self._user = os.getuid()
        self._cpu_count = os.cpu_count()
        self._stat = KeptFile(
            f"{self._proc}/stat", ((self._cpu_count or 1) + 1) * _LONGEST_CORE_LINE
        )
        self._arcstats = KeptFile(f"{self._proc}/spl/kstat/zfs/arcstats")
        self._keeps_wait_times = os.path.exists(f"{self._proc}/self/schedstat")
        self._ticks_per_second = os.sysconf("SC_CLK_TCK")
        # Read once: it moves when the wall clock is set, and start times must not.
        self._boot_time = find_count(read_file(f"{self._proc}/stat"), b"btime ") or 0
        self._huge_page_size = (
            parse_count(read_file(f"{root}/sys/kernel/mm/transparent_hugepage/hpage_pmd_size")) or 0
        )

    def machine(self) -> Machine:
        meminfo = self._meminfo.read()
        total = find_kibibytes(meminfo, b"MemTotal:")
        available = find_kibibytes(meminfo, b"MemAvailable:")
        # Under lxcfs meminfo is a container's, and the machine's larger cache is no part of it.
        cache = 0 if self._arcstats.is_missing else parse_zfs_cache(self._arcstats.read())
        if total and available is not None and available + cache <= total:
            available += cache
        return Machine(
            total,
            available,
            find_kibibytes(meminfo, b"AnonPages:"),
            self._cpu_count,
            len(os.sched_getaffinity(os.getpid())),
            find_kibibytes(meminfo, b"SwapFree:") or 0,
            find_kibibytes(meminfo, b"Shmem:"),
        )

    def new_pids(self) -> list[int] | None:
        # A PID is handed out just before its process can be read, so each is looked for twice.
        newest = self._newest_pid()
        oldest, middle = self._recent_last_pids
        self._recent_last_pids = (middle, newest)
        if not 0 < oldest <= middle <= newest <= oldest + _MOST_PIDS_TRIED:
            return None
        if newest > oldest and self._cpu_clock(os.getpid()) is None:
            return None
        # A thread's ID names no such clock.
        return [pid for pid in range(oldest + 1, newest + 1) if self._cpu_clock(pid) is not None]

    def list_processes(self) -> Mapping[int, object]:
        with os.scandir(self._proc) as entries:
            return {int(entry.name): entry.inode() for entry in entries if entry.name.isdigit()}

    def process(self, pid: int, previous: Process | None = None) -> Process | None:
        cpu_seconds = self._cpu_clock(pid)
        # While a process runs, its clock moves only at each tick, and in those few milliseconds it
        # can take 30 MiB. So only one that was asleep is trusted to be unchanged.
        if (
            previous
            and not (previous.awake or previous.stopped)
            and previous.cpu_seconds == cpu_seconds
            and _is_exact(previous.cpu_seconds)
        ):
            return previous
        return self._read(pid, cpu_seconds)

    def size_stamp(self, pids: Collection[int]) -> object | None:
        newest = self._newest_pid()
        if not newest or len(pids) > _MOST_PIDS_STAMPED:
            return None
        return newest, [read_process_file(f"{self._proc}/{pid}/statm", short=True) for pid in pids]

    def pss(self, pid: int) -> Pss | None:
        folder = f"{self._proc}/{pid}"
        stat = parse_stat(read_process_file(f"{folder}/stat", short=True))
        # Between vfork and exec, a child's PSS is all of its parent's memory a second time.
        if stat is None or (stat.never_ran_exec and stat.faults < _MOST_FAULTS_BEFORE_EXEC):
            return None
        rollup = read_process_file(f"{folder}/smaps_rollup")
        return parse_smaps(rollup or read_process_file(f"{folder}/smaps"))

    def environment(self, pid: int) -> Mapping[str, str] | None:
        text = read_process_file(f"{self._proc}/{pid}/environ")
        return None if text is None else parse_environment(text)

    def reset_high_water(self, pid: int) -> None:
        with suppress(OSError), open(f"{self._proc}/{pid}/clear_refs", "wb", buffering=0) as file:
            file.write(b"5")

    def arguments(self, pid: int) -> list[str]:
        text = (read_process_file(f"{self._proc}/{pid}/cmdline") or b"").rstrip(b"\0")
        return text.decode(errors="replace").split("\0") if text else []

    def io_totals(self, pid: int) -> IoTotals:
        text = read_process_file(f"{self._proc}/{pid}/io", short=True)
        keys = (b"rchar:", b"wchar:", b"read_bytes:", b"write_bytes:")
        return IoTotals(*(find_count(text, key) or 0 for key in keys))

    def huge_page_bytes_faulted(self) -> int:
        faults = find_count(self._vmstat.read(), b"thp_fault_alloc ")
        return (faults or 0) * self._huge_page_size

    def runnable_threads(self, pid: int) -> int:
        folder = f"{self._proc}/{pid}/task"
        try:
            stats = [
                parse_stat(read_file(f"{folder}/{thread}/stat")) for thread in os.listdir(folder)
            ]
        except OSError:
            return 0
        return sum(stat is not None and stat.state == b"R" for stat in stats)

    def thread_times(
        self, pid: int, previous: Mapping[int, ThreadTimes]
    ) -> Mapping[int, ThreadTimes] | None:
        if not self._keeps_wait_times:
            return None
        folder, threads = f"{self._proc}/{pid}/task", {}
        try:
            names = os.listdir(folder)[:_MOST_THREADS_TIMED]
        except (FileNotFoundError, ProcessLookupError, PermissionError):
            return {}
        for name in names:
            times = parse_schedstat(read_process_file(f"{folder}/{name}/schedstat", short=True))
            then = previous.get(int(name))
            if then and then[:2] == times and then.blocked is False:  # It has slept on.
                threads[int(name)] = then
            elif times and (
                stat := parse_stat(read_process_file(f"{folder}/{name}/stat", short=True))
            ):
                blocked = None if stat.state == b"R" else stat.state == b"D"
                threads[int(name)] = ThreadTimes(*times, blocked, stat.major_faults)
        return threads

    def busy_cpu_seconds(self) -> float | None:
        ticks = parse_busy_ticks(self._stat.read(), os.sched_getaffinity(os.getpid()))
        return None if ticks is None else ticks / self._ticks_per_second

    def paging(self) -> Paging:
        vmstat = self._vmstat.read()

        def size(*keys: bytes) -> int:
            return sum(find_count(vmstat, key) or 0 for key in keys) * mmap.PAGESIZE

        return Paging(
            size(b"pswpin ", b"pswpout ", b"zswpin ", b"zswpout "),
            size(b"workingset_refault_file ", b"workingset_refault "),  # Renamed in Linux 5.9.
        )

    def largest_mapped_file(self, pid: int) -> int:
        return parse_largest_mapped_file(read_process_file(f"{self._proc}/{pid}/maps"))

    def network(self) -> NetworkReading | None:
        return self._network.read()

    def oom_kills(self) -> int | None:
        return find_count(self._vmstat.read(), b"oom_kill ")

    def close(self) -> None:
        self._network.close()
        for file in (self._vmstat, self._meminfo, self._loadavg, self._stat, self._arcstats):
            file.close()

    def _newest_pid(self) -> int:
        """Return 0 if it is unknown, as under gVisor and lxcfs."""
        if self._has_foreign_loadavg:
            return 0
        return parse_count((self._loadavg.read() or b"").rpartition(b" ")[2]) or 0

    def _read(self, pid: int, cpu_seconds: float | None) -> Process | None:
        stat = parse_stat(read_process_file(f"{self._proc}/{pid}/stat", short=True))
        if stat is None:
            return None
        if cpu_seconds is None:
            cpu_seconds = stat.cpu_ticks / self._ticks_per_second
        reaped = stat.reaped_cpu_ticks / self._ticks_per_second
        # A main thread that has ended is a zombie even while the other threads run.
        alive = stat.state not in (b"Z", b"X") or stat.threads > 1
        status = parse_status(read_process_file(f"{self._proc}/{pid}/status"))
        return Process(
            pid,
            round(self._boot_time + stat.start_ticks / self._ticks_per_second, 3),
            stat.parent,
            stat.name.decode(errors="replace"),
            alive and not status.killed,
            status.user == self._user,
            cpu_seconds,
            reaped,
            # exec picks a new one at random, and fork keeps it. gVisor gives 0 for every process.
            stat.stack_address or own_address_space(pid),
            stat.faults,
            status.anonymous,
            status.shmem,
            status.mapped_files,
            status.swap,
            status.high_water,
            stat.session,
            stat.threads,
            stat.group,
            stat.reaped_faults,
            status.killed or stat.died_of_sigkill,
            status.asked_to_end,
            status.data,
            stat.mapped,
            stat.state in (b"R", b"D"),
            stat.state == b"T",
        )
