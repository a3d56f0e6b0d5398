"""Measures the processes less often when there are so many that it would cost too much."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from .._model.sample import ProcessUse
from .._sources.system import Machine
from .budget import Budget
from .processes import ProcessMeter

# The model then spends about half as much again on what was measured.
_SHARE_OF_CORE = 0.02
_BURST_SECONDS = 1.0


class PacedProcesses:
    def __init__(
        self,
        meter: ProcessMeter,
        clock: Callable[[], float],
        cpu_clock: Callable[[], float] = time.thread_time,
    ) -> None:
        self._meter, self._clock, self._cpu_clock = meter, clock, cpu_clock
        self._budget = Budget(_SHARE_OF_CORE, _BURST_SECONDS, clock)
        self._latest: Sequence[ProcessUse] = ()
        self._measured_at = 0.0

    def read(
        self, machine: Machine, patience: float, *, urgent: bool, thorough: bool
    ) -> tuple[Sequence[ProcessUse], float]:
        """The processes, and how many seconds old they are. Old ones are the same object again."""
        if self._budget.has_any_left() or urgent or thorough or not self._latest:
            started, self._measured_at = self._cpu_clock(), self._clock()
            self._latest = ()  # If this fails, there is nothing to fall back on.
            self._latest = self._meter.measure(machine, patience, thorough=thorough)
            self._budget.spend(self._cpu_clock() - started)
            return self._latest, 0
        return self._latest, self._clock() - self._measured_at

    def close(self) -> None:
        self._meter.close()
