"""Reads the GPUs on a thread of their own, so that a driver that hangs holds nothing up."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ..._common.problems import Problem
from ..._common.slow_calls import SlowCall
from .nvml import Nvml
from .reading import GpuReading, GpuReadings
from .visibility import mark_visible


class GpuSource:
    def __init__(
        self, environment: Mapping[str, str], clock: Callable[[], float], every: float = 0
    ) -> None:
        self._nvml, self._environment = Nvml(clock), dict(environment)
        self._slow = SlowCall("nvml", GpuReadings(), every=every, clock=clock)

    def read(self, problems: list[Problem], patience: float) -> Sequence[GpuReading]:
        if not self._nvml.installed:
            self.close()
            return ()
        self._slow.start(lambda: mark_visible(self._nvml.read(), self._environment), patience)
        gpus, gpu_problems = self._slow.value
        if problem := self._slow.problem:
            problems.append(problem)
            return [gpu.without_figures() for gpu in gpus]
        problems += gpu_problems
        problems += [problem for gpu in gpus if gpu.visible for problem in gpu.problems]
        return gpus

    def close(self) -> None:
        self._slow.close()
