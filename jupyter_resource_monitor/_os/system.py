"""What a back end, such as linux.py, tells about the machine and its processes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import NamedTuple

from .._common.figures import Level
from .network import NetworkReading


class Commit(NamedTuple):
    """What Windows can promise to all programs, from its memory and its page file together."""

    limit: int
    available: int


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
    kills_when_full: bool = True
    """False where swap grows as it is needed, or an allocation fails instead."""
    pressure: Level | None = None
    """The system's own verdict on its memory, which only macOS gives."""
    commit: Commit | None = None


class Process(NamedTuple):
    """Memory is in bytes, and pages shared with other processes count in full.

    On Linux it is what is resident. On macOS `anonymous` is the footprint, and on Windows the
    private bytes. Both include what has been compressed or moved to disk.
    """

    pid: int
    start_time: float
    """Unix seconds. With `pid` it names one process for good."""
    parent: int
    """0 if its parent has ended and a younger process has that PID, as happens on Windows."""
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
    mapped: int = 0
    """All that it has reserved or mapped, as RLIMIT_AS counts it."""
    awake: bool = False
    """Whether its main thread was running, or was waiting for a core or for storage."""
    stopped: bool = False
    """Whether a signal such as SIGSTOP is known to have stopped it."""
    forked: bool = False
    """Whether it is known not to have called exec, where `address_space` cannot tell."""

    @property
    def resident(self) -> int:
        """Its resident bytes, without mapped files."""
        return (self.anonymous or 0) + self.shmem


def own_address_space(pid: int, *program: int) -> int:
    """Return an `address_space` for a process that is not known to share pages with any other."""
    return hash((pid, *program))


class Pss(NamedTuple):
    """A process's memory with each shared page divided among its users."""

    anonymous: int
    shmem: int
    swap: int | None = None


class IoTotals(NamedTuple):
    """The bytes that a process has read from and written to files, pipes and terminals."""

    read: int = 0
    written: int = 0
    from_storage: int = 0
    """What really came from a disk or swap, through a read or through a page fault."""
    to_storage: int = 0


class ThreadTimes(NamedTuple):
    """Seconds since the thread began, and what it is doing now."""

    running: float
    waiting_for_core: float
    blocked: bool | None
    """True in a wait for storage, False in any other sleep, and None while it wants a core."""
    major_faults: int = 0
    """The page faults that had to wait for storage."""


class Paging(NamedTuple):
    """The whole machine's running totals, in bytes."""

    swapped: int = 0
    """In and out."""
    reread: int = 0
    """Parts of files that were dropped from memory and then needed again."""


class System(ABC):
    """A process that is gone, or hidden from us, gives None. Any other failure raises.

    The methods that are not abstract give the answer of a system that cannot tell.
    """

    @abstractmethod
    def machine(self) -> Machine: ...

    @abstractmethod
    def list_processes(self) -> Mapping[int, object]:
        """Every PID, with a stamp that differs when the PID has been reused, if there is one."""

    @abstractmethod
    def process(self, pid: int, previous: Process | None = None) -> Process | None:
        """With `previous`, a process that has not run since may be given back unread."""

    @abstractmethod
    def environment(self, pid: int) -> Mapping[str, str] | None: ...

    @abstractmethod
    def arguments(self, pid: int) -> list[str]:
        """Its command line, which may hold a secret. Safe to call from another thread."""

    @abstractmethod
    def network(self) -> NetworkReading | None: ...

    @abstractmethod
    def busy_cpu_seconds(self) -> float | None:
        """The running total of all programs' time on the cores that we may use."""

    def new_pids(self) -> Collection[int] | None:
        """Every process that may have started since the last call. None if it cannot tell."""
        return None

    def size_stamp(self, pids: Collection[int]) -> object | None:
        """Return a value that differs once one of these has changed size, or any process has begun.

        It is None where reading the processes again would cost no more.
        """
        return None

    def pss(self, pid: int) -> Pss | None:
        """Slow: about 13 ms for each GiB mapped. Safe to call from another thread."""
        return None

    def reset_high_water(self, pid: int) -> None:
        """Lowers the mark to the present size, where the system can."""
        return

    def io_totals(self, pid: int) -> IoTotals:
        return IoTotals()

    def huge_page_bytes_faulted(self) -> int:
        """Return the machine's total of bytes faulted in as huge pages, at one fault each."""
        return 0

    def runnable_threads(self, pid: int) -> int:
        """Those that are running or waiting for a CPU. Asked only under a cgroup's quota."""
        return 0

    def thread_times(
        self, pid: int, previous: Mapping[int, ThreadTimes]
    ) -> Mapping[int, ThreadTimes] | None:
        """By thread ID. None if the system keeps no wait times, and empty if the process went."""
        return None

    def paging(self) -> Paging:
        return Paging()

    def largest_mapped_file(self, pid: int) -> int:
        """It waits for the process's memory, so it can hang. Safe to call from another thread."""
        return 0

    def oom_kills(self) -> int | None:
        """Return how many processes the OOM killer has ended on the whole machine."""
        return None

    def close(self) -> None:
        """Release whatever it keeps open."""
        return
