"""What can happen. Field for field, these are the events of `GET events`: see openapi.json."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .snapshot import Consumer, Level, Memory, Source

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
    last_memory_time: float | None


@dataclass(frozen=True)
class KernelDied(KernelEvent):
    type: str = field(default="kernel_died", init=False)
    peak_memory: int | None
    cause: Cause
    probably_out_of_memory: bool
    signal: int | None
    signal_name: str | None
    exit_code: int | None
    failed_to_start: bool
    full_disk: str | None
    biggest_other: Consumer | None


@dataclass(frozen=True)
class ProcessKilled(KernelEvent):
    type: str = field(default="process_killed", init=False)
    pid: int | None
    name: str | None
    program: str | None
    worker: bool
    certain: bool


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
    server_memory: int | None
    stopped_after_oom_kill: bool


@dataclass(frozen=True)
class ServerStopping(Event):
    type: str = field(default="server_stopping", init=False)
    after_oom_kill: bool
