"""The model's input: everything that was read at one moment."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._sources.cgroup.cpu import CpuQuota
from .._sources.cgroup.memory import MemoryLimit
from .._sources.declared import DeclaredLimit
from .._sources.nvml import GpuReading
from .._sources.problem import Problem
from .._sources.system import Machine, Process


class KernelInfo(NamedTuple):
    id: str
    name: str
    paths: tuple[str, ...] = ()
    state: str = "starting"
    remote: bool = False
    pid: int | None = None


class ProcessUse(NamedTuple):
    """One of our living processes."""

    process: Process
    memory: int | None
    shared: int
    """The part of `memory` that is shared memory, such as /dev/shm."""
    cpu: float | None
    overshoot: int
    """How far above its present memory it went since the previous sample."""


class Sample(NamedTuple):
    time: float
    clock: float
    """Monotonic seconds, for rates."""
    server_pid: int
    machine: Machine = Machine()
    memory_limits: Sequence[MemoryLimit] = ()
    cpu_quotas: Sequence[CpuQuota] = ()
    declared_memory: DeclaredLimit | None = None
    declared_cpu: DeclaredLimit | None = None
    processes: Sequence[ProcessUse] = ()
    kernels: Sequence[KernelInfo] = ()
    gpus: Sequence[GpuReading] = ()
    problems: Sequence[Problem] = ()
