"""One flat row for each server, and the totals, for the page, the CSV and the metrics."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from .._common.figures import Level
from .reports import Figures
from .server import Server, Status

_N = TypeVar("_N", int, float)
_MACHINE_IS_SHORT = 0.1
"""Of its memory is available."""


class Row(NamedTuple):
    """The figures of the present are None unless the server is running."""

    user: str
    server: str
    status: Status
    time: float
    memory_limit: int | None
    memory_peak_today: int | None
    deaths_today: int
    saves_today: int
    memory_used: int | None = None
    memory_available: int | None = None
    memory_level: Level | None = None
    cpu_used: float | None = None
    cpu_limit: float | None = None
    waiting: float | None = None
    slowdown_cause: str | None = None
    gpu_memory: int | None = None
    idle_memory: int | None = None
    remote_memory: int | None = None
    remote_level: Level | None = None

    @property
    def fullness(self) -> float | None:
        used, limit = self.memory_used, self.memory_limit
        return used / limit if used is not None and limit else None


@dataclass(frozen=True)
class Machine:
    id: str
    servers: int
    memory_total: int | None
    memory_available: int | None
    is_short_of_memory: bool
    servers_waiting_for_a_core: int
    """Those that other programs keep from the CPU."""


def row(server: Server, now: float) -> Row:
    figures, today = server.figures, server.today(now)
    memory, cpu, slowdown = figures.memory, figures.cpu, figures.slowdown
    always = (server.user, server.server, server.status, server.time, memory.limit)
    of_today = (today.memory_peak, today.deaths, today.saves)
    if server.status != "running":
        return Row(*always, *of_today)
    return Row(
        *always,
        *of_today,
        memory_used=memory.used,
        memory_available=memory.available,
        memory_level=memory.level,
        cpu_used=cpu.used,
        cpu_limit=cpu.limit,
        waiting=slowdown.waiting,
        slowdown_cause=slowdown.cause,
        gpu_memory=total(gpu.memory_own for gpu in figures.gpus),
        idle_memory=figures.idle_memory,
        remote_memory=figures.remote.memory_used if figures.remote else None,
        remote_level=figures.remote.level if figures.remote else None,
    )


def total(figures: Iterable[_N | None]) -> _N | None:
    """Return the sum of those that are known, or None if none is."""
    known = [figure for figure in figures if figure is not None]
    return sum(known[1:], known[0]) if known else None


def machines(servers: Sequence[Server]) -> list[Machine]:
    """Return those on which a server is running. Each one's memory is from its newest report."""
    by_id: dict[str, list[Figures]] = {}
    for server in sorted(servers, key=lambda server: server.time):
        if server.status == "running":
            by_id.setdefault(server.figures.machine.id, []).append(server.figures)
    return [_machine(by_id[machine_id]) for machine_id in sorted(by_id)]


def _machine(reports: Sequence[Figures]) -> Machine:
    newest = reports[-1].machine
    size, available = newest.memory_total, newest.memory_available
    is_short = size is not None and available is not None and available < size * _MACHINE_IS_SHORT
    waiting = sum(
        each.slowdown.cause == "machine_busy" and not each.slowdown.own_threads for each in reports
    )
    return Machine(newest.id, len(reports), size, available, is_short, waiting)
