"""Sums over a set of processes, in which unknown stays unknown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from .sample import ProcessUse

_Number = TypeVar("_Number", int, float)


class Totals(NamedTuple):
    memory: int | None = None
    shared: int | None = None
    swap: int | None = None
    cpu: float | None = None
    overshoot: int = 0
    """The largest, not the sum: nothing says that two processes peaked together."""
    threads: int = 0

    @property
    def rounded_cpu(self) -> float | None:
        return None if self.cpu is None else round(self.cpu, 3)


def add_up(processes: Sequence[ProcessUse]) -> Totals:
    if not processes:
        return Totals()
    if len(processes) == 1:  # As each of thousands of orphans is.
        process, size, part, cores, spike, _ = processes[0]
        return Totals(
            size, None if size is None else part, process.swap, cores, spike, process.threads
        )
    readings, memory, shared, cpu, overshoot, _ = zip(*processes, strict=True)
    total = _sum(memory)
    return Totals(
        total,
        None if total is None else sum(shared),
        _sum([reading.swap for reading in readings]),
        _sum(cpu),
        max(overshoot),
        sum([reading.threads for reading in readings]),
    )


def combine(parts: Sequence[Totals]) -> Totals:
    if not parts:
        return Totals()
    memory, shared, swap, cpu, overshoot, threads = zip(*parts, strict=True)
    return Totals(
        _sum(memory),
        _sum(shared),
        _sum(swap),
        _sum(cpu),
        max(overshoot),
        sum(threads),
    )


def _sum(values: Sequence[_Number | None]) -> _Number | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
