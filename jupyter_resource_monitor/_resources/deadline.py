"""When a scheduler or a hub's culler will stop the server, and how near that is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from .._common.figures import About, Level
from .._common.problems import Problem
from .._common.slow_calls import SlowCall
from .._config.job_end import SLURM_END_VARIABLE, ask_job_end, needs_asking
from .._config.parsing import parse_setting
from .._config.plan import EndTime
from .._config.times import parse_moment
from .._processes.work import Work
from .disks.reader import DisksReader
from .resource import Reader, Sample, Sources

_WARNING_SECONDS, _CRITICAL_SECONDS = 15 * 60, 5 * 60
# Slurm's figure misses an extension of the job, and a culler looks only now and then.
_OVERDUE_SECONDS = 15 * 60
_ASK_EVERY_SECONDS = 300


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
    source: Annotated[Literal["config", "slurm", "pbs"], About("Who says so.")]
    level: Level
    temporary_storage: Annotated[
        bool, About("Whether the root folder is on a file system that goes with the container.")
    ]


class DeadlineReader(Reader[EndTime | None]):
    source, may_wait = "settings", True

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._must_ask = sources.plan.asks_scheduler and needs_asking(sources.environment)
        self._answer = SlowCall[EndTime | Problem | None](
            "scheduler", None, every=_ASK_EVERY_SECONDS, clock=sources.clock
        )
        self._job_end: EndTime | None = None

    @staticmethod
    def nothing() -> EndTime | None:
        return None

    def read(self, sample: Sample, problems: list[Problem], patience: float) -> EndTime | None:
        ends = list(self.sources.plan.ends)
        name = SLURM_END_VARIABLE
        value = self.sources.environment.get(name, "").strip()
        if value != "0" and (time := parse_setting(name, value, parse_moment, problems)):
            ends.append(EndTime(time, "slurm", name))
        if self._must_ask and (end := self._ask(problems, patience)):
            ends.append(end)
        return next_end(ends, sample.time, problems)

    def close(self) -> None:
        self._answer.close()

    def _ask(self, problems: list[Problem], patience: float) -> EndTime | None:
        """An earlier answer stands while the scheduler cannot be reached."""
        self._answer.start(partial(ask_job_end, self.sources.environment), patience)
        answer = self._answer.problem or self._answer.value
        if not isinstance(answer, Problem):
            self._job_end = answer
        elif self._job_end is None:
            problems.append(answer)
        return self._job_end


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
