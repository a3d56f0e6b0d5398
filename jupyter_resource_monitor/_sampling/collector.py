"""Reads every source once, into a sample. A source that fails loses only its own figures."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from .._model.sample import KernelInfo, Sample
from .._sources import declared
from .._sources.cgroup import Cgroups
from .._sources.declared import Declared, DeclaredLimit, Settings
from .._sources.nvml import GpuReading, GpuReadings, Nvml
from .._sources.problem import Problem, describe
from .._sources.system import Machine, System
from .background import SlowSource
from .processes import ProcessMeter

_T = TypeVar("_T")
_Fallback = TypeVar("_Fallback")
_PATIENCE_SECONDS = 0.03
_CALL_SETTINGS_EVERY_SECONDS = 2


def native_system() -> System:
    if sys.platform == "linux":
        from .._sources.procfs import Procfs

        return Procfs()
    from .._sources.portable import Portable

    return Portable()


class Collector:
    def __init__(
        self,
        *,
        marker: str,
        list_kernels: Callable[[], Sequence[KernelInfo]] = tuple,
        memory_settings: Settings | None = None,
        cpu_settings: Settings | None = None,
        environment: Mapping[str, str] = os.environ,
        system: System | None = None,
        root: str = "",
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._list_kernels, self._clock = list_kernels, clock
        self._pid = os.getpid()
        self._system = system or native_system()
        self._cgroups = Cgroups(root)
        self._processes = ProcessMeter(self._system, self._pid, marker, clock)
        self._declared_memory = _DeclaredSource(
            declared.read_memory, memory_settings or {}, environment, clock
        )
        self._declared_cpu = _DeclaredSource(
            declared.read_cpu, cpu_settings or {}, environment, clock
        )
        self._nvml = Nvml(clock)
        self._gpus = SlowSource("nvml", self._nvml.read, GpuReadings(), clock=clock)

    def collect(self) -> Sample:
        problems: list[Problem] = []

        def attempt(source: str, read: Callable[[], _T], fallback: _Fallback) -> _T | _Fallback:
            try:
                return read()
            except Exception as error:
                problems.append(Problem(source, f"Could not be read: {describe(error)}."))
                return fallback

        gpus = attempt("nvml", lambda: self._read_gpus(problems), ())
        declared_memory = attempt("settings", lambda: self._declared_memory.read(problems), None)
        declared_cpu = attempt("settings", lambda: self._declared_cpu.read(problems), None)
        kernels = attempt("kernels", self._list_kernels, ())
        machine = attempt("machine", self._system.machine, Machine())
        if machine.memory_total is None:
            problems.append(Problem("machine", "The machine's memory size is unknown."))
        processes = attempt(
            "processes", lambda: self._processes.measure(machine, _PATIENCE_SECONDS), ()
        )
        if not processes:
            problems.append(Problem("processes", "Not even the server's own process can be read."))
        attempt("cgroup", lambda: self._cgroups.follow(problems), None)
        return Sample(
            time=time.time(),
            clock=self._clock(),
            server_pid=self._pid,
            machine=machine,
            memory_limits=attempt("cgroup", lambda: self._cgroups.memory_limits(problems), ()),
            cpu_quotas=attempt("cgroup", lambda: self._cgroups.cpu_quotas(problems), ()),
            declared_memory=declared_memory,
            declared_cpu=declared_cpu,
            processes=processes,
            kernels=kernels,
            gpus=gpus,
            problems=problems,
        )

    def close(self) -> None:
        self._gpus.close()
        self._declared_memory.close()
        self._declared_cpu.close()
        self._processes.close()
        self._cgroups.close()
        self._system.close()

    def _read_gpus(self, problems: list[Problem]) -> Sequence[GpuReading]:
        if not self._nvml.installed:
            self._gpus.close()
            return ()
        self._gpus.refresh(_PATIENCE_SECONDS)
        gpus, gpu_problems = self._gpus.value
        if self._gpus.problem:
            problems.append(self._gpus.problem)
            return [GpuReading(gpu.number, gpu.uuid, gpu.name) for gpu in gpus]
        problems += gpu_problems
        return gpus


class _DeclaredSource:
    """Reads fixed settings once. A callable is someone else's code, so it is a slow source."""

    def __init__(
        self,
        read: Callable[[Settings, Mapping[str, str]], Declared],
        settings: Settings,
        environment: Mapping[str, str],
        clock: Callable[[], float],
    ) -> None:
        fixed = {name: value for name, value in settings.items() if not callable(value)}
        self._declared = read(fixed, environment)
        self._slow: SlowSource[Declared] | None = None
        if name := next((name for name in settings if name not in fixed), None):
            self._slow = SlowSource(
                name,
                lambda: read(settings, environment),
                self._declared,
                every=_CALL_SETTINGS_EVERY_SECONDS,
                clock=clock,
            )

    def read(self, problems: list[Problem]) -> DeclaredLimit | None:
        if self._slow:
            self._slow.refresh(_PATIENCE_SECONDS)
            self._declared = self._slow.value
            if self._slow.problem:
                problems.append(self._slow.problem)
        problems += self._declared.problems
        return self._declared.limit

    def close(self) -> None:
        if self._slow:
            self._slow.close()
