"""When the server will be stopped, by a scheduler or a hub's culler."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from .problem import Problem
from .settings import parse_setting
from .times import parse_moment

# Slurm's figure misses an extension, and a culler looks only now and then.
_OVERDUE_SECONDS = 15 * 60


class EndTime(NamedTuple):
    time: float
    source: Literal["config", "slurm"]
    setting: str


def slurm_end_time(environment: Mapping[str, str], problems: list[Problem]) -> list[EndTime]:
    name = "SLURM_JOB_END_TIME"
    value = environment.get(name, "").strip()
    moment = None if value == "0" else parse_setting(name, value, parse_moment, problems)
    return [EndTime(moment, "slurm", name)] if moment else []


def next_end(ends: Sequence[EndTime], now: float, problems: list[Problem]) -> EndTime | None:
    for end in sorted(ends):
        if now < end.time + _OVERDUE_SECONDS:
            return end
        problems.append(
            Problem(end.setting, "Ignored: that time has passed, and the server still runs.")
        )
    return None
