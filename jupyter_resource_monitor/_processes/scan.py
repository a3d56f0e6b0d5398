"""What one scan of our processes finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._os.system import Process
from .command_lines import Program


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
    swap: int | None = None
    """Swapped out, with the pages that it shares with its forks counted once."""


class Wait(NamedTuple):
    """How some threads spent their time, summed over them. Each figure is for one second."""

    running: float = 0
    for_core: float = 0
    for_storage: float = 0
    faults: float = 0
    paged_in: float = 0
    """Bytes that page faults brought in, from swap or from a mapped file."""
    transferred: float = 0
    """Bytes that reads and writes moved to or from a disk."""

    @property
    def core_fraction(self) -> float:
        return self.for_core / self._wanted

    @property
    def storage_fraction(self) -> float:
        return self.for_storage / self._wanted

    @property
    def _wanted(self) -> float:
        # With less than one thread's worth, the rest was spent asleep, and that is no slower.
        return max(self.running + self.for_core + self.for_storage, 1)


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
    waits: Mapping[int, Wait] | None = None
    """By PID, for the processes that are at work. None where the system keeps no wait times."""

    def wait_of(self, processes: Sequence[ProcessUse]) -> Wait:
        waits = self.waits or {}
        found = (waits[use.process.pid] for use in processes if use.process.pid in waits)
        return Wait(*map(sum, zip(*found, strict=True))) if waits else Wait()
