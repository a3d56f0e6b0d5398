"""Threads against the limit at which new threads and processes start to fail."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from .attribution import Tree
from .consumers import consumer_of
from .levels import fullness, level_of
from .sample import Sample
from .snapshot import Consumer, Pids
from .totals import Totals


def derive_pids(
    sample: Sample, ours: Totals, trees: Collection[Tree], previous: Pids | None
) -> Pids:
    nearest = min(sample.thread_limits, key=lambda each: each.limit - each.used, default=None)
    if nearest is None and previous and previous.limit and sample.could_not_read("pids"):
        return replace(previous, used=None, biggest_consumer=None)
    if nearest is None:
        return Pids(ours.threads or None, None, "processes", "ok", None)
    level = level_of(fullness(nearest.used, nearest.limit), previous.level if previous else "ok")
    biggest = _biggest(sample, trees, ours, nearest.used)
    return Pids(nearest.used, nearest.limit, "cgroup", level, biggest)


def _biggest(sample: Sample, trees: Collection[Tree], ours: Totals, used: int) -> Consumer | None:
    """A zombie counts against the limit until its parent waits for it, so it is its parent's."""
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
