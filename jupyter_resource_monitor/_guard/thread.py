"""The guard's thread. While a kernel is active, it reads the headroom many times a second."""

from __future__ import annotations

import logging
import math
import threading
import time
from contextlib import closing
from typing import Any

from .._common.problem_log import ProblemLog
from .._common.slow_calls import SlowCall
from .._os.cgroup import Cgroups
from .._os.native import native_system
from .._processes.scan import Scan
from .._resources.memory.limits import Headroom, headroom_before_kill
from .._resources.memory.reader import MemoryReader, MemoryReading
from .._resources.resource import Sample
from .._sampling.sampler import Sampler
from .._sampling.snapshot import Observation
from .guard import Guard


class GuardThread:
    def __init__(self, guard: Guard, sampler: Sampler, log: logging.Logger) -> None:
        self._guard, self._sampler, self._problem_log = guard, sampler, ProblemLog(log)
        self._watching = SlowCall[None]("guard", None, hung_after=math.inf)
        self._stopped = threading.Event()
        sampler.add_listener(self._observe)

    def close(self) -> None:
        self._stopped.set()
        self._watching.close()

    def _observe(self, now: Observation) -> None:
        self._guard.observe(now)
        if self._guard.needs_fresh_processes():
            self._sampler.want_scan()
        if self._guard.pause() is not None and not self._stopped.is_set():
            self._watching.start(self._watch)
        if problem := self._watching.problem:
            self._problem_log.note([problem])

    def _watch(self) -> None:
        # It has open files of its own, so that it never waits for the sampler's scan.
        with closing(HeadroomReader()) as reader:
            while (pause := self._guard.pause()) and not self._stopped.wait(pause):
                if (headroom := reader.read()) and self._guard.check(headroom):
                    self._sampler.wake(urgent=True)


class HeadroomReader:
    def __init__(self) -> None:
        self._system, self._cgroups = native_system(), Cgroups()

    def read(self) -> Headroom | None:
        self._cgroups.follow([])
        machine, limits = self._system.machine(), self._cgroups.memory_limits([])
        swap_room = self._cgroups.swap_room() if machine.swap_free else None
        readings: dict[Any, Any] = {MemoryReader: MemoryReading(limits, swap_room)}
        return headroom_before_kill(
            Sample(0, time.monotonic(), Scan(0), machine=machine, readings=readings)
        )

    def close(self) -> None:
        self._system.close()
        self._cgroups.close()
