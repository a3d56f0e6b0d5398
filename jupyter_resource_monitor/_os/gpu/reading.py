"""What is known about one GPU or MIG slice."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ..._common.problems import Problem

VendorName = Literal["nvidia", "amd"]


class Slice(NamedTuple):
    number: int
    parent_uuid: str | None
    gpu_instance: int | None
    compute_instance: int | None


class GpuReading(NamedTuple):
    number: int
    """Its place among its vendor's, which is the same for all slices of a GPU."""
    uuid: str | None = None
    name: str | None = None
    slice: Slice | None = None
    visible: bool = True
    """Whether the server's environment gives it to our kernels."""
    vendor: VendorName = "nvidia"
    shares_system_memory: bool = False
    prefix: str = ""
    """It starts the label, where the machine has GPUs of an earlier vendor too."""
    memory_used: int | None = None
    memory_total: int | None = None
    """Of one that shares the system's memory, the most that its driver allows, if it says."""
    reserved_free: int = 0
    """What is unused of the memory that the firmware has set aside for such a GPU."""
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
    read_at: float = math.inf
    """When its driver was asked, in Unix seconds."""

    @property
    def label(self) -> str:
        return f"{self.prefix}{self.number}" + (f".{self.slice.number}" if self.slice else "")

    def without_figures(self) -> GpuReading:
        return GpuReading._make([*self[:_NAMING_FIELDS], *GpuReading(self.number)[_NAMING_FIELDS:]])


_NAMING_FIELDS = GpuReading._fields.index("memory_used")


class GpuReadings(NamedTuple):
    gpus: tuple[GpuReading, ...] = ()
    problems: tuple[Problem, ...] = ()
