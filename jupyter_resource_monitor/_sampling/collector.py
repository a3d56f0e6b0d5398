"""Reads everything once, into a sample. A source that fails loses only its own figures."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from .._common.problems import Problem, attempt
from .._config.declared_limits import DeclaredLimit, DeclaredLimitReader, read_cpu, read_memory
from .._config.job_limits import JobLimits
from .._config.plan import Plan
from .._os.cgroup import Cgroups
from .._os.native import native_system
from .._os.system import Machine, System
from .._processes.measuring.scanner import Scanner
from .._processes.scan import Scan
from .._processes.workload import Workload
from .._resources.memory.reader import MemoryReader, OomKills
from .._resources.resource import Reader, Sample, Sources
from .._resources.resource_list import RESOURCES

_NO_PLAN = Plan()


class Collector:
    def __init__(
        self,
        *,
        marker: str,
        root_pid: int | None = None,
        read_workload: Callable[[], Workload] = Workload,
        plan: Plan = _NO_PLAN,
        environment: Mapping[str, str] = os.environ,
        system: System | None = None,
        root: str = "",
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        system = system or native_system()
        self._sources = Sources(system, Cgroups(root), plan, environment, clock, root)
        self._read_workload = read_workload
        self._scanner = Scanner(system, root_pid or os.getpid(), marker, clock)
        self._declared = (
            DeclaredLimitReader(read_memory, plan.memory_settings, environment, clock),
            DeclaredLimitReader(read_cpu, plan.cpu_settings, environment, clock),
        )
        self._job = JobLimits(plan, environment, clock)
        self._readers = [each.reader(self._sources) for each in RESOURCES.values() if each.reader]
        self._oom_kills: OomKills | None = None
        self._oom_kills_rose = False

    def known_limits(self) -> list[DeclaredLimit | None]:
        """Return the declared limits on memory and CPU, without waiting for a sample."""
        return [each.limit for each in self._declared]

    def collect(
        self, patience: float = 0, *, urgent: bool = False, watched: bool | None = None
    ) -> Sample:
        """A slow source that takes longer than `patience` seconds gives what it last had.

        `urgent` scans the processes whatever that costs.
        """
        system, cgroups, plan, _, clock, _ = self._sources
        problems, readings = list(plan.problems), dict[type[Reader[Any]], Any]()

        def read_all(sample: Sample, *, slow: bool) -> None:
            for reader in (each for each in self._readers if each.may_wait == slow):
                read = partial(reader.read, sample, problems, patience)
                readings[type(reader)] = attempt(reader.source, read, reader.nothing(), problems)

        # Whatever may be waited for comes first, or the wait would distort the rates.
        read_all(Sample(time.time(), clock(), self._scanner.latest, watched=watched), slow=True)
        memory, cpu = (declared.read(problems, patience) for declared in self._declared)
        memory, cpu = self._job.correct(memory, cpu, problems, patience)
        attempt("cgroup", partial(cgroups.follow, problems), None, problems)

        # The OOM killer's counter is read after the kernels and the scan. So a kernel's exit never
        # comes before its kill, and a kill's victim is still in the scan of the sample before.
        workload = attempt("kernels", self._read_workload, Workload(), problems)
        problems += workload.problems
        now, machine = (
            (time.time(), clock()),
            attempt("machine", system.machine, Machine(), problems),
        )
        if machine.memory_total is None:
            problems.append(Problem("machine", "The machine's memory size is unknown."))
        scan = partial(
            self._scanner.scan,
            machine,
            problems,
            patience,
            urgent=urgent or bool(workload.kernel_exits),
            thorough=self._oom_kills_rose,
        )
        scanned = attempt("processes", scan, Scan(self._scanner.latest.root_pid), problems)
        sample = Sample(
            *now, scanned, workload, machine, memory, cpu, readings, problems, plan.thresholds
        )
        read_all(sample, slow=False)
        kills = sample.reading(MemoryReader).oom_kills
        self._oom_kills, self._oom_kills_rose = kills, self._oom_kills not in (None, kills)
        return sample

    def close(self) -> None:
        for part in (*self._readers, *self._declared, self._job, self._scanner):
            part.close()
        self._sources.cgroups.close()
        self._sources.system.close()
