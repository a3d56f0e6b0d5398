"""Two questions about a process, which psutil answers differently by version and by state."""

from __future__ import annotations

from typing import Any

import psutil


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def sockets_of(process: psutil.Process) -> list[Any]:
    # psutil 6 renamed the method.
    name = "net_connections" if psutil.version_info >= (6,) else "connections"
    return list(getattr(process, name)("all"))
