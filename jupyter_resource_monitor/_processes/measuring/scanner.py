"""Scans our processes for each sample, or less often when they are too many for the budget."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..._common.problems import Problem, unreadable
from ..._os.system import Machine, System
from ..scan import Scan
from .budget import Budget
from .meter import ProcessMeter
from .programs import Programs
from .waits import WaitMeter

_CORES = 0.02
_OLDEST_SECONDS = 20


class Scanner:
    def __init__(
        self,
        system: System,
        root_pid: int,
        marker: str,
        clock: Callable[[], float],
        cpu_clock: Callable[[], float] = time.thread_time,
    ) -> None:
        self.latest = Scan(root_pid)
        self._clock, self._cpu_clock = clock, cpu_clock
        self._budget = Budget(_CORES, clock)
        self._meter = ProcessMeter(system, root_pid, marker, clock, self._budget)
        self._programs = Programs(system)
        self._waits = WaitMeter(system)
        self._scanned_at = 0.0
        self._costs = (0.0, 0.0)
        """Of the last two scans. The lower predicts the next, since few scans are thorough."""

    def scan(
        self,
        machine: Machine,
        problems: list[Problem],
        patience: float,
        *,
        urgent: bool = False,
        thorough: bool = False,
    ) -> Scan:
        """Return a new scan, or the last one with its age if none is due or the new one fails.

        `urgent` ignores the budget. `thorough` also reads the processes that seem unchanged.
        """
        now, started = self._clock(), self._cpu_clock()
        age = now - self._scanned_at if self.latest.processes else 0
        is_due = not 0 < age < _OLDEST_SECONDS or self._budget.allows(min(self._costs), age)
        if is_due or urgent or thorough:
            try:
                scan = self._meter.measure(machine, patience, thorough=thorough)
                waits = self._waits.measure(scan)
                programs = self._programs.of(scan.processes, patience)
                self.latest = scan._replace(programs=programs, waits=waits)
                self._scanned_at, age = now, 0
            except OSError as error:
                problems.append(unreadable("processes", error))
            cost = self._cpu_clock() - started
            self._costs = (self._costs[1] or cost, cost)
            self._budget.spend(cost)
        if not self.latest.processes:
            problems.append(Problem("processes", "Not even the server's process can be read."))
        return self.latest._replace(age=age)

    def close(self) -> None:
        self._meter.close()
        self._programs.close()
