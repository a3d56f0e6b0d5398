"""Reads the cgroups' memory limits and use, and the OOM killer's counter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._common.problems import Problem, attempt
from ..._config.quantities import parse_bytes
from ..._os.cgroup.memory import MemoryLimit
from ..resource import Reader, Sample


class OomKills(NamedTuple):
    total: int
    cgroup: str | None
    """None where the whole machine's are counted."""


class MemoryReading(NamedTuple):
    limits: Sequence[MemoryLimit] = ()
    swap_room: int | None = None
    """How much more may be swapped out, or None if no cgroup limits that."""
    oom_kills: OomKills | None = None
    oom_group: bool = False
    guarantee: int | None = None


class MemoryReader(Reader[MemoryReading]):
    source = "cgroup"
    _kills: OomKills | None = None

    @staticmethod
    def nothing() -> MemoryReading:
        return MemoryReading()

    def read(self, sample: Sample, problems: list[Problem], patience: float) -> MemoryReading:
        cgroups = self.sources.cgroups
        self._kills = attempt("cgroup", self._oom_kills, self._kills, problems)
        return MemoryReading(
            cgroups.memory_limits(problems),
            attempt("cgroup", cgroups.swap_room, 0, problems) if sample.machine.swap_free else None,
            self._kills,
            attempt("cgroup", cgroups.kills_whole_group, False, problems),
            self.sources.variable("MEM_GUARANTEE", parse_bytes, problems) or None,
        )

    def _oom_kills(self) -> OomKills | None:
        if counted := self.sources.cgroups.oom_kills():
            return OomKills(*counted)
        total = self.sources.system.oom_kills()
        return None if total is None else OomKills(total, None)
