"""Follows each interrupted kernel to the end of its cell, refusing it memory where that saves it.

IPython parses the source of every frame in a traceback, which takes 7 MiB for NumPy and over 20 for
pandas. A kernel that has heeded the interrupt could so fill the memory after all. If it is refused
that memory, IPython prints a plain traceback instead.

R looks for an interrupt only about every thousand steps, in which a loop can take gigabytes. An
allocation that is refused stops it at once.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass

from .._common.units import KIB, MIB
from .._os.rlimits import CAN_LIMIT, lower_limit, read_data_limit, set_data_limit
from .._os.system import Process, System
from .._processes.workload import KernelInfo, Workload

# A library call that is still running reads nothing, or reads data, which is larger than this.
_LEAST_SOURCE, _MOST_SOURCE = 16 * KIB, 8 * MIB
_LONGEST_CAP_SECONDS = 30


@dataclass
class _Interrupted:
    kernel: KernelInfo
    pid: int
    """The growing process."""
    bytes_read: int
    cap: tuple[int, int] | None = None
    """The limit that we set, and the one that it replaced."""
    capped_at: float = 0


class Interrupts:
    """For the guard's thread."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._by_kernel: dict[int | None, _Interrupted] = {}

    @property
    def any_capped(self) -> bool:
        return any(each.cap for each in self._by_kernel.values())

    def add(self, kernel: KernelInfo, process: Process) -> None:
        self._forget(kernel.pid)
        read = self._system.io_totals(process.pid).read
        self._by_kernel[kernel.pid] = _Interrupted(kernel, process.pid, read)
        self.cap(kernel, process)

    def has(self, kernel: KernelInfo) -> bool:
        """Return whether it was interrupted in its present cell."""
        known = self._by_kernel.get(kernel.pid)
        return known is not None and known.kernel.cells_started == kernel.cells_started

    def cap(self, kernel: KernelInfo, process: Process) -> bool:
        """Refuse more memory to R, or to a traceback. Return whether the kernel is capped."""
        known = self._by_kernel[kernel.pid]
        if not (CAN_LIMIT and process.pid == known.pid):
            return False
        read = self._system.io_totals(process.pid).read - known.bytes_read
        is_in_traceback = kernel.language == "python" and _LEAST_SOURCE <= read <= _MOST_SOURCE
        if known.cap is None and (is_in_traceback or kernel.language == "r"):
            before = read_data_limit(process.pid)
            if before is not None:
                known.cap, known.capped_at = (
                    (lower_limit(process.data, before), before),
                    time.monotonic(),
                )
                set_data_limit(process.pid, known.cap[0])
        return known.cap is not None

    def lift_finished(self, read_workload: Callable[[], Workload]) -> None:
        if not self.any_capped:
            return
        busy = {k.pid: k for k in read_workload().kernels if k.state == "busy"}
        for pid, known in self._by_kernel.items():
            is_overdue = time.monotonic() - known.capped_at > _LONGEST_CAP_SECONDS
            if known.cap and (is_overdue or pid not in busy or not self.has(busy[pid])):
                _lift(known)
                known.pid = 0  # It is not capped a second time.

    def clear(self) -> None:
        for pid in list(self._by_kernel):
            self._forget(pid)

    def _forget(self, pid: int | None) -> None:
        if known := self._by_kernel.pop(pid, None):
            _lift(known)


def _lift(known: _Interrupted) -> None:
    if known.cap and read_data_limit(known.pid) == known.cap[0]:
        set_data_limit(known.pid, known.cap[1])
    known.cap = None
