"""The guard's thread. While a kernel is active, it reads the headroom many times a second."""

from __future__ import annotations

import logging
import math
import threading
import time
from contextlib import closing

from .._model.builder import Observation
from .._model.memory import headroom_before_kill
from .._model.runaway import Headroom
from .._model.sample import Sample, Scan
from .._sources.cgroup import Cgroups
from .._sources.native import native_system
from .background import SlowCall
from .guard import Guard
from .problem_log import ProblemLog
from .sampler import Sampler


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
        return headroom_before_kill(
            Sample(0, time.monotonic(), Scan(0), machine, limits, swap_room)
        )

    def close(self) -> None:
        self._system.close()
        self._cgroups.close()
