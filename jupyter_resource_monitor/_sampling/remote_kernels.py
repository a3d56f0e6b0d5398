"""What the snapshot says of a kernel that measures itself on another machine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from .._common.figures import About
from .._common.problems import Problem
from .._resources.cpu import Cpu
from .._resources.gpus import Gpu
from .._resources.memory.figures import Memory

RemoteState = Literal["live", "resting", "stale", "unreachable"]


@dataclass(frozen=True)
class RemoteKernel:
    """A remote kernel's use against its own limits. It is no part of the server's figures.

    The kernel itself reports them, without consumers. Rates are null unless `state` is `live`.
    """

    id: Annotated[str, About("Jupyter's kernel ID.", label="kernel_id")]
    state: Annotated[
        RemoteState,
        About(
            "`resting`: it is idle or only waiting, and sends nothing meanwhile. `stale`: it fell "
            "silent during a cell. `unreachable`: the connection to its gateway was lost."
        ),
    ]
    time: Annotated[
        float,
        About(
            "When these figures were measured.", "unix_seconds", metric="sample_timestamp_seconds"
        ),
    ]
    memory: Memory
    cpu: Cpu
    gpus: tuple[Gpu, ...]
    problems: tuple[Problem, ...]
