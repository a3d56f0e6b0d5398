"""Recommends a limit and a guarantee from what users have really used."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .._common import sizing
from .storage import DAY, Interval

_USERS_THAT_FIT = 0.95
"""One user's accident should not set everyone's limit."""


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
    usual_peak = sorted(peaks.values())[math.ceil(len(peaks) * _USERS_THAT_FIT) - 1]
    limit = sizing.memory_limit(usual_peak, sizing.DEFAULT_MARGIN)
    mean = sum(each.memory_seconds for each in totals) / seconds
    guarantee = min(sizing.memory_guarantee(mean), limit)
    return Sizing(
        users=len(peaks),
        days=min(math.ceil((now - min(each.time for each in totals)) / DAY), 30),
        hours=round(seconds / 3600, 2),
        mem_limit=limit,
        cut_short_by_limit=sum(peak >= limit for peak in peaks.values()),
        mem_guarantee=guarantee,
        above_guarantee=sum(peak > guarantee for peak in peaks.values()),
        cpu_guarantee=sizing.cpu_guarantee(sum(each.cpu_seconds for each in totals) / seconds),
        ran_out=len({each.user for each in totals if each.short_at}),
    )
