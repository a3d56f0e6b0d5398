"""What a back end, linux.py or macos_and_windows.py, tells about the machine and its processes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from .network import NetworkReading


class Machine(NamedTuple):
    memory_total: int | None = None
    memory_available: int | None = None
    anonymous: int | None = None
    """Anonymous memory of all programs, each page counted once."""
    cpu_count: int | None = None
    affinity_count: int | None = None
    swap_free: int = 0
    shared: int | None = None
    """Shared memory of all programs, with the files in /dev/shm and other tmpfs."""


class Process(NamedTuple):
    """Memory is in bytes and resident, so pages shared with other processes count in full."""

    pid: int
    start_time: float
    """Unix seconds. With `pid` it names one process for good."""
    parent: int
    name: str
    alive: bool
    same_user: bool
    cpu_seconds: float
    reaped_cpu_seconds: float
    """Used by children that this process has waited for."""
    address_space: int
    """Equal among forks that have not called exec, which may share anonymous pages."""
    faults: int
    anonymous: int | None
    shmem: int = 0
    mapped_files: int = 0
    swap: int | None = None
    high_water: int = 0
    """The most that was ever resident, mapped files included."""
    session: int = 0
    threads: int = 1
    group: int = 0
    """Its process group, or 0 where the system has none."""
    reaped_faults: int = 0
    """The page faults of the children that it has waited for."""
    killed: bool = False
    """Whether it is known to have been sent SIGKILL."""
    asked_to_end: bool = False
    """Whether a SIGHUP, SIGINT or SIGTERM is known to be waiting for it."""
    data: int = 0
    """The private memory that it has reserved, touched or not, as RLIMIT_DATA counts it."""

    @property
    def resident(self) -> int:
        """Its resident bytes, without mapped files."""
        return (self.anonymous or 0) + self.shmem


class Pss(NamedTuple):
    """A process's memory with each shared page divided among its users."""

    anonymous: int
    shmem: int


class IoTotals(NamedTuple):
    """The bytes that a process has read from and written to files, pipes and terminals."""

    read: int = 0
    written: int = 0


class System(Protocol):
    """A process that is gone, or hidden from us, gives None. Any other failure raises."""

    def machine(self) -> Machine: ...

    def new_pids(self) -> Collection[int] | None:
        """Every process that may have started since the last call. None if it cannot tell."""

    def list_processes(self) -> Mapping[int, object]:
        """Every PID, with a stamp that differs when the PID has been reused."""

    def process(self, pid: int, previous: Process | None = None) -> Process | None:
        """With `previous`, a process that has not run since may be given back unread."""

    def size_stamp(self, pids: Collection[int]) -> object | None:
        """Return a value that differs once one of these has changed size, or any process has begun.

        It is None where reading the processes again would cost no more.
        """

    def pss(self, pid: int) -> Pss | None:
        """Slow: about 13 ms for each GiB mapped. Safe to call from another thread."""

    def environment(self, pid: int) -> Mapping[str, str] | None: ...

    def reset_high_water(self, pid: int) -> None:
        """Lowers the mark to the present size, where the system can."""

    def arguments(self, pid: int) -> list[str]:
        """Its command line, which may hold a secret. Safe to call from another thread."""

    def io_totals(self, pid: int) -> IoTotals:
        """Zeros where the system does not tell."""

    def huge_page_bytes_faulted(self) -> int:
        """Return the machine's total of bytes faulted in as huge pages, at one fault each."""

    def runnable_threads(self, pid: int) -> int:
        """Those that are running or waiting for a CPU. Asked only under a cgroup's quota."""

    def network(self) -> NetworkReading | None: ...

    def oom_kills(self) -> int | None:
        """Return how many processes the OOM killer has ended on the whole machine."""

    def close(self) -> None: ...
