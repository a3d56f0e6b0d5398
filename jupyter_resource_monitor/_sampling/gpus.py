"""Reads the GPUs as a slow source, so that a driver that hangs holds nothing up."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .._sources.nvml import GpuReading, GpuReadings, Nvml
from .._sources.problem import Problem
from .background import SlowSource


class GpuSource:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._nvml = Nvml(clock)
        self._slow = SlowSource("nvml", self._nvml.read, GpuReadings(), clock=clock)

    def read(self, problems: list[Problem], patience: float) -> Sequence[GpuReading]:
        if not self._nvml.installed:
            self.close()
            return ()
        self._slow.refresh(patience)
        gpus, gpu_problems = self._slow.value
        if self._slow.problem:
            problems.append(self._slow.problem)
            return [GpuReading(gpu.number, gpu.uuid, gpu.name) for gpu in gpus]
        problems += gpu_problems
        return gpus

    def close(self) -> None:
        self._slow.close()
