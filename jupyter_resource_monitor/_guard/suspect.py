"""Describes a process at the moment when the guard acts on it, and what could make room for it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from .._os.system import Process
from .._processes.consumers import Consumer, consumer_of
from .._processes.workload import KernelInfo
from .._sampling.events import MemoryAtTheTime, Rule
from .._sampling.snapshot import Observation
from .headroom import Headroom
from .rules import ROOM


class Suspect(NamedTuple):
    process: Process
    program: str
    kernel: KernelInfo | None
    """The kernel that it is, or that it runs under."""
    is_kernel: bool
    is_worker: bool
    terminal: str | None
    memory: int
    tree_memory: int
    headroom: Headroom
    memory_then: MemoryAtTheTime
    time: float

    def event_fields(self, rule: Rule, **others: object) -> dict[str, Any]:
        """Return the fields that all of the guard's events have."""
        return {
            "memory": self.memory_then,
            "kernel_id": self.kernel.id if self.kernel else None,
            "paths": self.kernel.paths if self.kernel else (),
            "limit": self.headroom.limit,
            "limit_source": self.headroom.source,
            "last_memory": self.tree_memory,
            "last_memory_time": self.time,
            "rule": rule,
            **others,
        }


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
        level="critical" if headroom.left < ROOM else memory.level,
    )


def find_room(latest: Observation, apart_from: Collection[int], least: int) -> Consumer | None:
    """Return the biggest idle kernel or job, if it holds enough. `apart_from` has heads' PIDs."""
    holders = [each for each in _holders(latest, apart_from) if (each.memory or 0) >= least]
    return max(holders, key=lambda each: each.memory or 0, default=None)


def _holders(latest: Observation, apart_from: Collection[int]) -> Iterable[Consumer]:
    for head, tree in latest.work.trees.items():
        is_at_work = tree.kind == "kernel" and tree.kernel and tree.kernel.state != "idle"
        if head in apart_from or tree.kind == "server" or is_at_work:
            continue
        # What is stopped in a terminal is its job, and not its shell.
        held = tree.main.process if tree.kind == "terminal" else tree.processes[0].process
        yield replace(consumer_of(tree), pid=held.pid, start_time=held.start_time)
