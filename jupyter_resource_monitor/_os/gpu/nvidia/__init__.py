"""NVIDIA's GPUs, through NVML."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from ...files import parse_count, read_file
from ..reading import GpuReadings
from ..vendor import Vendor
from .nvml import Nvml
from .visibility import mark_visible


class Nvidia(Vendor):
    source = "nvml"

    def __init__(
        self, environment: Mapping[str, str], clock: Callable[[], float], root: str = ""
    ) -> None:
        super().__init__(environment, clock, root)
        self._nvml = Nvml(clock)
        self._power = list(Path(f"{root}/sys/bus/pci/drivers/nvidia").glob("*:*/power"))

    @property
    def is_present(self) -> bool:
        return self._nvml.installed

    def read(self, our_pids: Collection[int]) -> GpuReadings:
        return mark_visible(self._nvml.read(), self._environment)

    @property
    def is_open(self) -> bool:
        return self._nvml.is_open

    def close(self) -> None:
        self._nvml.close()

    def would_wake(self) -> bool:
        states = (read_file(f"{folder}/runtime_status") for folder in self._power)
        return bool(self._power) and all(state == b"suspended\n" for state in states)

    def would_keep_awake(self) -> bool:
        times = (read_file(f"{folder}/runtime_suspended_time") for folder in self._power)
        return any(map(parse_count, times))
