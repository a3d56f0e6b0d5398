"""When a running cell's figures are worth a report.

A gateway counts any message as activity, and keeps each one while no tab is connected.
"""

from __future__ import annotations

from .._processes.kernels import ACTIVE_CORES
from .._sampling.snapshot import Observation, Snapshot

_EVERY_SECONDS, _STEADY_EVERY_SECONDS, _STEADY_AFTER_SECONDS = 0.9, 4.9, 60
_NOTABLE_FRACTION_OF_HEADROOM = 0.1
_LEAST_HEADROOM_SHARE = 0.2
"""Past a limit that is only declared, any change would otherwise be notable."""


def is_due(now: Observation, sent: Observation, cell_started: float) -> bool:
    moved = abs((now.snapshot.memory.used or 0) - (sent.snapshot.memory.used or 0))
    if _levels(now.snapshot) != _levels(sent.snapshot) or is_notable(moved, sent):
        return True
    if is_waiting(now, cell_started) and is_waiting(sent, cell_started):
        return False
    interval = _STEADY_EVERY_SECONDS if _is_steady(now, cell_started) else _EVERY_SECONDS
    return now.sample.clock - sent.sample.clock >= interval


def is_notable(growth: int, before: Observation) -> bool:
    memory = before.snapshot.memory
    headroom = max(memory.available or 0, (memory.used or 0) * _LEAST_HEADROOM_SHARE)
    return growth > headroom * _NOTABLE_FRACTION_OF_HEADROOM


def is_waiting(now: Observation, cell_started: float) -> bool:
    """A cell that only waits falls silent, so that a gateway which culls busy kernels still can."""
    uses_gpu = any(gpu.memory_own and gpu.utilization for gpu in now.snapshot.gpus)
    is_working = uses_gpu or (now.work.totals.cpu or 0) >= ACTIVE_CORES
    return _is_steady(now, cell_started) and not is_working


def _is_steady(now: Observation, cell_started: float) -> bool:
    return now.sample.clock - cell_started > _STEADY_AFTER_SECONDS


def _levels(snapshot: Snapshot) -> list[str]:
    return [snapshot.memory.level, snapshot.cpu.level, *(gpu.level for gpu in snapshot.gpus)]
