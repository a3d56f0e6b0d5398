"""Reads and sets another process's soft RLIMIT_DATA, past which Linux refuses it more memory."""

from __future__ import annotations

import sys
from contextlib import suppress

if sys.platform == "linux":
    import resource

CAN_LIMIT = sys.platform == "linux"
UNLIMITED = -1


def read_data_limit(pid: int) -> int | None:
    """Return None if the process is gone or is another user's."""
    with suppress(OSError):
        return resource.prlimit(pid, resource.RLIMIT_DATA)[0]
    return None


def set_data_limit(pid: int, soft: int) -> None:
    """Set the soft limit, to no more than the hard one, which stays as it is."""
    with suppress(OSError, ValueError):  # It is gone, or it has just lowered its hard limit.
        hard = resource.prlimit(pid, resource.RLIMIT_DATA)[1]
        resource.prlimit(pid, resource.RLIMIT_DATA, (lower_limit(soft, hard), hard))


def lower_limit(one: int, other: int) -> int:
    return min((limit for limit in (one, other) if limit != UNLIMITED), default=UNLIMITED)
