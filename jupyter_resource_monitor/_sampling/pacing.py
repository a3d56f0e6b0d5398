"""Measures the processes less often when there are so many that it would cost too much."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from .._model.sample import ProcessUse
from .._sources.system import Machine
from .budget import Budget
from .processes import ProcessMeter

_SHARE_OF_CORE = 0.025
_BURST_SECONDS = 1.0
_OLDEST_SECONDS = 20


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
        self._cpu_seconds: float | None = None

    def read(
        self, machine: Machine, patience: float, *, urgent: bool, thorough: bool
    ) -> tuple[Sequence[ProcessUse], float]:
        """The processes, and how many seconds old they are. Old ones are the same object again."""
        # All that the sampler's thread did since the last call, as the model's work grows too.
        earlier, self._cpu_seconds = self._cpu_seconds, self._cpu_clock()
        self._budget.spend(0 if earlier is None else self._cpu_seconds - earlier)
        age = self._clock() - self._measured_at
        due = self._budget.has_any_left() or age >= _OLDEST_SECONDS
        if self._latest and not (due or urgent or thorough):
            return self._latest, age
        self._measured_at = self._clock()
        self._latest = ()  # If this fails, there is nothing to fall back on.
        self._latest = self._meter.measure(machine, patience, thorough=thorough)
        return self._latest, 0

    def close(self) -> None:
        self._meter.close()
