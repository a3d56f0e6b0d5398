"""Reads the GPUs on a thread of their own, so that a driver that hangs holds nothing up.

An open handle to the driver keeps a laptop's GPU awake. So one is kept only while the figures are
needed every second. Otherwise the driver is opened once a minute, unless the GPU is asleep.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from ..._common.problems import Problem
from ..._common.slow_calls import SlowCall
from .nvml import Nvml
from .power import GpuPower
from .reading import GpuReading, GpuReadings
from .visibility import mark_visible

_UNNEEDED_EVERY_SECONDS = 60


class GpuSource:
    def __init__(
        self,
        environment: Mapping[str, str],
        clock: Callable[[], float],
        every: float = 0,
        root: str = "",
    ) -> None:
        self._nvml, self._environment, self._every = Nvml(clock), dict(environment), every
        self._power = GpuPower(root)
        self._slow = SlowCall("nvml", GpuReadings(), clock=clock)

    def read(self, problems: list[Problem], patience: float) -> Sequence[GpuReading]:
        """Return present figures, even if that wakes the GPUs."""
        return self._read(problems, patience, keeps_handle=True)

    def read_sparingly(
        self,
        problems: list[Problem],
        patience: float,
        our_pids: Iterable[int],
        *,
        watched: bool,
        working: bool,
    ) -> Sequence[GpuReading]:
        """Return no GPU while all are asleep. Figures that are not needed may be a minute old."""
        if self._nvml.installed and not self._nvml.is_open and self._power.all_asleep():
            self._slow.value, self._slow.read_at = GpuReadings(), None
            return ()
        holders = {pid for gpu in self._slow.value.gpus for pid in gpu.holders or ()}
        is_ours = bool(holders) and not holders.isdisjoint(our_pids)
        # A tab can stay open all day, so that alone must not keep a laptop's GPU awake.
        is_needed = is_ours or (watched and (working or not self._power.can_sleep()))
        return self._read(problems, patience, keeps_handle=is_needed)

    def close(self) -> None:
        self._slow.close(partial(self._ask, keeps_handle=False) if self._nvml.is_open else None)

    def _read(
        self, problems: list[Problem], patience: float, *, keeps_handle: bool
    ) -> Sequence[GpuReading]:
        if not self._nvml.installed:
            self.close()
            return ()
        is_due = keeps_handle or self._nvml.is_open or self._slow.read_at is None
        self._slow.every = self._every if is_due else _UNNEEDED_EVERY_SECONDS
        self._slow.start(partial(self._ask, keeps_handle=keeps_handle), patience)
        gpus, gpu_problems = self._slow.value
        if problem := self._slow.problem:
            problems.append(problem)
            return [gpu.without_figures() for gpu in gpus]
        problems += gpu_problems
        problems += [problem for gpu in gpus if gpu.visible for problem in gpu.problems]
        return gpus

    def _ask(self, *, keeps_handle: bool) -> GpuReadings:
        try:
            return mark_visible(self._nvml.read(), self._environment)
        finally:
            if not keeps_handle:
                self._nvml.close()
