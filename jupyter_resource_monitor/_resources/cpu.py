"""Chooses the CPU limit that applies, and turns counters into rates."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from .._common.figures import About, Level, Scope, Source
from .._common.problems import Problem, attempt
from .._config.quantities import parse_cores
from .._os.cgroup.cpu import CpuQuota
from .._processes.consumers import Consumer, biggest_in_cpu
from .._processes.work import Work
from .resource import Reader, Sample

# A quota is handed out in periods of 0.1 s, so over a shorter span use swings wildly.
_SHORTEST_SPAN = 0.9
_OTHERS_SPAN = 1.9
_SUSTAINED_SECONDS = 5
_COUNT_THREADS_EVERY_SECONDS = 3
_THROTTLED_ENTER, _THROTTLED_LEAVE = 0.5, 0.25
# One thread on a quota of one core is throttled in many periods, but only for an instant.
_NOTICEABLE_WAIT = 0.1


@dataclass(frozen=True)
class Cpu:
    """Cores against the tightest limit."""

    used: Annotated[
        float | None,
        About(
            "Mean cores since the previous sample.",
            "cores",
            history="cpu_used",
            metric="cpu_used_cores",
            role="used",
        ),
    ]
    limit: Annotated[
        float | None,
        About(
            "The tightest limit, which may be fractional.",
            "cores",
            history="cpu_limit",
            metric="cpu_limit_cores",
            role="limit",
        ),
    ]
    source: Source
    enforced: Annotated[bool, About("Whether anything holds us to the limit.")]
    scope: Scope
    throttled: Annotated[
        float | None,
        About(
            "The fraction of quota periods that were throttled. Null with no quota.",
            "fraction",
            metric="cpu_throttled_ratio",
        ),
    ]
    level: Level
    busy_threads: Annotated[
        int | None, About("Our threads that want a CPU. Counted only while throttled.", "count")
    ]
    biggest_consumer: Annotated[Consumer | None, About("Whatever uses the most.", role="consumer")]
    guarantee: Annotated[
        float | None,
        About(
            "What the hub has set aside (CPU_GUARANTEE). More is given only while it is spare.",
            "cores",
            metric="cpu_guarantee_cores",
        ),
    ]
    machine_cores: Annotated[
        int | None, About("How many of the machine's cores we may run on.", "count")
    ]
    others: Annotated[
        float | None,
        About(
            "What other programs use of those cores.",
            "cores",
            history="cpu_others",
            metric="cpu_others_cores",
        ),
    ]


class CpuReading(NamedTuple):
    quotas: Sequence[CpuQuota] = ()
    busy_threads: int | None = None
    guarantee: float | None = None
    machine_seconds: float | None = None
    """The running total of all programs' time on the cores that we may use."""


class CpuReader(Reader[CpuReading]):
    source = "cgroup"
    _throttled_periods, _counted_at = 0, -math.inf
    _busy_threads: int | None = None

    @staticmethod
    def nothing() -> CpuReading:
        return CpuReading()

    def read(self, sample: Sample, problems: list[Problem], patience: float) -> CpuReading:
        quotas = self.sources.cgroups.cpu_quotas(problems)
        before = self._throttled_periods
        self._throttled_periods = sum(quota.throttled_periods or 0 for quota in quotas)
        # Counting takes a read for each thread, so it is done seldom, and only while throttled.
        if sample.clock - self._counted_at >= _COUNT_THREADS_EVERY_SECONDS:
            self._busy_threads = None
            if self._throttled_periods > before:
                self._counted_at = sample.clock
                self._busy_threads = sum(
                    self.sources.system.runnable_threads(use.process.pid)
                    for use in sample.scan.processes
                    if use.cpu and use.process.pid != sample.scan.root_pid
                )
        return CpuReading(
            quotas,
            self._busy_threads,
            self.sources.variable("CPU_GUARANTEE", parse_cores, problems) or None,
            attempt("machine", self.sources.system.busy_cpu_seconds, None, problems),
        )


class CpuCandidate(NamedTuple):
    limit: float
    source: Source
    enforced: bool
    quota: CpuQuota | None = None


class _Rates(NamedTuple):
    cores: float | None = None
    throttled: float | None = None
    waiting: float | None = None
    """Seconds spent throttled in each second."""


