"""The limits that `ulimit` sets on each process, and the process that is nearest to each."""

from __future__ import annotations

import heapq
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, NamedTuple, get_args

from .._common.figures import About, Level
from .._common.problems import Problem
from .._common.slow_calls import SlowCall
from .._os import rlimits
from .._os.rlimits import Rlimit
from .._os.system import Process
from .._processes.consumers import Consumer, consumer_of
from .._processes.roles import program_name
from .._processes.scan import ProcessUse, Scan
from .._processes.work import Work
from .levels import ROOM_TO_RECOVER, fullness, level_of, worst
from .resource import Reader, Sample, Sources

_MOST_READ_AT_ONCE = 100
_COUNT_EVERY_SECONDS, _COUNT_FAR_FROM_LIMIT_EVERY_SECONDS = 3, 60
_COUNTING_CORES = 0.002
_FOR_ANOTHER_KERNEL: Mapping[Rlimit, int] = {"processes": 16, "open_files": 24}
"""What the start of a kernel takes. With less left, a warning is due however full the limit is."""


@dataclass(frozen=True)
class ProcessLimit:
    """One kind of limit that `ulimit` sets, for the process of ours that is nearest to it."""

    resource: Annotated[
        Rlimit,
        About(
            "`address_space` (-v) and `data` (-d) are in bytes, and count memory that is only "
            "reserved. `processes` (-u) counts all of the user's threads.",
            label="resource",
        ),
    ]
    used: Annotated[
        int | None,
        About(
            "What counts against the limit.",
            history="process_limit_used:{}",
            metric="process_limit_used",
            role="used",
        ),
    ]
    limit: Annotated[
        int, About("The process's soft limit.", metric="process_limit_size", role="limit")
    ]
    level: Level
    consumer: Annotated[
        Consumer | None,
        About(
            "What the process belongs to. For `processes`, what has the most threads.",
            role="consumer",
        ),
    ]
    pid: Annotated[int | None, About("The process. Null for `processes`.")]
    program: Annotated[str | None, About("The script, module or executable that it runs.")]


class Standing(NamedTuple):
    used: int | None
    limit: int


class ProcessLimitsReading(NamedTuple):
    by_pid: Mapping[int, Mapping[Rlimit, Standing]] = {}
    """Use is None for `processes`, which is counted for the user as a whole."""
    nearest: Mapping[Rlimit, ProcessUse] = {}
    strangers_threads: int | None = None
    """Those of the same user that are not ours."""


class ProcessLimitsReader(Reader[ProcessLimitsReading]):
    source = "ulimit"

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._reading = ProcessLimitsReading()
        self._as_read: dict[int, Process] = {}
        self._strangers = SlowCall[int | None]("ulimit", None, clock=sources.clock)
        self._count_cost = 0.0

    @staticmethod
    def nothing() -> ProcessLimitsReading:
        return ProcessLimitsReading()

    def read(
        self, sample: Sample, problems: list[Problem], patience: float
    ) -> ProcessLimitsReading:
        scan = sample.scan
        if not rlimits.CAN_LIMIT or not scan.processes:
            return ProcessLimitsReading()
        # A server with no descriptor left cannot scan, and that is when its own figure matters.
        due = self._changed(scan) if not scan.age else scan.processes[:1]
        by_pid = {pid: each for pid, each in self._reading.by_pid.items() if pid in self._as_read}
        by_pid |= {use.process.pid: _read(use.process) for use in due}
        nearest = self._reading.nearest if scan.age else _nearest(by_pid, scan)
        if use := nearest.get("processes"):
            self._count_strangers(scan, by_pid[use.process.pid].get("processes"), patience)
        self._reading = ProcessLimitsReading(by_pid, nearest, self._strangers.value)
        return self._reading

    def close(self) -> None:
        self._strangers.close()

    def _changed(self, scan: Scan) -> list[ProcessUse]:
        """A process that has not run has neither opened a file nor moved its own limits."""
        changed = [u for u in scan.processes if self._as_read.get(u.process.pid) != u.process]
        due = heapq.nlargest(_MOST_READ_AT_ONCE, changed, key=lambda use: use.process.mapped)
        living = {use.process.pid for use in scan.processes}
        self._as_read = {pid: each for pid, each in self._as_read.items() if pid in living}
        self._as_read |= {use.process.pid: use.process for use in due}
        return due

    def _count_strangers(self, scan: Scan, standing: Standing | None, patience: float) -> None:
        def count() -> int:
            started, threads = time.thread_time(), rlimits.count_threads_of_user()
            self._count_cost = time.thread_time() - started
            ours = {use.process.pid for use in scan.processes}
            ours |= {zombie.pid for zombie in scan.zombies}
            return sum(count for pid, count in threads.items() if pid not in ours)

        is_far = (
            standing and (self._strangers.value or 0) + _our_threads(scan) < standing.limit / 10
        )
        every = _COUNT_FAR_FROM_LIMIT_EVERY_SECONDS if is_far else _COUNT_EVERY_SECONDS
        self._strangers.every = max(every, self._count_cost / _COUNTING_CORES)
        self._strangers.start(count, patience if self._strangers.value is None else 0)


