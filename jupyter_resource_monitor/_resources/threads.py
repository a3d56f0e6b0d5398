"""Threads against the limit at which new threads and processes start to fail."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from .._common.figures import About, Level, Scope
from .._common.problems import Problem
from .._os.cgroup.pids import ThreadLimit
from .._processes.consumers import Consumer, consumer_of
from .._processes.totals import Totals
from .._processes.trees import Tree
from .._processes.work import Work
from .levels import fullness, level_of
from .resource import Reader, Sample


@dataclass(frozen=True)
class Pids:
    """Threads, against the limit at which forks start to fail."""

    used: Annotated[
        int | None,
        About(
            "Threads within `scope`.",
            "count",
            history="pids_used",
            metric="threads_used",
            role="used",
        ),
    ]
    limit: Annotated[
        int | None,
        About(
            "The `pids.max` with the least headroom.", "count", metric="threads_limit", role="limit"
        ),
    ]
    scope: Scope
    level: Level
    biggest_consumer: Annotated[Consumer | None, About("Null with no limit.", role="consumer")]


class ThreadsReader(Reader[Sequence[ThreadLimit]]):
    source = "cgroup"

    @staticmethod
    def nothing() -> Sequence[ThreadLimit]:
        return ()

    def read(
        self, sample: Sample, problems: list[Problem], patience: float
    ) -> Sequence[ThreadLimit]:
        return self.sources.cgroups.thread_limits(problems)


class ThreadsModel:
    def derive(self, sample: Sample, work: Work, previous: Pids | None) -> Pids:
        limits = sample.reading(ThreadsReader)
        nearest = min(limits, key=lambda each: each.limit - each.used, default=None)
        if nearest is None and previous and previous.limit and sample.could_not_read("pids"):
            return replace(previous, used=None, biggest_consumer=None)
        if nearest is None:
            return Pids(work.totals.threads or None, None, "processes", "ok", None)
        level = level_of(
            fullness(nearest.used, nearest.limit),
            previous.level if previous else "ok",
            sample.thresholds,
        )
        biggest = _biggest(sample, work.trees.values(), work.totals, nearest.used)
        return Pids(nearest.used, nearest.limit, "cgroup", level, biggest)


def _biggest(sample: Sample, trees: Collection[Tree], ours: Totals, used: int) -> Consumer | None:
    """Return what holds the most threads. A zombie uses up one, and counts for its parent."""
    by_parent = Counter(zombie.parent for zombie in sample.scan.zombies)

    def zombies(tree: Tree) -> int:
        return sum(by_parent[use.process.pid] for use in tree.processes) if by_parent else 0

    biggest = max(trees, key=lambda tree: tree.totals.threads + zombies(tree), default=None)
    if biggest is None:
        return None
    adopted = len(sample.scan.zombies) - sum(map(zombies, trees))  # Their parent is no longer ours.
    others = max(used - ours.threads - len(sample.scan.zombies), 0)
    if others + adopted > used / 2:
        return Consumer("other", None, threads=others, zombies=adopted or None)
    return replace(consumer_of(biggest), zombies=zombies(biggest) or None)
