"""Measures our processes: who they are, their memory, their CPU and their spikes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

from .._model.sample import ProcessUse
from .._sources.system import Machine, Process, System
from .cpu_times import CpuTimes
from .ownership import Effort, OurProcesses
from .shares import USUAL_SHARE_OF_CORE, Shares
from .spikes import Spike, find_spikes

# Swapping shrinks a process without making it run, which the quick check would never notice.
_CAREFUL_EVERY_SECONDS = 60
_NO_SPIKE = Spike()


class ProcessMeter:
    def __init__(
        self,
        system: System,
        root_pid: int,
        marker: str,
        clock: Callable[[], float],
        pss_share_of_core: float = USUAL_SHARE_OF_CORE,
    ) -> None:
        self.interval = 0.0
        """The seconds over which the latest rates were taken."""
        self.zombies: list[Process] = []
        """Those that had ended, but had not been waited for, at the latest measurement."""
        self.huge_page_bytes = 0
        """The machine's running total at the latest measurement."""
        self._system, self._clock = system, clock
        self._ours = OurProcesses(system, root_pid, marker)
        self._shares = Shares(system, clock, pss_share_of_core)
        self._cpu_times = CpuTimes()
        self._before: Mapping[int, Process] = {}
        self._read_at = self._careful_at = -float("inf")

    def measure(
        self, machine: Machine, patience: float, *, thorough: bool = False
    ) -> list[ProcessUse]:
        now = self._clock()
        effort: Effort = "quick"
        if thorough or now - self._careful_at >= _CAREFUL_EVERY_SECONDS:
            effort, self._careful_at = "thorough" if thorough else "careful", now
        before, foreign_before = self._before, self._ours.foreign_children
        after = self._ours.refresh(effort)
        living = [process for process in after.values() if process.alive]
        shares = self._shares.estimate(living, machine.anonymous, patience)
        huge_page_bytes = self._system.huge_page_bytes_faulted()

        # Nothing above has been kept, so a read that fails leaves the last measurement whole.
        interval = self.interval = now - self._read_at if before else 0
        spikes = find_spikes(before, after, huge_page_bytes - self.huge_page_bytes)
        self._before, self._read_at, self.huge_page_bytes = after, now, huge_page_bytes
        self.zombies = [process for process in after.values() if not process.alive]
        cpu_seconds = self._cpu_times.used(
            before,
            after,
            most_seconds=interval * (machine.cpu_count or math.inf),
            reaped_strangers={
                parent
                for pid, parent in foreign_before.items()
                if pid not in self._ours.foreign_children
            },
        )
        origins = self._ours.origins
        return [
            ProcessUse(
                process,
                share.anonymous + share.shmem if (share := shares.get(process.pid)) else None,
                share.shmem if share else 0,
                cpu_seconds.get(process.pid, 0) / interval if interval else None,
                *spikes.get(process.pid, _NO_SPIKE),
                origins.get(process.pid, 0),
            )
            for process in living
        ]

    def close(self) -> None:
        self._shares.close()
