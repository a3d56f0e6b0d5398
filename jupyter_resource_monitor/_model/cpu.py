"""Chooses the CPU limit that applies, and turns counters into rates."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from typing import NamedTuple

from .._sources.cgroup.cpu import CpuQuota
from .attribution import Tree
from .consumers import biggest_in_cpu
from .sample import Sample
from .snapshot import Cpu, Level, Source
from .totals import Totals

# A quota is handed out in periods of 0.1 s, so over a shorter span use swings wildly.
_SHORTEST_SPAN = 0.9
_SUSTAINED_SECONDS = 5
_THROTTLED_ENTER, _THROTTLED_LEAVE = 0.5, 0.25
# One thread on a quota of one core is throttled in many periods, but only for an instant.
_NOTICEABLE_WAIT = 0.1


class Candidate(NamedTuple):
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
        self._level: Level = "ok"
        self._level_last_fitted: float | None = None

    def update(self, sample: Sample, ours: Totals, trees: Collection[Tree]) -> Cpu:
        rates = self._rates(sample)
        chosen = tightest(list_candidates(sample))
        quota = chosen.quota if chosen else None
        cgroup = quota.cgroup if quota and quota.cpu_seconds is not None else None
        # A looser quota on an ancestor throttles us too, when its other members are busy.
        worst = max(rates.values(), key=lambda r: r.throttled or 0, default=_Rates())
        return Cpu(
            used=rates[cgroup].cores if cgroup else ours.rounded_cpu,
            limit=chosen.limit if chosen else None,
            source=chosen.source if chosen else "host",
            enforced=chosen.enforced if chosen else True,
            scope="cgroup" if cgroup else "processes",
            throttled=worst.throttled,
            level=self._level
            if sample.could_not_read("cpu")
            else self._sustained_level(worst, sample.clock),
            busy_threads=sample.busy_threads,
            biggest_consumer=biggest_in_cpu(trees),
        )

    def _rates(self, sample: Sample) -> dict[str, _Rates]:
        now = {quota.cgroup: quota for quota in sample.cpu_quotas}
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


def tightest(candidates: list[Candidate]) -> Candidate | None:
    return min(candidates, key=lambda each: (each.limit, not each.enforced), default=None)


def list_candidates(sample: Sample) -> list[Candidate]:
    """In the order that settles a tie between enforced limits."""
    candidates = [Candidate(q.cores, "cgroup", True, q) for q in reversed(sample.cpu_quotas)]
    if count := sample.machine.cpu_count:
        candidates.append(Candidate(float(count), "host", True))
    if count := sample.machine.affinity_count:
        candidates.append(Candidate(float(count), "affinity", True))
    if declared := sample.declared_cpu:
        candidates.append(Candidate(float(declared.amount), declared.source, False))
    return candidates


def _between(before: CpuQuota | None, after: CpuQuota, seconds: float) -> _Rates:
    if before is None or seconds <= 0:
        return _Rates()
    periods = _rise(before.periods, after.periods)
    throttled = _rise(before.throttled_periods, after.throttled_periods)
    cpu = _rise(before.cpu_seconds, after.cpu_seconds)
    waited = _rise(before.throttled_seconds, after.throttled_seconds)
    share = None
    if periods is not None and throttled is not None:
        share = round(min(throttled / periods, 1.0), 3) if periods else 0.0
    return _Rates(
        None if cpu is None else round(cpu / seconds, 3),
        share,
        None if waited is None else waited / seconds,
    )


def _rise(before: float | None, after: float | None) -> float | None:
    """None also for a counter that was reset."""
    return None if before is None or after is None or after < before else after - before
