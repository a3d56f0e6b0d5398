"""Threads against the limit at which new threads and processes start to fail."""

from __future__ import annotations

from collections.abc import Collection

from .attribution import Tree
from .consumers import consumer_of
from .levels import level_of
from .sample import Sample
from .snapshot import Pids
from .totals import Totals


def derive_pids(
    sample: Sample, ours: Totals, trees: Collection[Tree], previous: Pids | None
) -> Pids:
    nearest = min(sample.thread_limits, key=lambda each: each.limit - each.used, default=None)
    if nearest is None:
        return Pids(ours.threads or None, None, "processes", "ok", None)
    level = level_of(nearest.used / (nearest.limit or 1), previous.level if previous else "ok")
    biggest = max(trees, key=lambda tree: tree.totals.threads, default=None)
    return Pids(
        nearest.used, nearest.limit, "cgroup", level, consumer_of(biggest) if biggest else None
    )
