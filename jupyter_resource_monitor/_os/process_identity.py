"""Names a process so that a later one, on any host, can tell whether it is still there."""

from __future__ import annotations

import os
import socket
import sys
from dataclasses import dataclass

from .files import read_file, read_process_file
from .native import native_system
from .procfs_formats import parse_stat


@dataclass(frozen=True)
class Identity:
    host: str
    boot_id: str | None
    pid: int
    start_time: float | None
    """Only for comparing: on Linux it counts from the boot, so setting the clock leaves it be."""

    @classmethod
    def of(cls, pid: int) -> Identity:
        boot_id = read_file("/proc/sys/kernel/random/boot_id")
        return cls(
            socket.gethostname(),
            boot_id.decode().strip() if boot_id else None,
            pid,
            _start_time(pid),
        )

    @classmethod
    def of_this_process(cls) -> Identity:
        return cls.of(os.getpid())

    @property
    def tag(self) -> str:
        """Short enough for an environment variable."""
        return f"{self.pid}.{self.start_time}"

    def is_gone(self, here: Identity) -> bool | None:
        """None for another host, where nothing can be checked."""
        if self.host != here.host:
            return None
        start_time = _start_time(self.pid)
        if self.boot_id != here.boot_id or start_time is None or self.start_time is None:
            return self.boot_id != here.boot_id or start_time != self.start_time
        # A stored time may have more decimals than the back ends give.
        return abs(start_time - self.start_time) > 0.01


def _start_time(pid: int) -> float | None:
    if sys.platform == "linux":
        stat = parse_stat(read_process_file(f"/proc/{pid}/stat"))
        return stat.start_ticks if stat and stat.state != b"Z" else None
    process = native_system().process(pid)
    return process.start_time if process and process.alive else None
