"""Finds memory taken and freed between two readings, from the high-water mark (peak RSS)."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..._common.units import MIB
from ..._os.system import Process
from ..page_faults import most_bytes_touched

_NEGLIGIBLE = 4 * MIB


class Spike(NamedTuple):
    """How far above its present size a process went since the previous reading."""

    known: int = 0
    possible: int = 0
    """The most that it can have been. A spike below an earlier one does not raise the mark."""


def find_spikes(
    before: Mapping[int, Process], after: Mapping[int, Process], huge_page_bytes: int
) -> dict[int, Spike]:
    """Return them by PID. `huge_page_bytes` is what the machine faulted in between the two."""
    return {
        pid: _spike(then, process, huge_page_bytes)
        for pid, process in after.items()
        if before and ((then := before.get(pid)) is None or _has_faulted(then, process))
    }


def _has_faulted(then: Process, now: Process) -> bool:
    return now.faults != then.faults or now.reaped_faults != then.reaped_faults


def _spike(then: Process | None, now: Process, huge_page_bytes: int) -> Spike:
    then = then or now._replace(anonymous=0, shmem=0, high_water=0, faults=0, reaped_faults=0)
    mark = now.high_water - max(now.mapped_files, then.mapped_files)
    touched = most_bytes_touched(now.faults - then.faults, huge_page_bytes)
    # The mark also rises for a file that was mapped, read and unmapped. But a file is mapped
    # sixteen pages to a fault, while new memory takes one fault for each page.
    is_new_mark = now.high_water > then.high_water and touched >= (mark - then.resident) / 2
    known = mark - now.resident if is_new_mark and mark - now.resident > _NEGLIGIBLE else 0
    possible = min(then.resident + touched, mark if now.high_water else float("inf")) - now.resident
    by_children = most_bytes_touched(now.reaped_faults - then.reaped_faults, huge_page_bytes)
    return Spike(known, int(max(known, possible)) + by_children)
