"""Reads each vendor's GPUs on a thread of its own, so that a driver that hangs holds nothing up.

An open handle to a driver keeps a laptop's GPU awake. So one is kept only while the figures are
needed every second. Otherwise the driver is opened once a minute, unless the GPU is asleep.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..._common.problems import Problem
from ..._common.slow_calls import SlowCall
from .amd import Amd
from .nvidia import Nvidia
from .reading import GpuReading, GpuReadings
from .vendor import Vendor

_VENDORS = (Nvidia, Amd)
_UNNEEDED_EVERY_SECONDS = 60


class Demand(NamedTuple):
    """What decides whether a server needs the figures every second."""

    watched: bool
    working: bool


class GpuSource:
    def __init__(
        self,
        environment: Mapping[str, str],
        clock: Callable[[], float],
        every: float = 0,
        root: str = "",
    ) -> None:
        self._drivers = [_Driver(kind(environment, clock, root), clock, every) for kind in _VENDORS]

    @property
    def may_have_any(self) -> bool:
        return bool(self._drivers)

    def read(
        self,
        problems: list[Problem],
        patience: float,
        our_pids: Collection[int],
        demand: Demand | None = None,
    ) -> Sequence[GpuReading]:
        """With a `demand`, no GPU is woken, and figures that are not needed may be a minute old."""
        gpus: list[GpuReading] = []
        for driver in list(self._drivers):
            found = driver.read(problems, patience, our_pids, demand)
            is_first = driver is self._drivers[0]
            gpus += found if is_first else [gpu._replace(prefix=gpu.vendor) for gpu in found]
            if not driver.vendor.is_present:
                driver.close()
                self._drivers.remove(driver)
        return gpus

    def close(self) -> None:
        for driver in self._drivers:
            driver.close()


class _Driver:
    def __init__(self, vendor: Vendor, clock: Callable[[], float], every: float) -> None:
        self.vendor, self._every = vendor, every
        self._slow = SlowCall(vendor.source, GpuReadings(), clock=clock)

    def read(
        self,
        problems: list[Problem],
        patience: float,
        our_pids: Collection[int],
        demand: Demand | None,
    ) -> Sequence[GpuReading]:
        vendor, slow = self.vendor, self._slow
        if not vendor.is_present or (demand and not vendor.is_open and vendor.would_wake()):
            slow.value, slow.read_at = GpuReadings(), None
            return ()
        is_needed = demand is None or self._is_needed(our_pids, demand)
        is_due = is_needed or vendor.is_open or slow.read_at is None
        slow.every = self._every if is_due else _UNNEEDED_EVERY_SECONDS
        slow.start(partial(self._ask, our_pids, keeps_handle=is_needed), patience)
        gpus, gpu_problems = slow.value
        if problem := slow.problem:
            problems.append(problem)
            return [gpu.without_figures() for gpu in gpus]
        problems += gpu_problems
        problems += [problem for gpu in gpus if gpu.visible for problem in gpu.problems]
        return gpus

    def close(self) -> None:
        last_call = partial(self._ask, (), keeps_handle=False)
        self._slow.close(last_call if self.vendor.is_open else None)

    def _is_needed(self, our_pids: Collection[int], demand: Demand) -> bool:
        if any(pid in our_pids for gpu in self._slow.value.gpus for pid in gpu.holders or ()):
            return True
        # A tab can stay open all day, so that alone must not keep a laptop's GPU awake.
        return demand.watched and (demand.working or not self.vendor.would_keep_awake())

    def _ask(self, our_pids: Collection[int], *, keeps_handle: bool) -> GpuReadings:
        try:
            now, (gpus, problems) = time.time(), self.vendor.read(our_pids)
            return GpuReadings(tuple(gpu._replace(read_at=now) for gpu in gpus), problems)
        finally:
            if not keeps_handle:
                self.vendor.close()
