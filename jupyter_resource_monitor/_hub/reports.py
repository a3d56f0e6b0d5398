"""A server's report. A user can send anything, so each field is bounded, and others are dropped."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Annotated, Literal

from .._common.figures import Level
from .._common.hub import MOST_EVENTS_IN_A_REPORT
from .._common.untrusted import AtMost
from .._common.wording import WAITS

LARGEST_REPORT_BYTES = 16 * 1024

Count = Annotated[int, AtMost(10**9)]
Cores = Annotated[float, AtMost(10**5)]
Fraction = Annotated[float, AtMost(1)]
Identifier = Annotated[str, re.compile("[0-9a-f]{1,32}")]
Word = Annotated[str, re.compile("[a-z_]{1,32}")]
"""Any word, since a server may be of a newer release than the hub."""
EventType = Literal["kernel_died", "process_killed", "server_died", "kernel_saved"]
DeathCause = Literal[
    "out_of_memory", "probably_out_of_memory", "killed", "crashed", "exited", "unknown"
]


@dataclass
class Memory:
    used: int | None
    limit: int | None
    available: int | None
    peak: int | None
    swap: int | None
    guarantee: int | None
    source: Word
    enforced: bool
    level: Level


@dataclass
class Cpu:
    used: Cores | None
    limit: Cores | None
    guarantee: Cores | None
    throttled: Fraction | None
    source: Word
    enforced: bool
    level: Level


@dataclass
class Slowdown:
    cause: Word | None
    waiting: Fraction | None
    level: Level
    own_threads: Count | None

    def __post_init__(self) -> None:
        if self.cause and self.cause not in WAITS:
            self.cause = "other"  # It becomes a label in Prometheus, so there must be few of them.


@dataclass
class Gpu:
    memory_own: int | None
    memory_used: int | None
    memory_total: int | None
    utilization: Fraction | None


@dataclass
class Machine:
    id: Identifier
    memory_total: int | None
    memory_available: int | None


@dataclass
class Remote:
    """The server's remote kernels that are measured."""

    memory_used: int
    level: Level


@dataclass
class Figures:
    memory: Memory
    cpu: Cpu
    slowdown: Slowdown
    gpus: Annotated[list[Gpu], AtMost(64)]
    kernels: Count
    idle_memory: int | None
    machine: Machine
    remote: Remote | None = field(default=None, kw_only=True)


@dataclass
class Recent:
    """Since the report before."""

    memory_peak: int | None
    cpu: Cores | None


@dataclass
class ReportedEvent:
    number: Count
    """It rises within a run, so that an event which is sent again is counted once."""
    seconds_ago: Annotated[float, AtMost(10**9)]
    type: EventType
    cause: DeathCause | None
    remote_cause: DeathCause | None = None


@dataclass
class Report(Figures):
    version: Literal[1]
    run: Identifier
    """New each time that the server starts."""
    recent: Recent
    events: Annotated[list[ReportedEvent], AtMost(MOST_EVENTS_IN_A_REPORT)]
    ending: Literal["stopped", "after_oom_kill"] | None
