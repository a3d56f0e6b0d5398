"""Reads every source once, into a sample. A source that fails loses only its own figures."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from .._model.sample import OomKills, Sample, Scan, Workload
from .._sources import declared
from .._sources.cgroup import Cgroups
from .._sources.deadline import next_end, slurm_end_time
from .._sources.native import native_system
from .._sources.problem import Problem, unreadable
from .._sources.system import Machine, System
from .busy_threads import BusyThreads
from .declared_limit import DeclaredLimitReader
from .disks import DiskSource
from .gpus import GpuSource
from .pacing import Scanner
from .plan import Plan

_T = TypeVar("_T")
_Fallback = TypeVar("_Fallback")
_NO_PLAN = Plan()


class _Attempts:
    def __init__(self, problems: Sequence[Problem] = ()) -> None:
        self.problems = list(problems)

    def read(
        self, source: str, read: Callable[[list[Problem]], _T], fallback: _Fallback
    ) -> _T | _Fallback:
        try:
            return read(self.problems)
        except Exception as error:
            self.problems.append(unreadable(source, error))
            return fallback


class Collector:
    def __init__(
        self,
        *,
        marker: str,
        root_pid: int | None = None,
        with_gpus: bool = True,
        read_workload: Callable[[], Workload] = Workload,
        plan: Plan = _NO_PLAN,
        environment: Mapping[str, str] = os.environ,
        system: System | None = None,
        root: str = "",
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._read_workload = read_workload
        self._setting_problems = list(plan.problems)
        self._ends = [*plan.ends, *slurm_end_time(environment, self._setting_problems)]
        self._clock = clock
        self._pid = root_pid or os.getpid()
        self._system = system or native_system()
        self._cgroups = Cgroups(root)
        self._scanner = Scanner(self._system, self._pid, marker, clock)
        self._busy_threads = BusyThreads(self._system, self._pid, clock)
        self._declared_memory = DeclaredLimitReader(
            declared.read_memory, plan.memory_settings, environment, clock
        )
        self._declared_cpu = DeclaredLimitReader(
            declared.read_cpu, plan.cpu_settings, environment, clock
        )
        self._gpus = GpuSource(environment, clock) if with_gpus else None
        self._disks = DiskSource(plan.disks, clock)
        self._oom_kills: OomKills | None = None
        self._oom_kills_rose = False

    def collect(self, patience: float = 0, *, urgent: bool = False) -> Sample:
        """A slow source that takes longer than `patience` seconds gives what it last had.

        `urgent` measures the processes whatever that costs.
        """
        attempts = _Attempts(self._setting_problems)
        read, cgroups = attempts.read, self._cgroups
        gpus = read(
            "nvml", lambda problems: self._gpus.read(problems, patience) if self._gpus else (), ()
        )
        declared_memory = read("settings", lambda p: self._declared_memory.read(p, patience), None)
        declared_cpu = read("settings", lambda p: self._declared_cpu.read(p, patience), None)
        read("cgroup", cgroups.follow, None)

        # The counter is read last, so that a kernel's exit never comes before its OOM kill, and
        # the victim of a kill is still in the scan of the sample before.
        workload = read("kernels", lambda _: self._read_workload(), Workload())
        totals = self._totals(attempts)
        scan = read(
            "processes",
            lambda problems: self._scanner.scan(
                totals.machine,
                problems,
                patience,
                urgent=urgent or bool(workload.kernel_exits),
                thorough=self._oom_kills_rose,
            ),
            Scan(self._pid),
        )
        kills = read("cgroup", self._read_oom_kills, self._oom_kills)
        self._oom_kills_rose = self._oom_kills not in (None, kills)
        self._oom_kills, processes = kills, scan.processes
        quotas = read("cgroup", cgroups.cpu_quotas, ())
        return totals._replace(
            cpu_quotas=quotas,
            busy_threads=read(
                "processes", lambda _: self._busy_threads.count(quotas, processes), None
            ),
            oom_kills=self._oom_kills,
            oom_group=read("cgroup", lambda _: cgroups.kills_whole_group(), False),
            declared_memory=declared_memory,
            declared_cpu=declared_cpu,
            scan=scan,
            kernels=workload.kernels,
            kernel_exits=workload.kernel_exits,
            terminals=workload.terminals,
            gpus=gpus,
            thread_limits=read("cgroup", cgroups.thread_limits, ()),
            disks=read("disks", lambda problems: self._disks.read(problems, patience), ()),
            network=read("network", lambda _: self._system.network(), None),
            end=next_end(self._ends, totals.time, attempts.problems),
        )

    def close(self) -> None:
        if self._gpus:
            self._gpus.close()
        self._disks.close()
        self._declared_memory.close()
        self._declared_cpu.close()
        self._scanner.close()
        self._cgroups.close()
        self._system.close()

    def _totals(self, attempts: _Attempts) -> Sample:
        machine = attempts.read("machine", lambda _: self._system.machine(), Machine())
        if machine.memory_total is None:
            attempts.problems.append(Problem("machine", "The machine's memory size is unknown."))
        swap_room = None
        if machine.swap_free:
            swap_room = attempts.read("cgroup", lambda _: self._cgroups.swap_room(), 0)
        return Sample(
            time=time.time(),
            clock=self._clock(),
            scan=Scan(self._pid),
            machine=machine,
            memory_limits=attempts.read("cgroup", self._cgroups.memory_limits, ()),
            swap_room=swap_room,
            problems=attempts.problems,
        )

    def _read_oom_kills(self, problems: list[Problem]) -> OomKills | None:
        if counted := self._cgroups.oom_kills():
            return OomKills(*counted)
        total = self._system.oom_kills()
        return None if total is None else OomKills(total, None)
