"""The model's output. Field for field, it is the reply of `GET usage`: see openapi.json."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from .._sources.problem import Problem

Level = Literal["ok", "warning", "critical"]
Source = Literal["cgroup", "affinity", "host", "config", "environment", "slurm"]
Scope = Literal["cgroup", "processes"]


@dataclass(frozen=True)
class Consumer:
    kind: Literal["kernel", "terminal", "background", "server", "shared_files", "other"]
    memory: int | None
    cpu: float | None = None
    name: str | None = None
    kernel_id: str | None = None
    paths: tuple[str, ...] = ()
    terminal: str | None = None
    pid: int | None = None
    start_time: float | None = None
    gpu_memory: int | None = None
    threads: int | None = None
    program: str | None = None
    zombies: int | None = None


@dataclass(frozen=True)
class Memory:
    used: int | None
    limit: int | None
    source: Source
    enforced: bool
    kills: bool
    scope: Scope
    own: int | None
    available: int | None
    available_source: Source | None
    peak: int | None
    cache: int | None
    shared: int | None
    swap: int | None
    level: Level
    seconds_to_limit: float | None
    oom_group: bool
    biggest_consumer: Consumer | None
    fastest_growing: Consumer | None


@dataclass(frozen=True)
class Cpu:
    used: float | None
    limit: float | None
    source: Source
    enforced: bool
    scope: Scope
    throttled: float | None
    level: Level
    busy_threads: int | None
    biggest_consumer: Consumer | None


@dataclass(frozen=True)
class Gpu:
    index: int
    mig_index: int | None
    label: str
    uuid: str | None
    name: str | None
    memory_used: int | None
    memory_total: int | None
    memory_own: int | None
    memory_others: int | None
    utilization: float | None
    temperature: float | None
    power: float | None
    power_limit: float | None
    level: Level
    best_to_free: Consumer | None
    biggest_consumer: Consumer | None


@dataclass(frozen=True)
class Disk:
    path: str
    paths: tuple[str, ...]
    used: int | None
    limit: int | None
    available: int | None
    source: Literal["file_system", "quota"]
    file_system: str | None
    shared: bool
    inodes_used: int | None
    inodes_limit: int | None
    level: Level
    time: float | None


@dataclass(frozen=True)
class Deadline:
    time: float
    source: Literal["config", "slurm"]
    level: Level
    temporary_storage: bool


@dataclass(frozen=True)
class Pids:
    used: int | None
    limit: int | None
    scope: Scope
    level: Level
    biggest_consumer: Consumer | None


@dataclass(frozen=True)
class Network:
    send_rate: int | None
    receive_rate: int | None
    scope: Literal["host", "namespace"] | None
    unexplained: bool
    level: Level


@dataclass(frozen=True)
class Kernel:
    id: str
    name: str
    paths: tuple[str, ...]
    state: str
    active: bool
    remote: bool
    memory: int | None
    peak_memory: int | None
    cpu: float | None
    gpu_memory: int | None
    process_count: int | None
    worker_count: int | None
    program_count: int | None
    detached_memory: int | None
    detached_gpu_memory: int | None
    connections: int | None
    idle_since: float | None
    gpu_hint: Literal["idle", "stalled"] | None


@dataclass(frozen=True)
class Snapshot:
    time: float
    processes_time: float
    memory: Memory
    cpu: Cpu
    gpus: tuple[Gpu, ...]
    disks: tuple[Disk, ...]
    deadline: Deadline | None
    pids: Pids
    network: Network
    kernels: tuple[Kernel, ...]
    problems: tuple[Problem, ...]
