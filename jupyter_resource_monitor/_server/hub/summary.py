"""What a server tells the hub: figures and causes, and never a notebook's name or a command."""

from __future__ import annotations

from typing import Any

from ..._common.units import MIB
from ..._resources.levels import worst
from ..._sampling.snapshot import Observation, Snapshot

_MEMORY = ("used", "limit", "available", "peak", "swap", "guarantee", "source", "enforced", "level")
_CPU = ("used", "limit", "guarantee", "throttled", "source", "enforced", "level")
_MEMORY_STEP, _CPU_STEP = 16 * MIB, 0.1
_LARGEST_NUMBER = 2**53
"""The hub would refuse a whole report for one forged size above this."""


def figures(now: Observation) -> dict[str, Any]:
    snapshot, machine = now.snapshot, now.sample.machine
    return {
        "memory": _fields(snapshot.memory, *_MEMORY),
        "cpu": _fields(snapshot.cpu, *_CPU),
        "slowdown": _fields(snapshot.slowdown, "cause", "waiting", "level", "own_threads"),
        "gpus": [
            _fields(gpu, "memory_own", "memory_used", "memory_total", "utilization")
            for gpu in snapshot.gpus
        ],
        "kernels": len(snapshot.kernels),
        "idle_memory": _idle_memory(snapshot),
        "remote": _remote(snapshot),
        "machine": _fields(machine, "memory_total", "memory_available"),
    }


def outline(snapshot: Snapshot) -> tuple[object, ...]:
    """Return a value that differs once the figures have changed enough to be worth a report."""
    memory, cpu = snapshot.memory, snapshot.cpu
    remote = _remote(snapshot) or {}
    sizes = (
        memory.used,
        remote.get("memory_used"),
        _idle_memory(snapshot),
        *(gpu.memory_own for gpu in snapshot.gpus),
    )
    return (
        *(size and size // _MEMORY_STEP for size in sizes),
        remote.get("level"),
        cpu.used and round(cpu.used / _CPU_STEP),
        *(memory.level, memory.limit, cpu.limit, snapshot.slowdown.cause, len(snapshot.kernels)),
    )


def _remote(snapshot: Snapshot) -> dict[str, Any] | None:
    """Several kernels can share one limit, so only their own sizes are added up."""
    if not (memories := [each.memory for each in snapshot.remote_kernels]):
        return None
    used = min(sum(each.own or 0 for each in memories), _LARGEST_NUMBER)
    return {"memory_used": used, "level": worst(*(each.level for each in memories))}


def _idle_memory(snapshot: Snapshot) -> int | None:
    sizes = [k.memory for k in snapshot.kernels if not (k.active or k.paused or k.remote)]
    return None if None in sizes else sum(size or 0 for size in sizes)


def _fields(figures: object, *names: str) -> dict[str, Any]:
    return {name: getattr(figures, name) for name in names}
