"""How much memory a kernel on this machine may take while it is looked inside."""

from __future__ import annotations

from .._common.units import MIB
from .._resources.memory.figures import Memory

_LEAST_ROOM = 4 * MIB
ASSUMED_ROOM = 24 * MIB
"""For a kernel whose limit we cannot see."""
TOO_FULL = "Too little memory is left to look inside a kernel safely. Shut down a notebook instead."


def room_left(memory: Memory) -> int:
    if memory.available is None:
        return ASSUMED_ROOM
    return memory.available + (memory.swap_available or 0)


def is_too_full(memory: Memory, *, any_paused: bool = False) -> bool:
    """A limit that is only declared can be passed, but the guard may then end what it paused."""
    is_real = memory.kills and memory.available_source in ("cgroup", "host")
    return room_left(memory) < _LEAST_ROOM and (is_real or any_paused)
