"""Chooses the memory limit that applies, and sets use against it."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from .._sources.cgroup.memory import Charge
from .._sources.quantities import KIB
from .attribution import Tree
from .consumers import biggest_in_memory
from .forecast import Forecast
from .growth import Growth
from .levels import fullness, is_nearly_out, level_of, worst
from .runaway import Headroom
from .sample import Sample
from .snapshot import Level, Memory, Source
from .totals import Totals

_LARGEST_PAGE = 64 * KIB


class Candidate(NamedTuple):
    limit: int
    source: Source
    enforced: bool
    kills: bool
    headroom: int | None
    charge: Charge | None = None
    where: str | None = None


def list_candidates(sample: Sample, own: int | None) -> list[Candidate]:
    candidates = []
    for limit, kills, charge, where in sample.memory_limits:
        headroom = _headroom(limit, charge.used if charge else own)
        candidates.append(Candidate(limit, "cgroup", True, kills, headroom, charge, where))
    if declared := sample.declared_memory:
        limit = int(declared.amount)
        candidates.append(Candidate(limit, declared.source, False, False, _headroom(limit, own)))
    if total := sample.machine.memory_total:
        candidates.append(Candidate(total, "host", True, True, sample.machine.memory_available))
    return candidates


def tightest(candidates: list[Candidate]) -> Candidate | None:
    """On a tie, the one that bites: enforced, then killing, then nearest to full."""
    if not candidates:
        return None
    # The kernel rounds a limit to whole pages, which must not let a declared twin win.
    lowest = min(candidate.limit for candidate in candidates)
    tied = [candidate for candidate in candidates if candidate.limit - lowest < _LARGEST_PAGE]
    return min(
        tied, key=lambda c: (not c.enforced, not c.kills, c.source == "host", c.headroom or 0)
    )


def nearest_killer(sample: Sample) -> Candidate | None:
    """Of the limits that end a process, the one with the least headroom."""
    killers = [c for c in list_candidates(sample, None) if c.kills and c.headroom is not None]
    return min(killers, key=lambda candidate: candidate.headroom or 0, default=None)


def headroom_before_kill(sample: Sample) -> Headroom | None:
    killer = nearest_killer(sample)
    if killer is None:
        return None
    swap = sample.machine.swap_free
    if sample.swap_room is not None:
        swap = min(swap, sample.swap_room)
    return Headroom(sample.clock, (killer.headroom or 0) + swap, killer.limit)


class MemoryModel:
    def __init__(self) -> None:
        self._forecast = Forecast()
        self._growth = Growth()
        self._kernel_pids: set[int] = set()
        self._peak: int | None = None
        self._level: Level = "ok"

    def update(self, sample: Sample, ours: Totals, trees: Collection[Tree]) -> Memory:
        candidates = list_candidates(sample, ours.memory)
        chosen = tightest(candidates)
        charge = chosen.charge if chosen else None
        used = charge.used if charge else ours.memory
        measured = [candidate for candidate in candidates if candidate.headroom is not None]
        nearest = min(measured, key=lambda c: (c.headroom, c is not chosen), default=None)
        available = nearest.headroom if nearest else None
        earlier_pids, self._kernel_pids = (
            self._kernel_pids,
            {k.pid for k in sample.kernels if k.pid},
        )
        if earlier_pids - self._kernel_pids:  # The fall as a kernel ends is no tooth of a saw.
            self._forecast = Forecast()
        self._peak = _peak(used, ours.overshoot, chosen, self._peak)
        level = _level(used, measured, self._level)
        self._level = worst(level, self._level) if sample.could_not_read("memory") else level
        return Memory(
            used=used,
            limit=chosen.limit if chosen else None,
            source=chosen.source if chosen else "host",
            enforced=chosen.enforced if chosen else True,
            kills=chosen.kills if chosen else True,
            scope="cgroup" if charge else "processes",
            own=ours.memory,
            available=available,
            available_source=nearest.source if nearest else None,
            peak=self._peak,
            cache=charge.cache if charge else None,
            shared=charge.shared if charge else ours.shared,
            swap=charge.swap if charge else ours.swap,
            level=self._level,
            seconds_to_limit=self._forecast.update(sample.clock, used, available),
            oom_group=sample.oom_group,
            biggest_consumer=biggest_in_memory(trees, charge, ours),
            fastest_growing=self._growth.fastest(sample, trees),
        )


def _headroom(limit: int, used: int | None) -> int | None:
    return None if used is None else max(limit - used, 0)


def _peak(
    used: int | None, overshoot: int, chosen: Candidate | None, before: int | None
) -> int | None:
    if used is None:
        return before
    highest = used + overshoot
    if chosen and chosen.kills:
        highest = max(used, min(highest, chosen.limit))
    return max(highest, before or 0)


def _level(used: int | None, candidates: list[Candidate], previous: Level) -> Level:
    headrooms = [(c, c.headroom) for c in candidates if c.headroom is not None]
    if any(c.enforced and is_nearly_out(headroom, c.limit, previous) for c, headroom in headrooms):
        return "critical"
    if used is None or not headrooms:
        return previous
    return level_of(fullness(used, used + min(headroom for _, headroom in headrooms)), previous)
