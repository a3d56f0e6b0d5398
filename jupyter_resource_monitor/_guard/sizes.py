"""Works out how processes have grown from their resident sizes, which are quick to read."""

from __future__ import annotations

from collections.abc import Mapping

from .._os.system import Process
from .._processes.scan import Scan


def growth_of(process: Process, before: Process | None, parent: Process | None) -> int:
    """Return how much it has grown since it was `before`, or else since it started."""
    if before and _is_same_program(before, process):
        return _size(process) - _size(before)
    if parent and process.address_space == parent.address_space:
        return max(_size(process) - _size(parent), 0)  # A fork shares its parent's pages.
    return _size(process)


def present_sizes(scan: Scan, processes: Mapping[int, Process]) -> dict[int, int]:
    """Return each process's memory: its figure in the scan, plus what it has grown since.

    Several processes may touch the same shared memory, so its growth waits for the next scan.
    """
    scanned = {use.process.pid: use for use in scan.processes}
    sizes = {}
    for pid, process in processes.items():
        use = scanned.get(pid)
        if use and _is_same_program(use.process, process):
            growth = (process.anonymous or 0) - (use.process.anonymous or 0)
            sizes[pid] = max((use.memory or 0) + growth, 0)
        else:
            sizes[pid] = max(
                growth_of(process, None, processes.get(process.parent)) - process.shmem, 0
            )
    return sizes


def _is_same_program(before: Process, now: Process) -> bool:
    return before.start_time == now.start_time and before.address_space == now.address_space


def _size(process: Process) -> int:
    return process.resident + (process.swap or 0)
