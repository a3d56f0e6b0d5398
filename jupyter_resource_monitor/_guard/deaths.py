"""Explains the deaths that the guard brought about, which would otherwise read as `killed`."""

from __future__ import annotations

import time
from collections.abc import Collection
from dataclasses import replace

from .._deaths.ended_processes import KILLED_STATUSES
from .._deaths.events import KernelDied, ProcessKilled
from .suspect import Suspect

_EXPECTED_FOR_SECONDS = 60


class GuardDeaths:
    """The guard's thread calls `expect`, and the sampler's calls `explain`."""

    def __init__(self) -> None:
        self._ended: dict[str, tuple[float, Suspect]] = {}

    def expect(self, suspect: Suspect) -> ProcessKilled | None:
        """Return the event for a process that is being ended. A kernel's comes with its exit."""
        if suspect.kernel and suspect.is_kernel:
            self._ended[suspect.kernel.id] = (time.monotonic(), suspect)
            return None
        return ProcessKilled(
            **suspect.event_fields(whole_tree=False),
            pid=suspect.process.pid,
            name=suspect.process.name,
            program=suspect.program,
            worker=suspect.is_worker,
            certain=True,
            ended_by_guard=True,
        )

    def explain(self, death: KernelDied, aborts_when_refused: Collection[str]) -> KernelDied:
        clock, suspect = self._ended.pop(death.kernel_id, (0, None))
        as_memory = replace(death, cause="out_of_memory", probably_out_of_memory=False)
        was_killed = death.signal_name == "SIGKILL" or death.exit_code in KILLED_STATUSES
        if suspect and was_killed and time.monotonic() - clock < _EXPECTED_FOR_SECONDS:
            peak = max(death.peak_memory or 0, suspect.tree_memory)
            return replace(
                as_memory, **suspect.event_fields(), peak_memory=peak, ended_by_guard=True
            )
        if death.signal_name == "SIGABRT" and death.kernel_id in aborts_when_refused:
            return replace(as_memory, allocation_refused=True)
        return death
