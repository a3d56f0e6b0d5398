"""The model's input: everything that was read at one moment."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._sources.cgroup.cpu import CpuQuota
from .._sources.cgroup.folder import is_unread_file
from .._sources.cgroup.memory import MemoryLimit
from .._sources.cgroup.pids import ThreadLimit
from .._sources.command_lines import Program
from .._sources.deadline import EndTime
from .._sources.declared import DeclaredLimit
from .._sources.disk import FileSystem
from .._sources.gpu.reading import GpuReading
from .._sources.network import NetworkReading
from .._sources.problem import Problem
from .._sources.system import Machine, Process


class KernelInfo(NamedTuple):
    id: str
    name: str
    paths: tuple[str, ...] = ()
    state: str = "starting"
    remote: bool = False
    pid: int | None = None
    cells_started: int = 0
    connections: int | None = None
    last_message: float | None = None
    """When it last sent one, in Unix seconds."""


class KernelExit(NamedTuple):
    """An end that nobody asked for."""

    kernel: KernelInfo
    status: int
    """The exit code, or minus the signal."""
    had_started: bool = True
    """Whether it got as far as answering Jupyter."""


class Workload(NamedTuple):
    """What the server says that it is running."""

    kernels: Sequence[KernelInfo] = ()
    kernel_exits: Sequence[KernelExit] = ()
    terminals: Mapping[int, str] = {}
    """Names by PID."""


class OomKills(NamedTuple):
    total: int
    cgroup: str | None
    """None where the whole machine's are counted."""


class ProcessUse(NamedTuple):
    """One of our living processes."""

    process: Process
    memory: int | None
    shared: int
    """The part of `memory` that is shared memory, such as /dev/shm."""
    cpu: float | None
    overshoot: int
    """How far above its present memory it went since the previous sample."""
    possible_overshoot: int = 0
    """The most that this can have been, with its children that came and went."""
    origin: int = 0
    """The PID of the server's child that it came from, or 0."""


class Scan(NamedTuple):
    """Our processes at one moment."""

    root_pid: int
    """The server, or whichever process the others descend from."""
    processes: Sequence[ProcessUse] = ()
    zombies: Sequence[Process] = ()
    """Those that have ended, and that their parents have yet to wait for."""
    programs: Mapping[int, Program] = {}
    """By PID, where it is known."""
    huge_page_bytes: int = 0
    """The machine's running total of memory that was faulted in as huge pages."""
    interval: float = 0
    """The seconds since the scan before, over which CPU use was measured."""
    age: float = 0
    """The seconds since it was taken. It is 0 unless an earlier sample had the same scan."""


class DiskReading(NamedTuple):
    paths: tuple[str, ...]
    file_system: FileSystem | None
    quota: int | None = None
    scanned: int | None = None
    holds_notebooks: bool = False
    age: float = 0
    """Seconds since its use was measured."""


class Sample(NamedTuple):
    time: float
    clock: float
    """Monotonic seconds, for rates."""
    scan: Scan
    machine: Machine = Machine()
    memory_limits: Sequence[MemoryLimit] = ()
    swap_room: int | None = None
    oom_kills: OomKills | None = None
    oom_group: bool = False
    cpu_quotas: Sequence[CpuQuota] = ()
    busy_threads: int | None = None
    declared_memory: DeclaredLimit | None = None
    declared_cpu: DeclaredLimit | None = None
    kernels: Sequence[KernelInfo] = ()
    kernel_exits: Sequence[KernelExit] = ()
    terminals: Mapping[int, str] = {}
    gpus: Sequence[GpuReading] = ()
    thread_limits: Sequence[ThreadLimit] = ()
    disks: Sequence[DiskReading] = ()
    network: NetworkReading | None = None
    end: EndTime | None = None
    problems: Sequence[Problem] = ()

    def could_not_read(self, controller: str) -> bool:
        """Return whether a file of this cgroup controller failed, so a limit may be missing."""
        return any(is_unread_file(problem, controller) for problem in self.problems)
