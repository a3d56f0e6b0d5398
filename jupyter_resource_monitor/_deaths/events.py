"""The events that tell of a death."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Literal

from .._common.figures import About
from .._processes.consumers import Consumer
from .._sampling.events import RULE, Event, KernelEvent, Rule

Cause = Literal["out_of_memory", "killed", "crashed", "exited", "unknown"]


@dataclass(frozen=True)
class KernelDied(KernelEvent):
    """A kernel ended without being asked to."""

    type: Literal["kernel_died"] = field(default="kernel_died", init=False)
    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]
    peak_memory: Annotated[int | None, About("The kernel's peak.", "bytes")]
    cause: Annotated[
        Cause,
        About(
            "`out_of_memory` only where the OOM killer's counter or Windows' exit code proves it, "
            "or with `ended_by_guard` or `allocation_refused`. `unknown` is for a remote kernel."
        ),
    ]
    probably_out_of_memory: Annotated[
        bool,
        About(
            "It was killed with SIGKILL or SIGTERM while it was large and memory was short, but"
            " nothing proves that this was the reason. For a remote kernel, its last report showed"
            " that memory was short."
        ),
    ]
    signal: Annotated[int | None, About("The signal's number.")]
    signal_name: Annotated[str | None, About("Such as SIGSEGV.")]
    exit_code: Annotated[int | None, About("Null if a signal ended it, or if it was remote.")]
    failed_to_start: Annotated[bool, About("It exited or crashed before it had answered Jupyter.")]
    full_disk: Annotated[
        str | None,
        About("For SIGBUS: a path, such as /dev/shm, that had no room for what was written to it."),
    ]
    biggest_other: Annotated[
        Consumer | None, About("The biggest holder of memory at the time, apart from this kernel.")
    ]
    ended_by_guard: Annotated[
        bool, About("The guard ended it, just before it would have filled the memory.")
    ] = False
    allocation_refused: Annotated[
        bool,
        About("It ended just after a request for memory was refused, as Polars makes it do."),
    ] = False
    rule: Annotated[Rule | None, RULE] = None
    crashed_in: Annotated[
        str | None, About("The Python module or package that was running as it crashed.")
    ] = None
    deep_recursion: Annotated[
        bool, About("It crashed in a function that had called itself very many times.")
    ] = False
    remote: Annotated[bool, About("It ran on another machine, whose figures these are.")] = False


@dataclass(frozen=True)
class ProcessKilled(KernelEvent):
    """The OOM killer or the guard ended a process that is not a kernel, such as a pool's worker."""

    type: Literal["process_killed"] = field(default="process_killed", init=False)
    pid: Annotated[int | None, About("Null if it was never seen alive.")]
    name: Annotated[str | None, About("The process's short name.")]
    program: Annotated[
        str | None,
        About("The script, module or executable that it ran. Null if it was never seen alive."),
    ]
    worker: Annotated[bool, About("Whether it is known to have been a pool's worker.")]
    certain: Annotated[
        bool,
        About("False where the OOM killer ended something, and this is only its likeliest victim."),
    ]
    ended_by_guard: Annotated[
        bool, About("The guard ended it, just before it would have filled the memory.")
    ] = False
    rule: Annotated[Rule | None, RULE] = None


@dataclass(frozen=True)
class KernelCulled(Event):
    """The server shut a kernel down for inactivity, as its `cull_idle_timeout` tells it to."""

    type: Literal["kernel_culled"] = field(default="kernel_culled", init=False)
    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]
    paths: Annotated[tuple[str, ...], About("The kernel's notebooks and consoles.")]
    timeout: Annotated[float, About("How long it was allowed to be inactive.", "seconds")]
    connections: Annotated[
        int | None, About("The clients that it had: 0 with no tab open.", "count")
    ]


@dataclass(frozen=True)
class RecordedKernel:
    """A kernel of a server that died."""

    id: Annotated[str, About("Jupyter's kernel ID.")]
    paths: Annotated[tuple[str, ...], About("The kernel's notebooks and consoles.")]
    memory: Annotated[int | None, About("With its descendants.", "bytes")]


@dataclass(frozen=True)
class ServerDied(Event):
    """An earlier server ended abruptly while memory was short."""

    type: Literal["server_died"] = field(default="server_died", init=False)
    kernels: Annotated[tuple[RecordedKernel, ...], About("Its ten biggest kernels, biggest first.")]
    recorded_at: Annotated[float, About("When its last state was recorded.", "unix_seconds")]
    certain: Annotated[
        bool, About("False if it ran on another host, where it can only be presumed dead.")
    ]
    server_memory: Annotated[int | None, About("What the server's own process held.", "bytes")]
    stopped_after_oom_kill: Annotated[
        bool,
        About(
            "It was not killed itself, but was stopped within seconds of an OOM kill among its "
            "processes, as systemd does by default."
        ),
    ]


@dataclass(frozen=True)
class ServerStopping(Event):
    """This server has begun a clean stop. Only a listener to jupyter_events hears of it in time."""

    type: Literal["server_stopping"] = field(default="server_stopping", init=False)
    after_oom_kill: Annotated[
        bool, About("Whether one of its processes was killed for lack of memory just before.")
    ]
