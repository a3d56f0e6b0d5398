"""Recommends a limit and a guarantee from what users have really used."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from .._common import sizing
from .storage import DAY, Interval

_USERS_THAT_FIT = 0.95
"""One user's accident, or false report, should not set everyone's limit."""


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
    cpu_guarantee: float
    ran_out: int
    """The users who ran out of memory. They needed more than their peaks show."""


def recommend(totals: Sequence[Interval], now: float) -> Sizing | None:
    seconds = sum(each.seconds for each in totals)
    if not seconds:
        return None
    # A limit applies to each server, so a user counts with the largest. Where memory ran out, the
    # last report may have come before the peak.
    peaks: dict[str, int] = {}
    for each in totals:
        peaks[each.user] = max(each.memory_peak, each.short_at or 0, peaks.get(each.user, 0))
    limit = sizing.memory_limit(_usual(peaks.values()), sizing.DEFAULT_MARGIN)
    guarantee = min(sizing.memory_guarantee(_mean(totals, lambda use: use.memory_seconds)), limit)
    return Sizing(
        users=len(peaks),
        days=min(math.ceil((now - min(each.time for each in totals)) / DAY), 30),
        hours=round(seconds / 3600, 2),
        mem_limit=limit,
        cut_short_by_limit=sum(peak >= limit for peak in peaks.values()),
        mem_guarantee=guarantee,
        above_guarantee=sum(peak > guarantee for peak in peaks.values()),
        cpu_guarantee=sizing.cpu_guarantee(_mean(totals, lambda use: use.cpu_seconds)),
        ran_out=len({each.user for each in totals if each.short_at}),
    )


def _usual(by_user: Collection[float]) -> float:
    return sorted(by_user)[math.ceil(len(by_user) * _USERS_THAT_FIT) - 1]


def _mean(totals: Sequence[Interval], summed: Callable[[Interval], float]) -> float:
    """Return the mean over time, in which no user counts for more than the usual most."""
    measured = [each for each in totals if each.seconds]
    highest: dict[str, float] = {}
    for each in measured:
        highest[each.user] = max(summed(each) / each.seconds, highest.get(each.user, 0))
    most = _usual(highest.values())
    capped = sum(min(summed(each), most * each.seconds) for each in measured)
    return capped / sum(each.seconds for each in measured)
