"""Sums over a set of processes, in which unknown stays unknown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .sample import ProcessUse


class Totals(NamedTuple):
    memory: int | None = None
    shared: int | None = None
    swap: int | None = None
    cpu: float | None = None
    overshoot: int = 0
    """The largest, not the sum: nothing says that two processes peaked together."""
    threads: int = 0


def add_up(processes: Sequence[ProcessUse]) -> Totals:
    if not processes:
        return Totals()
    readings, memory, shared, cpu, overshoot, _ = zip(*processes, strict=True)
    known_memory = [size for size in memory if size is not None]
    known_swap = [reading.swap for reading in readings if reading.swap is not None]
    known_cpu = [cores for cores in cpu if cores is not None]
    return Totals(
        sum(known_memory) if known_memory else None,
        sum(shared) if known_memory else None,
        sum(known_swap) if known_swap else None,
        round(sum(known_cpu), 3) if known_cpu else None,
        max(overshoot),
        sum(reading.threads for reading in readings),
    )
