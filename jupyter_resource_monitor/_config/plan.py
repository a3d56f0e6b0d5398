"""What the collector is told to watch, besides what it finds by itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .._common.problems import Problem
from .declared_limits import Settings


class DiskPath(NamedTuple):
    path: str
    configured: bool = False
    """Whether a setting names it. If not, it may be missing without that being a problem."""
    quota: int | None = None


class EndTime(NamedTuple):
    time: float
    source: Literal["config", "slurm", "pbs"]
    setting: str


class Thresholds(NamedTuple):
    """How full something must be for each level."""

    warning: float = 0.8
    critical: float = 0.9


class JobFacts(NamedTuple):
    """What a scheduler answered about this job."""

    cores: int | None = None
    killed_at: int | None = None
    """The memory beyond which it ends the job."""


@dataclass(frozen=True)
class Plan:
    memory_settings: Settings = field(default_factory=dict)
    cpu_settings: Settings = field(default_factory=dict)
    disks: Sequence[DiskPath] = ()
    """The folder that holds the notebooks comes first."""
    ends: Sequence[EndTime] = ()
    asks_scheduler: bool = False
    """Whether a scheduler's command may be run, to learn the job's limits and its end."""
    with_gpus: bool = True
    thresholds: Thresholds = field(default_factory=Thresholds)
    problems: Sequence[Problem] = ()
    """What was wrong with the settings that the plan was made from."""
    job: JobFacts = field(default_factory=JobFacts)
    """What the server above us has learned from the scheduler."""
