"""A server's report. A user can send anything, so each field is bounded, and others are dropped."""

from __future__ import annotations

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from .._common.figures import Level
from .._common.hub import MOST_EVENTS_IN_A_REPORT
from .._resources.slowdown import Cause as SlowdownCause

LARGEST_REPORT_BYTES = 16 * 1024

Bytes = Annotated[int, Field(ge=0, le=2**53)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Cores = Annotated[float, Field(ge=0, le=10**5)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Identifier = Annotated[str, Field(pattern=r"^[0-9a-f]{1,32}$")]
Word = Annotated[str, Field(pattern=r"^[a-z_]{1,32}$")]
"""Any word, since a server may be of a newer release than the hub."""
EventType = Literal["kernel_died", "process_killed", "server_died", "kernel_saved"]
DeathCause = Literal["out_of_memory", "probably_out_of_memory", "killed", "crashed", "exited"]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Memory(_Strict):
    used: Bytes | None
    limit: Bytes | None
    available: Bytes | None
    peak: Bytes | None
    swap: Bytes | None
    guarantee: Bytes | None
    source: Word
    enforced: bool
    level: Level


class Cpu(_Strict):
    used: Cores | None
    limit: Cores | None
    guarantee: Cores | None
    throttled: Fraction | None
    source: Word
    enforced: bool
    level: Level


def _known_slowdown(cause: str) -> str:
    """It becomes a label in Prometheus, so there must be few of them."""
    return cause if cause in get_args(SlowdownCause) else "other"


class Slowdown(_Strict):
    cause: Annotated[Word, AfterValidator(_known_slowdown)] | None
    waiting: Fraction | None
    level: Level
    own_threads: Count | None


class Gpu(_Strict):
    memory_own: Bytes | None
    memory_used: Bytes | None
    memory_total: Bytes | None
    utilization: Fraction | None


class Machine(_Strict):
    id: Identifier
    memory_total: Bytes | None
    memory_available: Bytes | None


class Figures(_Strict):
    memory: Memory
    cpu: Cpu
    slowdown: Slowdown
    gpus: Annotated[list[Gpu], Field(max_length=64)]
    kernels: Count
    idle_memory: Bytes | None
    machine: Machine


class Recent(_Strict):
    """Since the report before."""

    memory_peak: Bytes | None
    cpu: Cores | None


class ReportedEvent(_Strict):
    number: Count
    """It rises within a run, so that an event which is sent again is counted once."""
    seconds_ago: Annotated[float, Field(ge=0, le=10**9)]
    type: EventType
    cause: DeathCause | None


class Report(Figures):
    version: Literal[1]
    run: Identifier
    """New each time that the server starts."""
    recent: Recent
    events: Annotated[list[ReportedEvent], Field(max_length=MOST_EVENTS_IN_A_REPORT)]
    ending: Literal["stopped", "after_oom_kill"] | None
