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


_Figures = tuple[int | None, int | None, int | None, float | None, int, int]
"""Totals as a plain tuple, which is much quicker to make for each of thousands of processes."""


def add_up(processes: Sequence[ProcessUse]) -> Totals:
    return combine(
        [
            (memory, None if memory is None else shared, process.swap, cpu, spike, process.threads)
            for process, memory, shared, cpu, spike, _ in processes
        ]
    )


def combine(parts: Sequence[_Figures]) -> Totals:
    if not parts:
        return Totals()
    memory, shared, swap, cpu, overshoot, threads = zip(*parts, strict=True)
    return Totals(_sum(memory), _sum(shared), _sum(swap), _sum(cpu), max(overshoot), sum(threads))


def _sum(values: Sequence[_Number | None]) -> _Number | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
