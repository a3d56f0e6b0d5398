"""Says whose a growing process is, and describes it for events."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from .._os.system import Process, System
from .._processes.command_lines import identify
from .._processes.roles import is_fork, kernel_process
from .._processes.workload import KernelInfo, Workload
from .._sampling.events import MemoryAtTheTime
from .._sampling.snapshot import Observation
from .blame import Culprit
from .headroom import Headroom
from .sizes import present_sizes


class Suspect(NamedTuple):
    """A growing process at the moment when the guard acted on it."""

    process: Process
    program: str
    head: int
    kernel: KernelInfo | None
    """The kernel that it is, or that it runs under."""
    is_kernel: bool
    is_worker: bool
    terminal: str | None
    time: float
    memory: int
    tree_memory: int
    headroom: Headroom
    memory_then: MemoryAtTheTime

    def event_fields(self, *, whole_tree: bool = True) -> dict[str, Any]:
        """Return the fields that every `KernelEvent` has."""
        return {
            "memory": self.memory_then,
            "kernel_id": self.kernel.id if self.kernel else None,
            "paths": self.kernel.paths if self.kernel else (),
            "limit": self.headroom.limit,
            "limit_source": self.headroom.source,
            "last_memory": self.tree_memory if whole_tree else self.memory,
            "last_memory_time": self.time,
        }


def describe(
    culprit: Culprit, headroom: Headroom, workload: Workload, latest: Observation, system: System
) -> Suspect:
    process, processes = culprit.fastest, culprit.processes
    kernel = next((each for each in workload.kernels if each.pid == culprit.head), None)
    tree = latest.work.trees.get(culprit.head)
    real_kernel = kernel_process(tree.processes, latest.sample.scan.programs) if tree else None
    sizes = present_sizes(latest.sample.scan, processes)
    program, parent = (
        identify(system.arguments(process.pid), process.name),
        processes.get(process.parent),
    )
    return Suspect(
        process=process,
        program=program.name,
        head=culprit.head,
        kernel=kernel,
        is_kernel=kernel is not None and process.pid in (kernel.pid, real_kernel),
        is_worker=program.kind == "worker" or is_fork(process, parent),
        terminal=workload.terminals.get(culprit.head),
        time=round(time.time(), 3),
        memory=sizes[process.pid],
        tree_memory=sum(sizes[pid] for pid in _tree_of(culprit.head, processes)),
        headroom=headroom,
        memory_then=memory_then(latest, headroom),
    )


def _tree_of(head: int, processes: Mapping[int, Process]) -> list[int]:
    children: dict[int, list[int]] = {}
    for pid, process in processes.items():
        children.setdefault(process.parent, []).append(pid)
    tree = [head]
    for pid in tree:  # The list grows as it is walked.
        tree += children.pop(pid, [])
    return tree


def memory_then(latest: Observation, headroom: Headroom) -> MemoryAtTheTime:
    """The latest sample can be a second old, which is long enough to fill the memory."""
    memory = latest.snapshot.memory
    fall = (memory.available or 0) - headroom.left
    is_shown = memory.limit == headroom.limit and memory.source != "host"
    return replace(
        MemoryAtTheTime.of(memory),
        used=headroom.limit - headroom.left if is_shown else max((memory.used or 0) + fall, 0),
        own=None if memory.own is None else max(memory.own + fall, 0),
        available=max(headroom.left, 0),
        level="critical",
    )
