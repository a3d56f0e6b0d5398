"""Measures the processes less often when there are so many that it would cost too much."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from .._model.sample import ProcessUse
from .._sources.command_lines import Program
from .._sources.problem import Problem, unreadable
from .._sources.system import Machine, Process
from .budget import Budget
from .processes import ProcessMeter
from .programs import Programs

_SHARE_OF_CORE = 0.025
_BURST_SECONDS = 1.0
_OLDEST_SECONDS = 20


class Scan(NamedTuple):
    """These are the fields of the same names in a `Sample`."""

    processes: Sequence[ProcessUse] = ()
    processes_age: float = 0
    zombies: Sequence[Process] = ()
    programs: Mapping[int, Program] = {}
    huge_page_bytes: int = 0


class PacedProcesses:
    def __init__(
        self,
        meter: ProcessMeter,
        programs: Programs,
        clock: Callable[[], float],
        cpu_clock: Callable[[], float] = time.thread_time,
    ) -> None:
        self._meter, self._programs = meter, programs
        self._clock, self._cpu_clock = clock, cpu_clock
        self._budget = Budget(_SHARE_OF_CORE, _BURST_SECONDS, clock)
        self._latest = Scan()
        self._measured_at = 0.0
        self._cpu_seconds: float | None = None

    def read(
        self,
        machine: Machine,
        problems: list[Problem],
        patience: float,
        *,
        urgent: bool,
        thorough: bool,
    ) -> Scan:
        """Return a new scan, or the last one with its age if none is due or the new one fails."""
        # All that the sampler's thread did since the last call, as the model's work grows too.
        earlier, self._cpu_seconds = self._cpu_seconds, self._cpu_clock()
        self._budget.spend(0 if earlier is None else self._cpu_seconds - earlier)
        now, meter = self._clock(), self._meter
        age = now - self._measured_at if self._latest.processes else 0
        due = self._budget.has_any_left() or age >= _OLDEST_SECONDS
        if due or urgent or thorough or not self._latest.processes:
            try:
                processes = meter.measure(machine, patience, thorough=thorough)
            except OSError as error:
                problems.append(unreadable("processes", error))
            else:
                programs = self._programs.of(processes, patience)
                self._latest = Scan(processes, 0, meter.zombies, programs, meter.huge_page_bytes)
                self._measured_at, age = now, 0
        return self._latest._replace(processes_age=age)

    def close(self) -> None:
        self._meter.close()
        self._programs.close()
