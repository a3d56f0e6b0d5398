"""NVIDIA GPUs, through NVML. Any call here can hang, so none is made on the sampler's thread."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from .problem import Problem, describe

_RETRY_SECONDS = 60


class GpuReading(NamedTuple):
    number: int
    uuid: str | None = None
    name: str | None = None
    memory_used: int | None = None
    memory_total: int | None = None
    utilization: float | None = None


class GpuReadings(NamedTuple):
    gpus: tuple[GpuReading, ...] = ()
    problems: tuple[Problem, ...] = ()


class Nvml:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.installed = True
        """False once it is known that this machine has no NVML, and reading is pointless."""
        self._clock = clock
        self._nvml: Any = None
        self._next_start = 0.0
        self._start_problems: tuple[Problem, ...] = ()
        self._identities: dict[int, GpuReading] = {}

    def read(self) -> GpuReadings:
        if self._nvml is None and self._clock() >= self._next_start:
            self._next_start = self._clock() + _RETRY_SECONDS
            self._start()
        if self._nvml is None:
            return GpuReadings((), self._start_problems)
        problems: list[Problem] = []
        count = self._ask("The GPUs", problems, self._nvml.nvmlDeviceGetCount)
        numbers = sorted(self._identities) if count is None else range(count)
        gpus = tuple(self._read_gpu(number, problems) for number in numbers)
        return GpuReadings(gpus, tuple(dict.fromkeys(problems)))

    def _start(self) -> None:
        if not _library_may_exist():
            self.installed = False
            return
        try:
            import pynvml

            pynvml.nvmlInit()
        except Exception as error:
            name = type(error).__name__
            self.installed = name != "NVMLError_LibraryNotFound"
            if self.installed and name != "NVMLError_DriverNotLoaded":
                message = f"The NVIDIA driver could not be used: {describe(error)}."
                self._start_problems = (Problem("nvml", message),)
        else:
            self._nvml = pynvml

    def _read_gpu(self, number: int, problems: list[Problem]) -> GpuReading:
        nvml = self._nvml

        def ask(query: Callable[..., Any], argument: object) -> Any:
            return self._ask(f"GPU {number}", problems, lambda: query(argument))

        known = self._identities.get(number, GpuReading(number))
        handle = ask(nvml.nvmlDeviceGetHandleByIndex, number)
        if handle is None:
            return known
        known = self._identities[number] = GpuReading(
            number,
            known.uuid or _text(ask(nvml.nvmlDeviceGetUUID, handle)),
            known.name or _text(ask(nvml.nvmlDeviceGetName, handle)),
        )
        memory = ask(self._memory, handle)
        if memory is not None and memory.total:  # GPUs with unified memory may report 0.
            known = known._replace(memory_used=memory.used, memory_total=memory.total)
        rates = ask(nvml.nvmlDeviceGetUtilizationRates, handle)
        if rates is not None and rates.gpu <= 100:
            known = known._replace(utilization=rates.gpu / 100)
        return known

    def _memory(self, handle: object) -> Any:
        # As nvidia-smi does, leave out what the driver reserves. Only version 2 tells it apart.
        nvml = self._nvml
        try:
            return nvml.nvmlDeviceGetMemoryInfo(handle, version=nvml.nvmlMemory_v2)
        except (nvml.NVMLError_FunctionNotFound, nvml.NVMLLibraryMismatchError):
            return nvml.nvmlDeviceGetMemoryInfo(handle)

    def _ask(self, subject: str, problems: list[Problem], query: Callable[[], Any]) -> Any:
        try:
            return query()
        except (self._nvml.NVMLError_NotSupported, self._nvml.NVMLError_FunctionNotFound):
            return None
        except Exception as error:  # Not all of pynvml's errors are an NVMLError.
            problems.append(Problem("nvml", f"{subject} could not be read: {describe(error)}."))
            return None


def _library_may_exist() -> bool:
    """Spares machines with no GPU the time and memory of importing pynvml."""
    if sys.platform == "win32":
        return True
    import ctypes

    try:
        ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return False
    return True


def _text(value: str | bytes | None) -> str | None:
    return value.decode(errors="replace") if isinstance(value, bytes) else value
