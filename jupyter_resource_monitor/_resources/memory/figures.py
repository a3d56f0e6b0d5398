"""Sets the use of memory against the limit that applies."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from ..._common.figures import About, Level, Scope, Source
from ..._config.plan import Thresholds
from ..._processes.consumers import Consumer, biggest_in_memory
from ..._processes.work import Work
from ..levels import fullness, is_nearly_out, level_of, worst
from ..resource import Sample
from .forecast import Forecast
from .growth import Growth
from .limits import MemoryCandidate, memory_candidates, tightest_memory, usable_swap
from .reader import MemoryReader

_OUR_PART_OF_PRESSURE = 0.25
"""A small Mac can be under pressure all day. That counts only if we use this much of its RAM."""


@dataclass(frozen=True)
class Memory:
    """RAM against the tightest limit."""

    used: Annotated[
        int | None,
        About(
            "What Linux counts within `scope` when it decides to kill. On macOS it is the "
            "footprint, and on Windows the private bytes.",
            "bytes",
            history="memory_used",
            metric="memory_used_bytes",
            role="used",
        ),
    ]
    limit: Annotated[
        int | None,
        About(
            "The tightest limit.",
            "bytes",
            history="memory_limit",
            metric="memory_limit_bytes",
            role="limit",
        ),
    ]
    source: Source
    enforced: Annotated[bool, About("Whether anything holds us to the limit.")]
    kills: Annotated[bool, About("Whether passing the limit ends a process.")]
    scope: Scope
    own: Annotated[int | None, About("The sum over our processes.", "bytes")]
    available: Annotated[
        int | None,
        About("The least headroom under any limit.", "bytes", metric="memory_available_bytes"),
    ]
    available_source: Annotated[Source | None, About("The limit that leaves the least headroom.")]
    peak: Annotated[
        int | None,
        About("The highest `used` since the server started.", "bytes", metric="memory_peak_bytes"),
    ]
    cache: Annotated[
        int | None,
        About("Cache that is charged but can be freed. Null unless `scope` is `cgroup`.", "bytes"),
    ]
    shared: Annotated[
        int | None, About("The part of `used` that is shared memory, such as /dev/shm.", "bytes")
    ]
    swap: Annotated[
        int | None,
        About(
            "Swapped out, and not part of `used`.",
            "bytes",
            history="memory_swap",
            metric="memory_swap_bytes",
        ),
    ]
    swap_available: Annotated[
        int | None, About("How much more can be swapped out before anything is killed.", "bytes")
    ]
    guarantee: Annotated[
        int | None,
        About(
            "What the hub has set aside (MEM_GUARANTEE). Use above it can be taken back.",
            "bytes",
            metric="memory_guarantee_bytes",
        ),
    ]
    pressure: Annotated[
        Level | None,
        About("macOS's own verdict on the whole machine's memory. Null on other systems."),
    ]
    level: Level
    seconds_to_limit: Annotated[
        float | None, About("A forecast, only while use grows steadily.", "seconds")
    ]
    oom_group: Annotated[bool, About("Whether an OOM kill would take the whole server.")]
    biggest_consumer: Annotated[Consumer | None, About("Whatever holds the most.", role="consumer")]
    fastest_growing: Annotated[
        Consumer | None,
        About(
            "Whatever of ours grew the most in the last five seconds. Null if nothing is growing."
        ),
    ]


class MemoryModel:
    def __init__(self) -> None:
        self._forecast = Forecast()
        self._growth = Growth()
        self._cells: set[tuple[int | None, int]] = set()

    def derive(self, sample: Sample, work: Work, previous: Memory | None) -> Memory:
        ours, trees = work.totals, work.trees.values()
        candidates = memory_candidates(sample, ours.memory)
        chosen = tightest_memory(candidates)
        charge = chosen.charge if chosen else None
        used = charge.used if charge else ours.memory
        measured = [candidate for candidate in candidates if candidate.headroom is not None]
        nearest = min(measured, key=lambda c: (c.headroom, c is not chosen), default=None)
        available = nearest.headroom if nearest else None
        cells = {(kernel.pid, kernel.cells_started) for kernel in sample.workload.kernels}
        if cells - self._cells:
            self._forecast.note_new_work(sample.clock)
        self._cells = cells
        level_before = previous.level if previous else "ok"
        level = _level(used, measured, level_before, sample.thresholds)
        machine = sample.machine
        if (ours.memory or 0) >= (machine.memory_total or 0) * _OUR_PART_OF_PRESSURE:
            level = worst(level, machine.pressure or "ok")
        has_fixed_swap = machine.memory_total and machine.kills_when_full
        job_is_killed = chosen is not None and chosen.kills and chosen.source == "slurm"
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
            peak=_peak(used, ours.overshoot, chosen, previous.peak if previous else None),
            cache=charge.cache if charge else None,
            shared=charge.shared if charge else ours.shared,
            swap=charge.swap if charge else ours.swap,
            swap_available=usable_swap(sample) if has_fixed_swap else None,
            pressure=machine.pressure,
            guarantee=sample.reading(MemoryReader).guarantee,
            level=worst(level, level_before) if sample.could_not_read("memory") else level,
            seconds_to_limit=self._forecast.update(sample.clock, used, available),
            oom_group=sample.reading(MemoryReader).oom_group or job_is_killed,
            biggest_consumer=biggest_in_memory(trees, charge, ours),
            fastest_growing=self._growth.fastest(sample, trees),
        )


def _peak(
    used: int | None, overshoot: int, chosen: MemoryCandidate | None, before: int | None
) -> int | None:
    if used is None:
        return before
    highest = used + overshoot
    if chosen and chosen.kills:
        highest = max(used, min(highest, chosen.limit))
    return max(highest, before or 0)


def _level(
    used: int | None, candidates: list[MemoryCandidate], previous: Level, thresholds: Thresholds
) -> Level:
    headrooms = [(c, c.headroom) for c in candidates if c.headroom is not None]
    if any(
        c.enforced and is_nearly_out(headroom, c.limit, previous, thresholds)
        for c, headroom in headrooms
    ):
        return "critical"
    if used is None or not headrooms:
        return previous
    return level_of(
        fullness(used, used + min(headroom for _, headroom in headrooms)), previous, thresholds
    )
