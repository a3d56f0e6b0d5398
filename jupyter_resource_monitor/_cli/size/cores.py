"""Estimates how a notebook would have run on a machine with nothing else to do."""

from __future__ import annotations

from collections.abc import Sequence

from ..._processes.measuring.tree_meter import Lap


def seconds_lost(laps: Sequence[Lap], cores: int) -> float | None:
    """Return how much sooner it would have ended with the machine's `cores` to itself."""
    if all(lap.waiting_seconds is None for lap in laps):
        return None
    return sum(_seconds_lost(lap, cores) for lap in laps)


def _seconds_lost(lap: Lap, cores: int) -> float:
    if not lap.seconds:
        return 0
    # Threads beyond the number of cores wait for each other, and would on an idle machine too.
    wanted = min(lap.cpu_seconds + (lap.waiting_seconds or 0), cores * lap.seconds)
    # Threads that wait side by side delay the cell only once.
    side_by_side = max(wanted / lap.seconds, 1)
    return max(wanted - lap.cpu_seconds, 0) / side_by_side
