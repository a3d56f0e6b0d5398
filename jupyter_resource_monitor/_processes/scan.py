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
