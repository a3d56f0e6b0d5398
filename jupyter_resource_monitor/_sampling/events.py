"""What every event has in common. Each feature defines its own kinds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from .._common.figures import About, Level, Source
from .._resources.memory.figures import Memory

Rule = Literal[
    "request_too_large",
    "small_requests",
    "refusals_ignored",
    "memory_low",
    "room_can_be_made",
    "no_room_to_make",
    "no_page",
    "wait_over",
    "memory_gone",
    "user_asked",
    "server_stopping",
    "server_growing",
]
RULE = About("The condition under which the guard acted. The manual's page on it lists them.")


@dataclass(frozen=True)
class MemoryAtTheTime:
    """These fields of `Memory`, in the last sample before the event."""

    used: Annotated[int | None, About("What the OOM killer counts within `scope`.", "bytes")]
    own: Annotated[int | None, About("The sum over our processes.", "bytes")]
    limit: Annotated[int | None, About("The tightest limit.", "bytes")]
    source: Source
    available: Annotated[int | None, About("The least headroom under any limit.", "bytes")]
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
class KernelEvent(Event):
    """Something that happened to a kernel or to one of its processes."""

    kernel_id: Annotated[str | None, About("Jupyter's kernel ID.")]
    paths: Annotated[tuple[str, ...], About("The kernel's notebooks and consoles.")]
    limit: Annotated[
        int | None, About("The limit that kills which had the least headroom.", "bytes")
    ]
    limit_source: Source | None
    last_memory: Annotated[int | None, About("Its memory when it was last seen.", "bytes")]
    last_memory_time: Annotated[
        float | None, About("When `last_memory` was measured.", "unix_seconds")
    ]
