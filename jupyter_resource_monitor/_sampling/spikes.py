"""Finds memory that was taken and freed between two readings, from the high-water mark."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Mapping

from .._sources.quantities import MIB
from .._sources.system import Process

_NEGLIGIBLE = 4 * MIB


class Spikes:
    def __init__(self, huge_page_bytes_faulted: Callable[[], int]) -> None:
        self._read_huge_total = huge_page_bytes_faulted
        self._huge_total = 0

    def overshoots(
        self, before: Mapping[int, Process], after: Mapping[int, Process], *, recount: bool
    ) -> dict[int, int]:
        """By PID, how far above its present size each process went.

        `recount` keeps the count of huge pages recent, even though no mark has risen.
        """
        risen = [
            (then, process)
            for pid, process in after.items()
            if (then := before.get(pid)) is not process
            and process.high_water > (then.high_water if then else 0)
        ]
        if not risen and not recount:
            return {}
        earlier_total, self._huge_total = self._huge_total, self._read_huge_total()
        huge = self._huge_total - earlier_total
        return {process.pid: _overshoot(then, process, huge) for then, process in risen if before}


def _overshoot(then: Process | None, now: Process, huge_page_bytes: int) -> int:
    files = max(now.mapped_files, then.mapped_files if then else 0)
    peak = now.high_water - files
    overshoot = peak - now.resident
    # The mark also rises for a file that was mapped, read and unmapped. But a file is mapped
    # sixteen pages to a fault, while new memory takes one fault for each page.
    faulted = (now.faults - (then.faults if then else 0)) * mmap.PAGESIZE + huge_page_bytes
    explained = faulted >= (peak - (then.resident if then else 0)) / 2
    return overshoot if explained and overshoot > _NEGLIGIBLE else 0
