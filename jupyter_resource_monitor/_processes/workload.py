"""What the Jupyter server says that it is running."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from .._common.problems import Problem
from .cell_runs import Run, Running


class KernelInfo(NamedTuple):
    id: str
    name: str
    paths: tuple[str, ...] = ()
    state: str = "starting"
    remote: bool = False
    pid: int | None = None
    cells_started: int = 0
    connections: int | None = None
    last_message: float | None = None
    """When it last sent one, in Unix seconds."""
    interrupt_mode: Literal["signal", "message"] | None = "signal"
    """None for a kernel that an interrupt would end."""
    shutting_down: bool = False
    paused: bool = False
    cull_after: float | None = None
    """For how many seconds it may send no message. None if it would not be culled as it is now."""
    missing_paths: tuple[str, ...] = ()
    running: Running | None = None
    last_run: Run | None = None
    restarted_at: float | None = None

    @property
    def cull_time(self) -> float | None:
        if self.cull_after is None or self.last_message is None:
            return None
        return round(self.last_message + self.cull_after, 3)


class KernelExit(NamedTuple):
    """A kernel's exit that was not a shutdown or a restart."""

    kernel: KernelInfo
    status: int
    """The exit code, or minus the signal."""
    had_started: bool = True
    """Whether it got as far as answering Jupyter."""


class Workload(NamedTuple):
    """What the server says that it is running."""

    kernels: Sequence[KernelInfo] = ()
    kernel_exits: Sequence[KernelExit] = ()
    terminals: Mapping[int, str] = {}
    """Names by PID."""
    problems: Collection[Problem] = ()
