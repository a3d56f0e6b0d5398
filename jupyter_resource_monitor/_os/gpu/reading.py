"""What is known about one GPU or MIG slice."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..._common.problems import Problem


class Slice(NamedTuple):
    number: int
    parent_uuid: str | None
    gpu_instance: int | None
    compute_instance: int | None


class GpuReading(NamedTuple):
    number: int
    """NVML's index, which is the same for all slices of a GPU."""
    uuid: str | None = None
    name: str | None = None
    slice: Slice | None = None
    visible: bool = True
    """Whether the server's environment gives it to our kernels."""
    memory_used: int | None = None
    memory_total: int | None = None
    utilization: float | None = None
    temperature: float | None = None
    power: float | None = None
    power_limit: float | None = None
    holders: Mapping[int, int | None] | None = None
    """Bytes by PID, for the processes that can be found here. None if the driver lists none."""
    has_unmatched_holders: bool = False
    problems: tuple[Problem, ...] = ()
    preallocator: int | None = None
    """The PID of a holder that has taken most of it in advance, as TensorFlow and JAX do."""

    def without_figures(self) -> GpuReading:
        return GpuReading(self.number, self.uuid, self.name, self.slice, self.visible)


class GpuReadings(NamedTuple):
    gpus: tuple[GpuReading, ...] = ()
    problems: tuple[Problem, ...] = ()
