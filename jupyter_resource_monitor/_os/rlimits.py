"""The limits that `ulimit` sets on a process, and what counts against them. Linux only."""

from __future__ import annotations

import errno
import os
import sys
from contextlib import suppress
from typing import Literal

Rlimit = Literal["address_space", "data", "processes", "open_files"]

CAN_LIMIT = sys.platform == "linux"

if sys.platform == "linux":
    import resource

    _NUMBERS: dict[Rlimit, int] = {
        "address_space": resource.RLIMIT_AS,
        "data": resource.RLIMIT_DATA,
        "processes": resource.RLIMIT_NPROC,
        "open_files": resource.RLIMIT_NOFILE,
    }


def read_limits(pid: int) -> dict[Rlimit, int]:
    """Return the soft limits that are set. A process that is gone or is another user's has none."""
    try:
        limits = {name: resource.prlimit(pid, number)[0] for name, number in _NUMBERS.items()}
    except OSError:
        return {}
    return {name: limit for name, limit in limits.items() if limit >= 0}


def count_open_files(pid: int) -> int | None:
    folder = f"/proc/{pid}/fd"
    try:
        # Since Linux 6.2 the folder's size is the count, which needs no descriptor to read.
        return os.stat(folder).st_size or len(os.listdir(folder))
    except OSError as error:
        if error.errno == errno.EMFILE and pid == os.getpid():
            return read_limits(pid).get("open_files")
        return None


def count_threads_of_user() -> dict[int, int]:
    """Return them by PID. RLIMIT_NPROC counts them all, whichever program they belong to."""
    user, threads = os.getuid(), {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            folder = os.stat(f"/proc/{name}/task")
            if folder.st_uid == user:
                threads[int(name)] = max(folder.st_nlink - 2, 1)
    return threads