def _read(process: Process) -> dict[Rlimit, Standing]:
    limits = rlimits.read_limits(process.pid)
    if os.getuid() == 0:  # Linux does not hold root to this one.
        limits.pop("processes", None)
    used = {
        "address_space": process.mapped,
        "data": process.data,
        "open_files": rlimits.count_open_files(process.pid),
    }
    return {name: Standing(used.get(name), limit) for name, limit in limits.items()}


def _nearest(
    by_pid: Mapping[int, Mapping[Rlimit, Standing]], scan: Scan
) -> dict[Rlimit, ProcessUse]:
    nearest: dict[Rlimit, tuple[float, ProcessUse]] = {}
    for use in scan.processes:
        for name, (used, limit) in by_pid.get(use.process.pid, {}).items():
            # Where use is the same for all, the lowest limit is the nearest.
            closeness = (used or 1) / (limit or 1)
            if name not in nearest or closeness > nearest[name][0]:
                nearest[name] = closeness, use
    return {name: use for name, (_, use) in nearest.items()}


def _our_threads(scan: Scan) -> int:
    return sum(use.process.threads for use in scan.processes) + len(scan.zombies)


def standings_of(pid: int, sample: Sample) -> dict[Rlimit, Standing]:
    """Return one process's use and limit, for each limit that it has."""
    reading = sample.reading(ProcessLimitsReader)
    standings = dict(reading.by_pid.get(pid, {}))
    if "processes" in standings and reading.strangers_threads is not None:
        used = reading.strangers_threads + _our_threads(sample.scan)
        standings["processes"] = standings["processes"]._replace(used=used)
    return standings


class ProcessLimitsModel:
    def derive(
        self, sample: Sample, work: Work, previous: tuple[ProcessLimit, ...] | None
    ) -> tuple[ProcessLimit, ...]:
        levels = {each.resource: each.level for each in previous or ()}
        nearest = sample.reading(ProcessLimitsReader).nearest
        return tuple(
            _derive(name, use, standing, sample, work, levels.get(name, "ok"))
            for name in get_args(Rlimit)
            if (use := nearest.get(name))
            and (standing := standings_of(use.process.pid, sample).get(name))
        )


def _derive(
    name: Rlimit, use: ProcessUse, standing: Standing, sample: Sample, work: Work, previous: Level
) -> ProcessLimit:
    (used, limit), pid = standing, use.process.pid
    level = level_of(fullness(used, limit), previous, sample.thresholds)
    needed = _FOR_ANOTHER_KERNEL.get(name, 0) * (1 if previous == "ok" else ROOM_TO_RECOVER)
    starts_kernels = name == "processes" or pid == sample.scan.root_pid
    if used is not None and starts_kernels and limit - used < needed:
        level = worst(level, "warning")
    if name == "processes":
        return ProcessLimit(name, used, limit, level, _most_threads(sample, work), None, None)
    trees = work.trees.values()
    tree = work.trees.get(pid) or next((each for each in trees if use in each.processes), None)
    program = program_name(use, sample.scan.programs)
    return ProcessLimit(name, used, limit, level, tree and consumer_of(tree), pid, program)


def _most_threads(sample: Sample, work: Work) -> Consumer | None:
    strangers = sample.reading(ProcessLimitsReader).strangers_threads or 0
    if strangers > work.totals.threads:
        return Consumer("other", None, threads=strangers)
    # The server's own threads are of no use to name, since its user cannot end them.
    tree = max(
        work.trees.values(), key=lambda t: (t.kind != "server", t.totals.threads), default=None
    )
    return tree and consumer_of(tree)
