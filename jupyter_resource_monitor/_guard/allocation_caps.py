"""Has Linux refuse a kernel's allocation that cannot fit, so that it gets a MemoryError.

Each kernel's soft RLIMIT_DATA is kept a little above what it has reserved plus what is free.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .._common.units import MIB
from .._os.files import read_file
from .._os.rlimits import (
    CAN_LIMIT,
    CAP_SIGNATURE,
    CAP_STEP,
    UNLIMITED,
    is_guards_cap,
    lower_limit,
    read_data_limit,
    set_data_limit,
)
from .._os.system import Process, System
from .._processes.roles import kernel_process
from .._sampling.snapshot import Observation
from .headroom import Headroom

UPDATE_SECONDS = 0.05
BLAS_BYTES_PER_THREAD = 41 * MIB
"""What OpenBLAS reserves for each thread as it loads. It exits if that is refused."""
BLAS_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "OMP_NUM_THREADS")

# Others, such as Julia and the JVM, reserve far more than they use, and cannot start without it.
_LANGUAGES = ("python", "r")
_SLACK = 128 * MIB
"""For what is reserved and never touched, such as the stacks of threads."""


@dataclass
class _Capped:
    kernel_id: str
    blas_bytes: int
    own_limit: int = UNLIMITED
    """The soft limit that it would have without us."""
    mapped_files: int = 0
    """How much of its libraries was in memory when they were last looked through."""


class AllocationCaps:
    """For the guard's thread. Any thread may use `aborts_when_refused` and `update_soon`."""

    def __init__(self) -> None:
        self.aborts_when_refused: set[str] = set()
        """The IDs of the kernels that have loaded Polars under a cap."""
        self._capped: dict[int, _Capped] = {}
        self._seen: set[int] = set()
        self._update_due = 0.0

    def update(
        self,
        headroom: Headroom | None,
        latest: Observation,
        read_processes: Callable[[], Mapping[int, Process]],
        system: System,
    ) -> None:
        """With no `headroom`, the caps are lifted."""
        if headroom is None or not CAN_LIMIT:
            self.lift(read_processes)
            return
        if time.monotonic() < self._update_due:
            return
        self._update_due = time.monotonic() + UPDATE_SECONDS
        processes = read_processes()
        kernels = {pid: name for pid, name in _kernels(latest).items() if pid in processes}
        for pid, kernel_id in kernels.items():
            if pid not in self._capped:
                threads = blas_threads(system.environment(pid) or {}, latest)
                self._capped[pid] = _Capped(kernel_id, threads * BLAS_BYTES_PER_THREAD)
                self.aborts_when_refused.discard(kernel_id)
            self._cap(processes[pid], self._capped[pid], headroom.left)
        # A child is not capped: if it fills the memory, ending it loses no variables.
        for pid in processes.keys() - kernels.keys() - self._seen:
            self._lift_from(pid, processes)
        self._seen = processes.keys() - kernels.keys()
        self._capped = {pid: each for pid, each in self._capped.items() if pid in kernels}

    def update_soon(self) -> None:
        self._update_due = 0

    def lift(self, read_processes: Callable[[], Mapping[int, Process]]) -> None:
        """Put back every limit that we changed."""
        if self._capped or self._seen:
            # The kernels come first, so that no child can inherit a cap after it was looked for.
            for pid, capped in self._capped.items():
                _restore(pid, capped.own_limit)
            processes = read_processes()
            for pid in processes:
                self._lift_from(pid, processes)
            self._capped, self._seen, self.aborts_when_refused = {}, set(), set()

    def _cap(self, process: Process, capped: _Capped, left: int) -> None:
        wanted = process.data + max(left, capped.blas_bytes) + _SLACK
        wanted += CAP_SIGNATURE - wanted % CAP_STEP
        if (present := read_data_limit(process.pid)) is None:
            return
        if not is_guards_cap(present):
            capped.own_limit = present
        if (wanted := lower_limit(wanted, capped.own_limit)) != present:
            set_data_limit(process.pid, wanted)
        if abs(process.mapped_files - capped.mapped_files) > MIB:
            capped.mapped_files = process.mapped_files
            if b"polars" in (read_file(f"/proc/{process.pid}/maps") or b""):
                self.aborts_when_refused.add(capped.kernel_id)

    def _lift_from(self, pid: int, processes: Mapping[int, Process]) -> None:
        ancestor = pid
        for _ in processes:  # Bounded, since reused PIDs can make parents form a loop.
            if ancestor in self._capped or ancestor not in processes:
                break
            ancestor = processes[ancestor].parent
        if capped := self._capped.get(ancestor):
            _restore(pid, capped.own_limit)
        else:  # An orphan's kernel is unknown, and kernels start with the server's limit.
            _restore(pid, read_data_limit(os.getpid()) or UNLIMITED)


def blas_threads(environment: Mapping[str, str], latest: Observation) -> int:
    """Return how many threads OpenBLAS would start in a process with this environment."""
    machine = latest.sample.machine
    cores = machine.affinity_count or machine.cpu_count or 1
    asked = (environment.get(name, "").strip() for name in BLAS_THREAD_VARIABLES)
    return min(
        next((int(n) for n in asked if n.isdecimal() and len(n) < 9 and int(n)), cores), cores
    )


def _kernels(latest: Observation) -> dict[int, str]:
    """Return the IDs of the kernels to cap, by the PID of the process that runs their cells."""
    return {
        kernel_process(tree.processes, latest.sample.scan.programs): tree.kernel.id
        for tree in latest.work.trees.values()
        if tree.kind == "kernel" and tree.kernel and tree.kernel.language in _LANGUAGES
    }


def _restore(pid: int, limit: int) -> None:
    if is_guards_cap(read_data_limit(pid) or 0):
        set_data_limit(pid, limit)
