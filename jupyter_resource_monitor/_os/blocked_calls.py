"""Tells what a sleeping process waits for, from the system call that it is in. Linux only."""

from __future__ import annotations

import os
import platform
from contextlib import suppress
from typing import Literal

Blocked = Literal["terminal", "pipe", "network", "sleep", "lock", "shared_lock", "child"]
"""A `shared_lock` is one that other processes can hold."""

_NUMBERS = {
    # Each has x86-64's numbers, and then aarch64's.
    "read": ((0, 19), (63, 65)),
    "select": ((23, 270), (72,)),
    "network": ((42, 43, 45, 47, 288), (202, 203, 207, 212, 242)),
    "sleep": ((35, 230), (101, 115)),
    "lock": ((202,), (98,)),
    "child": ((61, 247), (95, 260)),
}
_COLUMN = {"x86_64": 0, "aarch64": 1}.get(platform.machine())
_FUTEX_PRIVATE = 128
_KINDS: tuple[Blocked, ...] = ("network", "sleep", "lock", "child")
_READS: dict[str, Blocked] = {
    "/dev/pts/": "terminal",
    "/dev/tty": "terminal",
    "pipe:": "pipe",
    "socket:": "network",
}


def blocked_on(pid: int) -> Blocked | None:
    """Return None if its main thread is running, may not be read, or waits for several things."""
    with suppress(OSError, ValueError), open(f"/proc/{pid}/syscall", "rb") as file:
        number, argument, operation = (int(word, 0) for word in file.read().split()[:3])
        calls = [
            name for name, of in _NUMBERS.items() if _COLUMN in (0, 1) and number in of[_COLUMN]
        ]
        if "read" in calls:
            target = os.readlink(f"/proc/{pid}/fd/{argument}")
            return next((kind for start, kind in _READS.items() if target.startswith(start)), None)
        if "lock" in calls and not operation & _FUTEX_PRIVATE:
            return "shared_lock"
        if "select" in calls and argument == 0:  # This is how Python slept before 3.11.
            return "sleep"
        return next((kind for kind in _KINDS if kind in calls), None)
    return None
