"""Reads the cgroups' memory limits and use, the OOM killer's counter, and what else may kill."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._common.problems import Problem, attempt
from ..._config.quantities import parse_bytes
from ..._os.cgroup.memory import MemoryLimit
from ..._os.oom_daemons import OomDaemonFinder, OomDaemons
from ..resource import Reader, Sample, Sources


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
    swaps_at_limit: bool = True
    """Whether Linux uses swap before it kills for a cgroup's limit."""
    daemons: OomDaemons = OomDaemons()
    in_pod: bool = False


class MemoryReader(Reader[MemoryReading]):
    source = "cgroup"
    _kills: OomKills | None = None

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._daemons = OomDaemonFinder(sources.root, sources.clock)

    @staticmethod
    def nothing() -> MemoryReading:
        return MemoryReading()

    def read(self, sample: Sample, problems: list[Problem], patience: float) -> MemoryReading:
        cgroups, has_swap = self.sources.cgroups, sample.machine.swap_free
        self._kills = attempt("cgroup", self._oom_kills, self._kills, problems)
        return MemoryReading(
            cgroups.memory_limits(problems),
            attempt("cgroup", cgroups.swap_room, 0, problems) if has_swap else None,
            self._kills,
            attempt("cgroup", cgroups.kills_whole_group, False, problems),
            self.sources.variable("MEM_GUARANTEE", parse_bytes, problems) or None,
            not has_swap or attempt("cgroup", cgroups.swaps_at_limit, False, problems),
            attempt("machine", self._daemons.read, OomDaemons(), problems),
            "KUBERNETES_SERVICE_HOST" in self.sources.environment,
        )

    def _oom_kills(self) -> OomKills | None:
        if counted := self.sources.cgroups.oom_kills():
            return OomKills(*counted)
        total = self.sources.system.oom_kills()
        return None if total is None else OomKills(total, None)
