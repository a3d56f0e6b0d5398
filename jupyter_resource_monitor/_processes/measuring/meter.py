"""Measures our processes once: which they are, their memory, their CPU and their spikes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

from ..._os.system import Machine, Process, System
from ..scan import ProcessUse, Scan
from .budget import Budget
from .cpu import CpuTimes
from .memory import ProcessMemory
from .ownership import OurProcesses
from .spikes import Spike, find_spikes

# Reclaim can shrink a process without making it run, so an ordinary scan would never notice.
_THOROUGH_EVERY_SECONDS = 60
_NO_SPIKE = Spike()


class ProcessMeter:
    def __init__(
        self, system: System, root_pid: int, marker: str, clock: Callable[[], float], budget: Budget
    ) -> None:
        self._system, self._root_pid, self._clock = system, root_pid, clock
        self._ours = OurProcesses(system, root_pid, marker)
        self._memory = ProcessMemory(system, clock, budget)
        self._cpu_times = CpuTimes()
        self._before: Mapping[int, Process] = {}
        self._read_at = self._thorough_at = -math.inf
        self._huge_page_bytes = self._swap_free = 0

    def measure(self, machine: Machine, patience: float, *, thorough: bool = False) -> Scan:
        """If a read fails, this raises OSError, and the next scan covers the time of both."""
        now = self._clock()
        if thorough or now - self._thorough_at >= _THOROUGH_EVERY_SECONDS:
            thorough, self._thorough_at = True, now
        has_swapped, self._swap_free = machine.swap_free != self._swap_free, machine.swap_free
        before, foreign_before = self._before, self._ours.foreign_children
        after = self._ours.refresh(thorough=thorough, has_swapped=has_swapped)
        living = [process for process in after.values() if process.alive]
        sizes = self._memory.estimate(living, machine.anonymous, patience)
        huge_page_bytes = self._system.huge_page_bytes_faulted()

        interval = now - self._read_at if before else 0
        spikes = find_spikes(before, after, huge_page_bytes - self._huge_page_bytes)
        self._before, self._read_at, self._huge_page_bytes = after, now, huge_page_bytes
        departed = foreign_before.keys() - self._ours.foreign_children.keys()
        cpu_seconds = self._cpu_times.used(
            before,
            after,
            most_seconds=interval * (machine.cpu_count or math.inf),
            reaped_strangers={foreign_before[pid] for pid in departed},
        )
        origins = self._ours.origins
        processes = [
            ProcessUse(
                process,
                size.anonymous + size.shmem if (size := sizes.get(process.pid)) else None,
                size.shmem if size else 0,
                cpu_seconds.get(process.pid, 0) / interval if interval else None,
                *spikes.get(process.pid, _NO_SPIKE),
                origins.get(process.pid, 0),
                size.swap if size else None,
            )
            for process in living
        ]
        zombies = [process for process in after.values() if not process.alive]
        return Scan(self._root_pid, processes, zombies, {}, huge_page_bytes, interval)

    def close(self) -> None:
        self._memory.close()
