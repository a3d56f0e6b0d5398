"""Sums figures over processes. A sum skips unknown values, and is None only if all are unknown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from .scan import ProcessUse

_Number = TypeVar("_Number", int, float)


class Totals(NamedTuple):
    memory: int | None = None
    shared: int | None = None
    swap: int | None = None
    cpu: float | None = None
    overshoot: int = 0
    """The largest spike of any one process, since two need not have peaked together."""
    threads: int = 0
    possible_overshoot: int = 0

    @property
    def rounded_cpu(self) -> float | None:
        return None if self.cpu is None else round(self.cpu, 3)


_Figures = tuple[int | None, int | None, int | None, float | None, int, int, int]
"""Totals as a plain tuple, which is much quicker to make for each of thousands of processes."""


def add_up(processes: Sequence[ProcessUse]) -> Totals:
    return combine(
        [
            (size, None if size is None else shared, swap, cpu, spike, each.threads, possible)
            for each, size, shared, cpu, spike, possible, _, swap in processes
        ]
    )


def combine(parts: Sequence[_Figures]) -> Totals:
    if not parts:
        return Totals()
    memory, shared, swap, cpu, overshoot, threads, possible = zip(*parts, strict=True)
    sums = _sum(memory), _sum(shared), _sum(swap), _sum(cpu)
    return Totals(*sums, max(overshoot), sum(threads), sum(possible))


def _sum(values: Sequence[_Number | None]) -> _Number | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
