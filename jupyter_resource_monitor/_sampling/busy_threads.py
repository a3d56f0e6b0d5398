"""Counts the threads that compete for a CPU quota. It takes a read for each, so it is rare."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .._model.sample import ProcessUse
from .._sources.cgroup.cpu import CpuQuota
from .._sources.system import System

_COUNT_EVERY_SECONDS = 3


class BusyThreads:
    def __init__(self, system: System, server_pid: int, clock: Callable[[], float]) -> None:
        self._system, self._server_pid, self._clock = system, server_pid, clock
        self._throttled_periods = 0
        self._count: int | None = None
        self._counted_at = -float("inf")

    def count(self, quotas: Sequence[CpuQuota], processes: Sequence[ProcessUse]) -> int | None:
        """None unless a quota has been throttling us."""
        before = self._throttled_periods
        self._throttled_periods = sum(quota.throttled_periods or 0 for quota in quotas)
        if self._clock() - self._counted_at >= _COUNT_EVERY_SECONDS:
            self._count = None
            if self._throttled_periods > before:
                self._counted_at = self._clock()
                self._count = sum(
                    self._system.runnable_threads(use.process.pid)
                    for use in processes
                    if use.cpu and use.process.pid != self._server_pid
                )
        return self._count
