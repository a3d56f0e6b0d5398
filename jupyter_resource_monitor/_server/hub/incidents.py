"""Turns events into the deaths and saves that the hub counts, and keeps them until delivered."""

from __future__ import annotations

import threading
import time
from collections import deque
from itertools import count
from typing import Any

from ..._common.hub import MOST_EVENTS_IN_A_REPORT
from ..._deaths.events import KernelDied, ProcessKilled, ServerDied
from ..._guard.events import AllocationRefused, KernelInterrupted, KernelPaused
from ..._sampling.events import Event
from ..._sampling.snapshot import Snapshot


class Incidents:
    def __init__(self) -> None:
        self._kept: deque[tuple[int, str, str | None, float]] = deque(
            maxlen=MOST_EVENTS_IN_A_REPORT
        )
        self._numbers, self._adding = count(1), threading.Lock()
        self._guarded: set[str] = set()
        """The kernels that the guard has stopped, and that may still die of it."""
        self.last_delivered = 0

    def note(self, event: Event) -> None:
        if isinstance(event, AllocationRefused | KernelInterrupted | KernelPaused):
            self._guarded.add(event.kernel_id)
        elif isinstance(event, KernelDied):
            self._guarded.discard(event.kernel_id)
            probably = event.probably_out_of_memory
            self._add(event.type, "probably_out_of_memory" if probably else event.cause)
        elif isinstance(event, ProcessKilled):
            self._add(event.type, "out_of_memory" if event.certain else "probably_out_of_memory")
        elif isinstance(event, ServerDied):
            self._add(event.type, "probably_out_of_memory", event.recorded_at)

    def observe(self, snapshot: Snapshot) -> None:
        """A kernel counts as saved once it is alive and idle again."""
        states = {k.id: "busy" if k.paused else k.state for k in snapshot.kernels}
        for kernel_id in list(self._guarded):
            if states.get(kernel_id) != "busy":
                self._guarded.discard(kernel_id)
            if states.get(kernel_id) == "idle":
                self._add("kernel_saved", None)

    def undelivered(self) -> list[dict[str, Any]]:
        """Each has its age and not its time, since the hub's clock may differ from ours."""
        return [
            {"number": n, "type": kind, "cause": cause, "seconds_ago": max(time.time() - when, 0)}
            for n, kind, cause, when in list(self._kept)
            if n > self.last_delivered
        ]

    def _add(self, kind: str, cause: str | None, when: float | None = None) -> None:
        with self._adding:  # The service drops a number that comes after a higher one.
            self._kept.append((next(self._numbers), kind, cause, when or time.time()))
