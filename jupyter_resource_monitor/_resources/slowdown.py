"""How much of its time our work spends waiting, and for what."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, NamedTuple

from .._common.figures import About, Level
from .._common.problems import Problem
from .._common.slow_calls import SlowCall
from .._common.units import MIB
from .._os.cgroup.pressure import Pressure
from .._os.system import Paging
from .._processes.consumers import Consumer, consumer_of
from .._processes.scan import Wait
from .._processes.trees import Tree
from .._processes.work import Work
from .cpu import Cpu, CpuModel
from .memory.reader import MemoryReader
from .resource import Reader, Sample, Sources

Cause = Literal["throttled", "machine_busy", "swapping", "thrashing", "disk"]

_NAMED_FROM, _ENDS_BELOW = 0.35, 0.15
_LASTING_SECONDS, _RECENT_SECONDS, _MEAN_OVER_SECONDS = 8, 3, 12
_LONGEST_STEP_SECONDS = 2.5
"""A sample counts for no more than this, so that one after a long rest cannot decide alone."""
_NOTABLE_SWAP = 16 * MIB
_PASSES_TO_THRASH = 1.5
"""How many times over a mapped file must have been read back. One pass is ordinary reading."""


@dataclass(frozen=True)
class Slowdown:
    """What has been holding up our work for some seconds, if anything."""

    cause: Annotated[Cause | None, About("Null while nothing is.", metric="slowdown_cause")]
    waiting: Annotated[
        float | None,
        About(
            "The share of its time that the work spent waiting for that reason. It is 0 with no "
            "cause, and null where the system keeps no wait times.",
            "fraction",
            history="slowdown_waiting",
            metric="slowdown_waiting_ratio",
        ),
    ]
    level: Level
    consumer: Annotated[Consumer | None, About("What waits the most.", role="consumer")] = None
    own_threads: Annotated[
        int | None,
        About(
            "For `machine_busy`: how many threads of ours want a core, if it is mostly they that "
            "crowd each other out. Null if other programs do.",
            "count",
        ),
    ] = None


class SlowdownReading(NamedTuple):
    pressure: Pressure | None = None
    paging: Paging | None = None
    largest_mapped_file: int | None = None
    """Of the process that pages in the most."""


class SlowdownReader(Reader[SlowdownReading]):
    source = "slowdown"

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._mapped = SlowCall[int | None]("mapped files", None, every=2, clock=sources.clock)

    @staticmethod
    def nothing() -> SlowdownReading:
        return SlowdownReading()

    def read(self, sample: Sample, problems: list[Problem], patience: float) -> SlowdownReading:
        system, waits = self.sources.system, sample.scan.waits
        if not waits:  # Nothing of ours is at work.
            return SlowdownReading()
        pid = max(waits, key=lambda pid: waits[pid].paged_in)
        if waits[pid].paged_in:
            self._mapped.start(partial(system.largest_mapped_file, pid))
        return SlowdownReading(self.sources.cgroups.pressure(), system.paging(), self._mapped.value)

    def close(self) -> None:
        self._mapped.close()


class _Spell:
    """One kind of waiting, since it last began."""

    def __init__(self) -> None:
        self._steps: deque[tuple[float, float]] = deque()
        self.is_named = False
        self.consumer: Consumer | None = None

    def add(self, seconds: float, fraction: float, tree: Tree | None) -> None:
        if self._steps or fraction >= _ENDS_BELOW:
            self._steps.appendleft((min(seconds, _LONGEST_STEP_SECONDS), fraction))
        if tree and fraction >= _ENDS_BELOW:
            self.consumer = consumer_of(tree)
        if self.mean(_RECENT_SECONDS) < _ENDS_BELOW:
            self._steps.clear()
        while self._length - (self._steps[-1][0] if self._steps else 0) >= _MEAN_OVER_SECONDS:
            self._steps.pop()
        lasts = self._length >= _LASTING_SECONDS
        self.is_named = lasts and (self.is_named or min(self.mean(), fraction) >= _NAMED_FROM)

    def mean(self, over: float = _MEAN_OVER_SECONDS) -> float:
        total = length = 0.0
        for seconds, fraction in self._steps:
            counted = min(seconds, over - length)
            total, length = total + counted * fraction, length + counted
        return total / length if length else 0

    @property
    def _length(self) -> float:
        return sum(seconds for seconds, _ in self._steps)


class SlowdownModel:
    def __init__(self) -> None:
        self._cpu, self._core, self._storage = CpuModel(), _Spell(), _Spell()
        self._before: tuple[float, SlowdownReading] | None = None
        self._swapping = _Spell()
        self._reread = 0.0
        """How many bytes of mapped files were read back since the wait for storage began."""

    def derive(self, sample: Sample, work: Work, previous: Slowdown | None) -> Slowdown:
        cpu, reading = self._cpu.derive(sample, work, None), sample.reading(SlowdownReader)
        clock, before = self._before or (sample.clock, reading)
        self._before, seconds = (sample.clock, reading), sample.clock - clock
        if sample.scan.waits is None:
            cause: Cause | None = None if cpu.level == "ok" else "throttled"
            return Slowdown(cause, None, cpu.level, cpu.biggest_consumer if cause else None)
        trees = [tree for tree in work.trees.values() if tree.kind != "server"]
        waits = [(sample.scan.wait_of(tree.processes), tree) for tree in trees]
        if seconds > 0:
            self._follow(waits, work, before, reading, seconds)

        # The means take seconds to fall, but once all work has ended, nothing is being held up.
        if not any(any(wait) for wait, _ in waits) and not any(k.active for k in work.kernels):
            return Slowdown(None, 0, "ok")
        core, storage = self._core, self._storage
        if storage.is_named and storage.mean() > core.mean():
            cause = self._storage_cause(sample)
            # Reading a large file is ordinary work, so this cause is told but is no warning.
            level: Level = "ok" if cause == "disk" else "warning"
            return Slowdown(cause, round(storage.mean(), 3), level, storage.consumer)
        if cpu.level != "ok" and core.mean():
            return Slowdown("throttled", round(core.mean(), 3), "warning", core.consumer)
        # Under a quota that is starting to throttle, the CPU's level is about to say so.
        if core.is_named and (cpu.throttled or 0) < _NAMED_FROM:
            threads = _own_crowd([wait for wait, _ in waits], work, cpu)
            if previous and all(wait.core_fraction < _ENDS_BELOW for wait, _ in waits):
                threads = previous.own_threads  # The blame stays with those who caused the wait.
            return Slowdown(
                "machine_busy", round(core.mean(), 3), "warning", core.consumer, threads
            )
        return Slowdown(None, 0, "ok")

    def _follow(
        self,
        waits: list[tuple[Wait, Tree]],
        work: Work,
        before: SlowdownReading,
        now: SlowdownReading,
        seconds: float,
    ) -> None:
        core, starved = max(waits, key=lambda w: (w[0].core_fraction, w[0].running), default=_IDLE)
        wait, held = max(waits, key=lambda w: (w[0].storage_fraction, w[0].running), default=_IDLE)
        for_core, for_storage = core.core_fraction, wait.storage_fraction
        if pressure := _our_pressure(before.pressure, now.pressure, seconds, work):
            for_core = min(max(for_core, pressure.cpu_full), pressure.cpu_some, 1)
            for_storage = max(for_storage, pressure.memory_full, pressure.io_full)
            # Pressure is a mean over the cores in use: those that compute, and the one that waits.
            cores = pressure.cpu_seconds + 1
            for_storage = min(for_storage, (pressure.memory_some + pressure.io_some) * cores, 1)
        self._core.add(seconds, for_core, starved)
        self._storage.add(seconds, for_storage, held)

        swapped = reread = 0.0
        if before.paging and now.paging:
            swapped, reread = (b - a for a, b in zip(before.paging, now.paging, strict=True))
        # The machine's counters include strangers, so they count only beside our own figures.
        is_swapping = (
            held is not None
            and (held.totals.swap or 0) >= _NOTABLE_SWAP
            and wait.faults > 0
            and swapped > (wait.paged_in + wait.transferred) * seconds / 2
        )
        self._swapping.add(seconds, is_swapping, None)
        self._reread += min(reread, wait.paged_in * seconds)
        if not self._storage.mean():
            self._reread = 0

    def _storage_cause(self, sample: Sample) -> Cause:
        if self._swapping.mean() >= _NAMED_FROM:
            return "swapping"
        mapped = sample.reading(SlowdownReader).largest_mapped_file
        # Past `memory.high`, Linux puts work to sleep in a way that looks like a wait for a disk.
        is_held_back = any(
            not kills and charge and charge.used >= limit
            for limit, kills, charge, *_ in sample.reading(MemoryReader).limits
        )
        is_reread = mapped and self._reread > mapped * _PASSES_TO_THRASH
        return "thrashing" if is_reread or is_held_back else "disk"


_IDLE: tuple[Wait, Tree | None] = (Wait(), None)


def _our_pressure(
    before: Pressure | None, now: Pressure | None, seconds: float, work: Work
) -> Pressure | None:
    """Return the cgroup's pressure as rates, if the work in that cgroup is our own."""
    if before is None or now is None:
        return None
    rates = Pressure(*(max(b - a, 0) / seconds for a, b in zip(before, now, strict=True)))
    server = sum(tree.totals.cpu or 0 for tree in work.trees.values() if tree.kind == "server")
    ours = (work.totals.cpu or 0) - server
    return rates if abs(rates.cpu_seconds - server - ours) < ours / 4 else None


def _own_crowd(waits: list[Wait], work: Work, cpu: Cpu) -> int | None:
    threads = round(sum(wait.running + wait.for_core for wait in waits))
    is_ours = threads > 1 and (cpu.others or 0) < (work.totals.cpu or 0) / 2
    return threads if is_ours else None
