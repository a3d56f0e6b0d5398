"""Measures our processes: who they are, their memory, their CPU and their spikes."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from .._model.sample import ProcessUse
from .._sources.system import Machine, Process, System
from .cpu_times import CpuTimes
from .ownership import Effort, OurProcesses
from .shares import USUAL_SHARE_OF_CORE, Shares
from .spikes import Spikes

# Swapping shrinks a process without making it run, which the quick check would never notice.
_CAREFUL_EVERY_SECONDS = 60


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
        self._clock = clock
        self._ours = OurProcesses(system, root_pid, marker)
        self._shares = Shares(system, clock, pss_share_of_core)
        self._cpu_times = CpuTimes()
        self._spikes = Spikes(system.huge_page_bytes_faulted)
        self._before: Mapping[int, Process] = {}
        self._read_at = self._careful_at = -float("inf")

    def measure(
        self, machine: Machine, patience: float, *, thorough: bool = False
    ) -> list[ProcessUse]:
        now = self._clock()
        effort: Effort = "quick"
        if thorough or now - self._careful_at >= _CAREFUL_EVERY_SECONDS:
            effort, self._careful_at = "thorough" if thorough else "careful", now
        before, after = self._before, self._ours.refresh(effort)
        interval = self.interval = now - self._read_at if before else 0
        self._before, self._read_at = after, now

        living = [process for process in after.values() if process.alive]
        cpu_seconds = self._cpu_times.used(before, after)
        overshoots = self._spikes.overshoots(before, after, recount=effort != "quick")
        shares, origins = (
            self._shares.estimate(living, machine.anonymous, patience),
            self._ours.origins,
        )
        return [
            ProcessUse(
                process,
                share.anonymous + share.shmem if (share := shares.get(process.pid)) else None,
                share.shmem if share else 0,
                cpu_seconds.get(process.pid, 0) / interval if interval else None,
                overshoots.get(process.pid, 0),
                origins.get(process.pid, 0),
            )
            for process in living
        ]

    def close(self) -> None:
        self._shares.close()