class CpuModel:
    def __init__(self) -> None:
        self._earlier: deque[tuple[float, dict[str, CpuQuota]]] = deque()
        self._totals: deque[tuple[float, float | None, float]] = deque()
        """The clock, with the machine's CPU seconds and ours, for the last few samples."""
        self._level: Level = "ok"
        self._level_last_fitted: float | None = None

    def derive(self, sample: Sample, work: Work, previous: Cpu | None) -> Cpu:
        rates = self._rates(sample)
        chosen = tightest_cpu(cpu_candidates(sample))
        quota = chosen.quota if chosen else None
        cgroup = quota.cgroup if quota and quota.cpu_seconds is not None else None
        # A looser quota on an ancestor throttles us too, when its other members are busy.
        worst = max(rates.values(), key=lambda r: r.throttled or 0, default=_Rates())
        used = rates[cgroup].cores if cgroup else work.totals.rounded_cpu
        cores = sample.machine.affinity_count or sample.machine.cpu_count
        return Cpu(
            used=used,
            limit=chosen.limit if chosen else None,
            source=chosen.source if chosen else "host",
            enforced=chosen.enforced if chosen else True,
            scope="cgroup" if cgroup else "processes",
            throttled=worst.throttled,
            level=self._level
            if sample.could_not_read("cpu")
            else self._sustained_level(worst, sample.clock),
            busy_threads=sample.reading(CpuReader).busy_threads,
            biggest_consumer=biggest_in_cpu(work.trees.values()),
            guarantee=sample.reading(CpuReader).guarantee,
            machine_cores=cores,
            others=self._others(sample, work.totals.cpu or 0, cores or math.inf),
        )

    def _others(self, sample: Sample, ours: float, cores: float) -> float | None:
        """Linux counts the machine's time in coarse ticks, so this is a mean over some seconds."""
        clock, _, own_seconds = self._totals[-1] if self._totals else (sample.clock, None, 0)
        machine_seconds = sample.reading(CpuReader).machine_seconds
        own_seconds += ours * (sample.clock - clock)
        self._totals.append((sample.clock, machine_seconds, own_seconds))
        while len(self._totals) > 2 and sample.clock - self._totals[1][0] >= _OTHERS_SPAN:
            self._totals.popleft()
        clock, machine_before, own_before = self._totals[0]
        busy = _rise(machine_before, machine_seconds)
        if busy is None or sample.clock <= clock:
            return None
        others = (busy - own_seconds + own_before) / (sample.clock - clock)
        return round(max(min(others, cores - ours), 0), 2)

    def _rates(self, sample: Sample) -> dict[str, _Rates]:
        now = {quota.cgroup: quota for quota in sample.reading(CpuReader).quotas}
        self._earlier.append((sample.clock, now))
        while len(self._earlier) > 2 and sample.clock - self._earlier[1][0] >= _SHORTEST_SPAN:
            self._earlier.popleft()
        clock, before = self._earlier[0]
        return {
            name: _between(before.get(name), quota, sample.clock - clock)
            for name, quota in now.items()
        }

    def _sustained_level(self, rates: _Rates, clock: float) -> Level:
        threshold = _THROTTLED_LEAVE if self._level == "warning" else _THROTTLED_ENTER
        held_back = (rates.throttled or 0) >= threshold and (
            rates.waiting is None or rates.waiting >= _NOTICEABLE_WAIT
        )
        level: Level = "warning" if held_back else "ok"
        if (
            level == self._level
            or self._level_last_fitted is None
            or clock - self._level_last_fitted >= _SUSTAINED_SECONDS
        ):
            self._level, self._level_last_fitted = level, clock
        return self._level


def whole_cores(limit: float | None) -> int:
    """How many threads or workers can all run at full speed: at least 1."""
    return max(int(limit or 1), 1)


def tightest_cpu(candidates: list[CpuCandidate]) -> CpuCandidate | None:
    return min(candidates, key=lambda each: (each.limit, not each.enforced), default=None)


def cpu_candidates(sample: Sample) -> list[CpuCandidate]:
    """Return every CPU limit, in the order that settles a tie between enforced ones."""
    candidates = [
        CpuCandidate(q.cores, "cgroup", True, q) for q in reversed(sample.reading(CpuReader).quotas)
    ]
    if count := sample.machine.cpu_count:
        candidates.append(CpuCandidate(float(count), "host", True))
    if count := sample.machine.affinity_count:
        candidates.append(CpuCandidate(float(count), "affinity", True))
    if declared := sample.declared_cpu:
        candidates.append(CpuCandidate(float(declared.amount), declared.source, False))
    return candidates


def _between(before: CpuQuota | None, after: CpuQuota, seconds: float) -> _Rates:
    if before is None or seconds <= 0:
        return _Rates()
    periods = _rise(before.periods, after.periods)
    throttled = _rise(before.throttled_periods, after.throttled_periods)
    cpu = _rise(before.cpu_seconds, after.cpu_seconds)
    waited = _rise(before.throttled_seconds, after.throttled_seconds)
    fraction = None
    if periods is not None and throttled is not None:
        fraction = round(min(throttled / periods, 1.0), 3) if periods else 0.0
    return _Rates(
        None if cpu is None else round(cpu / seconds, 3),
        fraction,
        None if waited is None else waited / seconds,
    )


def _rise(before: float | None, after: float | None) -> float | None:
    """Return how much a counter rose, or None if it is unknown or was reset."""
    return None if before is None or after is None or after < before else after - before
