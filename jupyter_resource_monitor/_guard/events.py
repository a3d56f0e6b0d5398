"""What the guard tells of its actions."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Annotated, Literal

from .._common.figures import About
from .._processes.consumers import Consumer
from .._sampling.events import RULE, KernelEvent, Rule

ResumeReason = Literal["room", "interrupted", "guard_off", "process_ended"]
_REASON = About(
    "`room`: memory came free. `interrupted`: its user interrupted or signalled it. `guard_off`: "
    "the guard was switched off or failed. `process_ended`: the growing process is gone."
)


@dataclass(frozen=True)
class Pause:
    """A kernel or a job that the guard has paused, because it was about to fill the memory."""

    pid: Annotated[int, About("The growing process, which is the one that would be ended.")]
    program: Annotated[str, About("The script, module or executable that this process runs.")]
    kernel_id: Annotated[str | None, About("The kernel that it is, or that it runs under.")]
    paths: Annotated[tuple[str, ...], About("The kernel's notebooks and consoles.")]
    is_kernel: Annotated[bool, About("Whether ending it would lose the kernel's variables.")]
    terminal: Annotated[str | None, About("The terminal that it runs in.")]
    interrupted: Annotated[
        bool, About("Whether its cell was interrupted first, and so will stop once it goes on.")
    ]
    room: Annotated[
        Consumer, About("The idle kernel or the job whose memory would let it go on, at `since`.")
    ]
    limit: Annotated[int, About("The limit that it was about to reach.", "bytes")]
    since: Annotated[float, About("When it was paused.", "unix_seconds")]
    ends_at: Annotated[
        float,
        About(
            "When it will be ended. That comes sooner if the last page closes, or if the rest of "
            "the memory is taken.",
            "unix_seconds",
        ),
    ]


@dataclass(frozen=True)
class GuardEvent(KernelEvent):
    rule: Annotated[Rule, RULE]


@dataclass(frozen=True)
class AllocationRefused(GuardEvent):
    """A cell failed because the guard refused it memory, or it caught a hundred such errors."""

    type: Literal["allocation_refused"] = field(default="allocation_refused", init=False)
    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]
    requested: Annotated[int, About("The request that was refused.", "bytes")]
    available: Annotated[int, About("What was free at that moment.", "bytes")]

    @property
    def age(self) -> float:
        return time.time() - (self.last_memory_time or 0)

    def is_before(self, moment: float) -> bool:
        return (self.last_memory_time or 0) + 0.001 < moment  # Its time is rounded.


@dataclass(frozen=True)
class KernelInterrupted(GuardEvent):
    """The guard interrupted a kernel."""

    type: Literal["kernel_interrupted"] = field(default="kernel_interrupted", init=False)
    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]


@dataclass(frozen=True)
class KernelPaused(GuardEvent):
    """The guard paused the growing processes of a kernel."""

    type: Literal["kernel_paused"] = field(default="kernel_paused", init=False)
    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]


@dataclass(frozen=True)
class KernelResumed(GuardEvent):
    """A kernel is no longer paused, and lives on. `rule` is that of its pause."""

    type: Literal["kernel_resumed"] = field(default="kernel_resumed", init=False)
    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]
    reason: Annotated[ResumeReason, _REASON]


@dataclass(frozen=True)
class ProcessPaused(GuardEvent):
    """The guard paused a job that belongs to no kernel, such as one in a terminal."""

    type: Literal["process_paused"] = field(default="process_paused", init=False)
    pid: Annotated[int, About("The growing process.")]
    program: Annotated[str, About("The script, module or executable that it runs.")]


@dataclass(frozen=True)
class ProcessResumed(GuardEvent):
    """A job that belongs to no kernel is no longer paused. `rule` is that of its pause."""

    type: Literal["process_resumed"] = field(default="process_resumed", init=False)
    pid: Annotated[int, About("The growing process.")]
    program: Annotated[str, About("The script, module or executable that it runs.")]
    reason: Annotated[ResumeReason, _REASON]


@dataclass(frozen=True)
class OutputDiscarded(GuardEvent):
    """The guard discarded output that the server was keeping for a tab that had disconnected.

    The kernel goes on. `last_memory` is null.
    """

    type: Literal["output_discarded"] = field(default="output_discarded", init=False)
    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]
