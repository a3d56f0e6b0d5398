"""Notices when any resource's level rises or falls."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .events import LevelChanged, MemoryAtTheTime
from .snapshot import Consumer, Level, Snapshot


class _Standing(NamedTuple):
    resource: str
    subject: str | None
    level: Level
    used: float | None = None
    limit: float | None = None
    consumer: Consumer | None = None


class LevelChanges:
    def __init__(self) -> None:
        self._in_trouble: dict[tuple[str, str | None], Level] = {}

    def update(self, snapshot: Snapshot) -> list[LevelChanged]:
        before = self._in_trouble
        # One that is no longer listed is no longer in trouble.
        now = {key: _Standing(*key, "ok") for key in before}
        now.update(((each.resource, each.subject), each) for each in _standings(snapshot))
        self._in_trouble = {key: each.level for key, each in now.items() if each.level != "ok"}
        return [
            LevelChanged(
                memory=MemoryAtTheTime.of(snapshot.memory),
                resource=each.resource,
                subject=each.subject,
                level=each.level,
                previous_level=before.get(key, "ok"),
                fraction=round(each.used / each.limit, 3)
                if each.used is not None and each.limit
                else None,
                consumer=each.consumer,
            )
            for key, each in now.items()
            if each.level != before.get(key, "ok")
        ]


def _standings(snapshot: Snapshot) -> Iterator[_Standing]:
    for name, each in (("memory", snapshot.memory), ("cpu", snapshot.cpu), ("pids", snapshot.pids)):
        yield _Standing(name, None, each.level, each.used, each.limit, each.biggest_consumer)
    for gpu in snapshot.gpus:
        yield _Standing(
            "gpu", gpu.label, gpu.level, gpu.memory_used, gpu.memory_total, gpu.best_to_free
        )
    for disk in snapshot.disks:
        yield _Standing("disk", disk.path, disk.level, disk.used, disk.limit)
    if snapshot.deadline:
        yield _Standing("deadline", None, snapshot.deadline.level)
    yield _Standing("network", None, snapshot.network.level)
