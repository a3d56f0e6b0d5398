"""Discards the output that piles up for a closed tab, when that is what fills the memory."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence

from ..._common.units import MIB
from ..._guard.growth import Culprit
from ..._guard.headroom import Headroom
from ..._guard.rules import PAUSE_BELOW

_LEAST_SHARE = 1 / 4
"""Of the server's growth. It holds several copies of a message while it receives it."""

_Message = tuple[str, list[bytes]]
"""Its channel and its parts."""


def discard_one(
    buffers: Mapping[str, list[_Message]], headroom: Headroom, server: Culprit
) -> str | None:
    """Empty the buffer that made the server grow, and return its kernel's ID.

    If none did, the largest goes only as the last thing before Linux would kill a process.
    """
    growth = {}
    for kernel_id, messages in buffers.items():
        before = server.buffered_before.get(kernel_id, 0)
        # One that is shorter than it was has been emptied since.
        growth[kernel_id] = _size(messages[before:] if before <= len(messages) else messages)
    if sum(growth.values()) >= server.size * _LEAST_SHARE:
        kernel_id = max(growth, key=growth.__getitem__)
    elif buffers and headroom.is_real and headroom.left < PAUSE_BELOW:
        kernel_id = max(buffers, key=lambda each: _size(buffers[each]))
    else:
        return None
    if _size(buffers[kernel_id]) < MIB:
        return None
    buffers[kernel_id].clear()
    return kernel_id


def _size(messages: Sequence[_Message]) -> int:
    return sum(sys.getsizeof(part) for _, parts in messages for part in parts)
