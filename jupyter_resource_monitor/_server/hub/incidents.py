"""Turns events into the deaths and saves that the hub counts, and keeps them until delivered."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Sequence
from itertools import count
from typing import Any

from ..._common.hub import MOST_EVENTS_IN_A_REPORT
from ..._deaths.events import KernelDied, ProcessKilled, ServerDied
from ..._guard.events import AllocationRefused, KernelInterrupted, KernelPaused
from ..._processes.workload import KernelInfo
from ..._sampling.events import Event


class Incidents:
    def __init__(self) -> None:
        self._kept: deque[tuple[int, str, dict[str, str], float]] = deque(
            maxlen=MOST_EVENTS_IN_A_REPORT
        )
        self._numbers, self._adding = count(1), threading.Lock()
        self._pids: dict[str, int | None] = {}
        self._guarded: dict[str, int | None] = {}
        """The kernels that the guard has stopped, and that may still die of it, with their PIDs."""
        self.last_delivered = 0

    def note(self, event: Event) -> None:
        if isinstance(event, AllocationRefused | KernelInterrupted | KernelPaused):
            self._guarded[event.kernel_id] = self._pids.get(event.kernel_id)
        elif isinstance(event, KernelDied):
            self._guarded.pop(event.kernel_id, None)
            cause = "probably_out_of_memory" if event.probably_out_of_memory else event.cause
            # From a `cause` the hub would advise a higher limit for the server itself.
            self._add(event.type, {"remote_cause" if event.remote else "cause": cause})
        elif isinstance(event, ProcessKilled):
            cause = "out_of_memory" if event.certain else "probably_out_of_memory"
            self._add(event.type, {"cause": cause})
        elif isinstance(event, ServerDied):
            self._add(event.type, {"cause": "probably_out_of_memory"}, event.recorded_at)

    def observe(self, kernels: Sequence[KernelInfo]) -> None:
        """A kernel counts as saved once it is idle again, and has not been restarted."""
        states = {k.id: "busy" if k.paused else k.state for k in kernels}
        self._pids = {kernel.id: kernel.pid for kernel in kernels}
        for kernel_id, pid in list(self._guarded.items()):
            if states.get(kernel_id) != "busy":
                self._guarded.pop(kernel_id, None)
            if states.get(kernel_id) == "idle" and pid in (None, self._pids[kernel_id]):
                self._add("kernel_saved", {})

    def undelivered(self) -> list[dict[str, Any]]:
        """Each has its age and not its time, since the hub's clock may differ from ours."""
        return [
            {"number": n, "type": kind, "cause": None, "seconds_ago": max(time.time() - when, 0)}
            | cause
            for n, kind, cause, when in list(self._kept)
            if n > self.last_delivered
        ]

    def _add(self, kind: str, cause: dict[str, str], when: float | None = None) -> None:
        with self._adding:  # The service drops a number that comes after a higher one.
            self._kept.append((next(self._numbers), kind, cause, when or time.time()))
