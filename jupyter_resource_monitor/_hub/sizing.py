"""Recommends a limit and a guarantee from what users have really used."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .._common import sizing
from .storage import DAY, Interval

_USERS_THAT_FIT = 0.95
"""One user's accident, or false report, should not set everyone's limit."""
LEAST_HOURS, LEAST_MINUTES_OF_A_SERVER = 8, 30
"""Less than this shows how servers start, and not what their users do."""


@dataclass(frozen=True)
class Sizing:
    users: int
    days: int
    hours: float
    """For which their servers ran, all added up."""
    mem_limit: int
    cut_short_by_limit: int
    mem_guarantee: int
    above_guarantee: int
    cpu_guarantee: float | None
    ran_out: int
    """The users who ran out of memory. They needed more than their peaks show."""


def recommend(totals: Sequence[Interval], now: float) -> Sizing | None:
    telling = [each for each in totals if each.seconds >= LEAST_MINUTES_OF_A_SERVER * 60]
    if sum(each.seconds for each in telling) < LEAST_HOURS * 3600:
        return None
    # A limit applies to each server, so a user counts with the largest. Where memory ran out, the
    # last report may have come before the peak.
    peaks: dict[str, int] = {}
    for each in totals:
        peaks[each.user] = max(each.memory_peak, each.short_at or 0, peaks.get(each.user, 0))
    limit = sizing.memory_limit(_usual(peaks.values()), sizing.DEFAULT_MARGIN)
    memory = _mean([(each.user, each.memory_mean, each.seconds) for each in totals])
    cpu = _mean([(i.user, i.cpu_mean, i.seconds - i.cpu_unknown_seconds) for i in totals])
    guarantee = min(sizing.memory_guarantee(memory or 0), limit)
    return Sizing(
        users=len(peaks),
        days=min(math.ceil((now - min(each.time for each in totals)) / DAY), 30),
        hours=round(sum(each.seconds for each in totals) / 3600, 2),
        mem_limit=limit,
        cut_short_by_limit=sum(peak >= limit for peak in peaks.values()),
        mem_guarantee=guarantee,
        above_guarantee=sum(peak > guarantee for peak in peaks.values()),
        cpu_guarantee=None if cpu is None else sizing.cpu_guarantee(cpu),
        ran_out=len({each.user for each in totals if each.short_at}),
    )


def _usual(by_user: Collection[float]) -> float:
    return sorted(by_user)[math.ceil(len(by_user) * _USERS_THAT_FIT) - 1]


def _mean(servers: Sequence[tuple[str, float | None, float]]) -> float | None:
    """Each has a user, a mean and its seconds. No user counts for more than the usual most."""
    measured = [(user, mean, seconds) for user, mean, seconds in servers if mean is not None]
    if not measured:
        return None
    highest: dict[str, float] = {}
    for user, mean, _ in measured:
        highest[user] = max(mean, highest.get(user, 0))
    most = _usual(highest.values())
    capped = sum(min(mean, most) * seconds for _, mean, seconds in measured)
    return capped / sum(seconds for _, _, seconds in measured)
