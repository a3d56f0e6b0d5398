"""Reads NVML. Any call here can hang, so none is made on the sampler's thread."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ...._common.problems import Problem, describe
from ...._common.units import MIB
from ..reading import GpuReading, GpuReadings, Slice
from .holders import find_preallocator, match_holders

LIBRARY = "pynvml"
"""A remote kernel that is sent this code is sent the library too, under another name."""
_RETRY_SECONDS = 60
# More than a driver takes for itself. With no process listed, someone is hidden from us.
_SUSPICIOUSLY_USED = 768 * MIB


class Nvml:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.installed = True
        """False once it is known that this machine has no NVML, and reading is pointless."""
        self._clock = clock
        self._nvml: Any = None
        self._next_start = 0.0
        self._start_problems: tuple[Problem, ...] = ()
        self._last: dict[int, list[GpuReading]] = {}

    @property
    def is_open(self) -> bool:
        return self._nvml is not None

    def close(self) -> None:
        """Give up the handle to the driver. The next read opens it again."""
        if self._nvml is not None:
            _Queries(self._nvml, "The GPUs").ask("nvmlShutdown")
            self._nvml, self._next_start = None, 0

    def read(self) -> GpuReadings:
        if self._nvml is None and self._clock() >= self._next_start:
            self._next_start = self._clock() + _RETRY_SECONDS
            self._start()
        if self._nvml is None:
            return GpuReadings((), self._start_problems)
        driver = _Queries(self._nvml, "The GPUs")
        count = driver.ask("nvmlDeviceGetCount")
        numbers = list(self._last) if count is None else range(count)
        self._last = {number: self._read_device(number) for number in numbers}
        gpus = [gpu for readings in self._last.values() for gpu in readings]
        return GpuReadings(match_holders(gpus), driver.problems)

    def _start(self) -> None:
        if not _library_may_exist():
            self.installed = False
            return
        try:
            pynvml = import_module(LIBRARY)
            pynvml.nvmlInit()
        except Exception as error:
            name = type(error).__name__
            self.installed = name != "NVMLError_LibraryNotFound"
            if self.installed and name != "NVMLError_DriverNotLoaded":
                message = f"The NVIDIA driver could not be used: {describe(error)}."
                self._start_problems = (Problem("nvml", message),)
        else:
            self._nvml = pynvml

    def _read_device(self, number: int) -> list[GpuReading]:
        """The GPU, or its MIG slices. Nothing if a device cgroup keeps it from us, as in Slurm."""
        queries = _Queries(self._nvml, f"GPU {number}")
        handle = queries.ask("nvmlDeviceGetHandleByIndex", number)
        if queries.refused:
            return []
        uuid = _text(queries.ask("nvmlDeviceGetUUID", handle)) if handle else None
        if queries.problems:  # It has been lost, but keeps its name.
            known = self._last.get(number) or [GpuReading(number)]
            return [gpu.without_figures()._replace(problems=queries.problems) for gpu in known]
        if handle is None:
            return [GpuReading(number)]
        board = GpuReading(
            number,
            uuid,
            temperature=queries.temperature(handle),
            power=_watts(queries.ask("nvmlDeviceGetPowerUsage", handle)),
            power_limit=_watts(queries.ask("nvmlDeviceGetEnforcedPowerLimit", handle)),
        )
        parts = [
            (part, board._replace(uuid=_text(queries.ask("nvmlDeviceGetUUID", part)), slice=where))
            for part, where in queries.slices(handle, uuid)
        ]
        readings = [queries.use(part, reading) for part, reading in parts or [(handle, board)]]
        return [reading._replace(problems=queries.problems) for reading in readings]


class _Queries:
    """Calls about one subject. A call that fails gives None, so it loses only its own field."""

    def __init__(self, nvml: Any, subject: str) -> None:
        self._nvml, self._subject = nvml, subject
        self.problems: tuple[Problem, ...] = ()
        self.refused = False

    def ask(self, function: str, *arguments: object) -> Any:
        nvml = self._nvml
        if not hasattr(nvml, function):  # An old or a future nvidia-ml-py.
            return None
        try:
            return getattr(nvml, function)(*arguments)
        except nvml.NVMLError_NoPermission:
            self.refused = True
        except (
            nvml.NVMLError_NotSupported,
            nvml.NVMLError_FunctionNotFound,
            nvml.NVMLError_NotFound,
        ):
            pass
        except Exception as error:  # Not all of pynvml's errors are an NVMLError.
            message = f"{self._subject} could not be read: {describe(error)}."
            self.problems = self.problems or (Problem("nvml", message),)
        return None

    def first(self, *calls: tuple[Any, ...]) -> Any:
        """The newest form of a call that both the driver and nvidia-ml-py have."""
        return next((found for call in calls if (found := self.ask(*call)) is not None), None)

    def temperature(self, handle: object) -> Any:
        return self.first(
            ("nvmlDeviceGetTemperatureV", handle, 0), ("nvmlDeviceGetTemperature", handle, 0)
        )

    def slices(self, handle: object, uuid: str | None) -> list[tuple[object, Slice]]:
        mode = self.ask("nvmlDeviceGetMigMode", handle)
        count = self.ask("nvmlDeviceGetMaxMigDeviceCount", handle) if mode and mode[0] else 0
        return [
            (
                part,
                Slice(
                    number,
                    uuid,
                    self.ask("nvmlDeviceGetGpuInstanceId", part),
                    self.ask("nvmlDeviceGetComputeInstanceId", part),
                ),
            )
            for number in range(count or 0)
            if (part := self.ask("nvmlDeviceGetMigDeviceHandleByIndex", handle, number))
        ]

    def use(self, handle: object, reading: GpuReading) -> GpuReading:
        reading = reading._replace(name=_text(self.ask("nvmlDeviceGetName", handle)))
        # As nvidia-smi does, leave out what the driver reserves. Only version 2 tells it apart.
        memory = self.first(
            ("nvmlDeviceGetMemoryInfo", handle, self._nvml.nvmlMemory_v2),
            ("nvmlDeviceGetMemoryInfo", handle),
        )
        if memory is not None and memory.total:
            reading = reading._replace(memory_used=memory.used, memory_total=memory.total)
        elif not (self.refused or self.problems):  # As GB10, it has no memory of its own.
            reading = reading._replace(shares_system_memory=True)
        rates = None if reading.slice else self.ask("nvmlDeviceGetUtilizationRates", handle)
        if rates is not None and rates.gpu <= 100:
            reading = reading._replace(utilization=rates.gpu / 100)
        compute, graphics, clients = (
            self.first(*((f"nvmlDeviceGet{kind}RunningProcesses_v{v}", handle) for v in (3, 2)))
            for kind in ("Compute", "Graphics", "MPSCompute")
        )
        # A process can be in several lists, with the same figure. Under NVIDIA's Multi-Process
        # Service (MPS), the list of compute processes has only its server.
        listed = (*(graphics or ()), *(compute or ()), *(clients or ()))
        holders = {each.pid: each.usedGpuMemory for each in listed}
        if compute is None or (not holders and (reading.memory_used or 0) > _SUSPICIOUSLY_USED):
            return reading
        if reading.shares_system_memory and None not in holders.values():
            reading = reading._replace(memory_used=sum(holders.values()))
        return reading._replace(
            holders=holders, preallocator=find_preallocator(holders, reading.memory_total)
        )


def _library_may_exist() -> bool:
    """Spares machines with no GPU the time and memory of importing pynvml."""
    if sys.platform == "win32":
        return True
    import ctypes

    try:
        ctypes.CDLL("libnvidia-ml.so.1")
    except OSError as error:
        if os.strerror(errno.EMFILE) in str(error):  # That may pass, and says nothing of NVML.
            raise
        return False
    return True


def _text(value: str | bytes | None) -> str | None:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _watts(milliwatts: int | None) -> float | None:
    return None if milliwatts is None else milliwatts / 1000
