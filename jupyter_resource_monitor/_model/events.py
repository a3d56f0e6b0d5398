"""What can happen. Field for field, these are the events of `GET events`: see openapi.json."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .snapshot import Consumer, Level, Memory, Snapshot, Source

Cause = Literal["out_of_memory", "killed", "crashed", "exited"]


@dataclass(frozen=True)
class MemoryAtTheTime:
    used: int | None
    own: int | None
    limit: int | None
    source: Source
    available: int | None
    level: Level

    @classmethod
    def of(cls, memory: Memory) -> MemoryAtTheTime:
        return cls(
            memory.used, memory.own, memory.limit, memory.source, memory.available, memory.level
        )


@dataclass(frozen=True)
class Event:
    type: str
    memory: MemoryAtTheTime


@dataclass(frozen=True)
class LevelChanged(Event):
    type: str = field(default="level_changed", init=False)
    resource: str
    level: Level
    previous_level: Level
    fraction: float | None
    consumer: Consumer | None
    subject: str | None = None


@dataclass(frozen=True)
class KernelEvent(Event):
    kernel_id: str | None
    paths: tuple[str, ...]
    limit: int | None
    limit_source: Source | None
    last_memory: int | None


@dataclass(frozen=True)
class KernelDied(KernelEvent):
    type: str = field(default="kernel_died", init=False)
    peak_memory: int | None
    cause: Cause
    probably_out_of_memory: bool
    signal: int | None
    signal_name: str | None
    exit_code: int | None


@dataclass(frozen=True)
class ProcessKilled(KernelEvent):
    type: str = field(default="process_killed", init=False)
    pid: int | None
    name: str | None


@dataclass(frozen=True)
class KernelInterrupted(KernelEvent):
    type: str = field(default="kernel_interrupted", init=False)


@dataclass(frozen=True)
class RecordedKernel:
    id: str
    paths: tuple[str, ...]
    memory: int | None


@dataclass(frozen=True)
class ServerDied(Event):
    type: str = field(default="server_died", init=False)
    kernels: tuple[RecordedKernel, ...]
    recorded_at: float
    certain: bool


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
