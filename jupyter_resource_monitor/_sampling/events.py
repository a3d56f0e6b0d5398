"""What every event has in common. Each feature defines its own kinds."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from .._common.figures import About, Level, Source
from .._processes.cell_runs import CALL, CELL_ID, EXECUTION_COUNT, LINE, SOURCE_SHAPE
from .._resources.memory.figures import Memory

Rule = Literal[
    "request_too_large",
    "output_too_large",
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
class CellAtTheTime:
    """What the cell had done by the time of an event."""

    source_shape: Annotated[int, SOURCE_SHAPE]
    seconds: Annotated[float, About("How long it had run.", "seconds")]
    has_stopped: Annotated[bool, About("Whether it had ended, or had raised its error.")]
    call: Annotated[str | None, CALL]
    line_age: Annotated[
        float | None,
        About("How long before the event `line` was read. 0 if it is certain.", "seconds"),
    ]
    memory_before: Annotated[int | None, About("What the kernel held as it began.", "bytes")]
    worker_count: Annotated[int, About("Its pools' workers, when they held the most.", "count")]
    worker_memory: Annotated[int, About("What they then held together.", "bytes")]
    printed: Annotated[int, About("The size of its output.", "bytes")]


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
    _: KW_ONLY
    execution_count: Annotated[int | None, EXECUTION_COUNT] = None
    cell_id: Annotated[str | None, CELL_ID] = None
    line: Annotated[int | None, LINE] = None
    cell: Annotated[CellAtTheTime | None, About("Null if no cell is known to have run.")] = None
