"""Keeps glibc's allocator from holding more of this process's memory than it needs."""

from __future__ import annotations

import ctypes
import sys

from .rlimits import CAN_LIMIT, read_limits

_M_ARENA_MAX = -8


def return_freed_memory() -> None:
    """glibc keeps freed memory for later use unless it is asked. Others have no such call."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def save_address_space() -> None:
    """glibc reserves 64 MiB for each thread, so ours would use up much of a `ulimit -v`."""
    is_limited = CAN_LIMIT and "address_space" in read_limits(0)
    if is_limited and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_M_ARENA_MAX, 1)
