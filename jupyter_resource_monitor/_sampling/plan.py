"""What the collector is told to watch, besides what it finds by itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .._sources.deadline import EndTime
from .._sources.declared import Settings
from .._sources.problem import Problem
from .disks import DiskPath


@dataclass(frozen=True)
class Plan:
    memory_settings: Settings = field(default_factory=dict)
    cpu_settings: Settings = field(default_factory=dict)
    disks: Sequence[DiskPath] = ()
    """The folder that holds the notebooks comes first."""
    ends: Sequence[EndTime] = ()
    problems: Sequence[Problem] = ()
    """With the settings that the plan was made from."""
