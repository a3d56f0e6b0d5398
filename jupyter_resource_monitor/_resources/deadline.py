"""When a scheduler or a hub's culler will stop the server, and how near that is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from .._common.figures import About, Level
from .._common.problems import Problem
from .._config.parsing import parse_setting
from .._config.plan import EndTime
from .._config.times import parse_moment
from .._processes.work import Work
from .disks.reader import DisksReader
from .resource import Reader, Sample

_WARNING_SECONDS, _CRITICAL_SECONDS = 15 * 60, 5 * 60
# Slurm's figure misses an extension of the job, and a culler looks only now and then.
_OVERDUE_SECONDS = 15 * 60
_SLURM_VARIABLE = "SLURM_JOB_END_TIME"


@dataclass(frozen=True)
class Deadline:
    """When the server will be stopped."""

    time: Annotated[
        float,
        About(
            "When the server will be stopped.",
            "unix_seconds",
            history="deadline",
            metric="deadline_timestamp_seconds",
        ),
    ]
    source: Annotated[Literal["config", "slurm"], About("Who says so.")]
    level: Level
    temporary_storage: Annotated[
        bool, About("Whether the root folder is on a file system that goes with the container.")
    ]


class DeadlineReader(Reader[EndTime | None]):
    source = "settings"

    @staticmethod
    def nothing() -> EndTime | None:
        return None

    def read(self, sample: Sample, problems: list[Problem], patience: float) -> EndTime | None:
        ends = list(self.sources.plan.ends)
        value = self.sources.environment.get(_SLURM_VARIABLE, "").strip()
        if value != "0" and (time := parse_setting(_SLURM_VARIABLE, value, parse_moment, problems)):
            ends.append(EndTime(time, "slurm", _SLURM_VARIABLE))
        return next_end(ends, sample.time, problems)


def next_end(ends: Sequence[EndTime], now: float, problems: list[Problem]) -> EndTime | None:
    for end in sorted(ends):
        if now < end.time + _OVERDUE_SECONDS:
            return end
        problems.append(
            Problem(end.setting, "Ignored: that time has passed, and the server still runs.")
        )
    return None


class DeadlineModel:
    def derive(self, sample: Sample, work: Work, previous: Deadline | None) -> Deadline | None:
        end = sample.reading(DeadlineReader)
        if end is None:
            return None
        left = end.time - sample.time
        level: Level = "warning" if left <= _WARNING_SECONDS else "ok"
        disks = sample.reading(DisksReader)
        notebooks = next((disk.file_system for disk in disks if disk.holds_notebooks), None)
        return Deadline(
            time=round(end.time, 3),
            source=end.source,
            level="critical" if left <= _CRITICAL_SECONDS else level,
            temporary_storage=notebooks is not None and notebooks.temporary,
        )
