"""What is kept of each observation, for a week."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from .._common.figures import described, subject_of
from .._processes.kernels import Kernel
from .._processes.workload import KernelInfo
from .._sampling.remote_kernels import RemoteKernel
from .._sampling.snapshot import Observation
from .timeline import Rows, StoredTier, Timeline

# A column takes at most 36 kB, so these limits keep the whole under 18 MiB.
_MOST_KERNELS = 64
_MOST_SERVER_COLUMNS = 64
_OLDEST_REPORT_SECONDS = 6
_FIRST_COLUMNS = ("memory_used", "memory_peak", "memory_limit", "cpu_used", "cpu_limit")
"""The server has these even before its first sample."""
_KERNEL_COLUMNS = (
    *("memory_used", "memory_peak", "memory_ceiling", "cpu_used"),
    *("cpu_seconds", "core_wait_seconds", "storage_wait_seconds"),
)


class Column(NamedTuple):
    name: str
    kernel_id: str | None = None


class _KernelRecord(NamedTuple):
    paths: tuple[str, ...]
    totals: tuple[float, ...] = (0, 0, 0)
    """The last three of its columns, which are running totals."""


class History:
    def __init__(self) -> None:
        self._timeline = Timeline[Column]()
        self._previous: tuple[float, float] | None = None
        self._server_columns = {name: Column(name) for name in _FIRST_COLUMNS}
        self._kernels: dict[str, _KernelRecord] = {}

    def observe(self, now: Observation) -> None:
        sample = now.sample
        then_time, then_clock = self._previous or (sample.time, sample.clock)
        self._previous, elapsed = (sample.time, sample.clock), sample.clock - then_clock
        if sample.time < then_time:
            self._timeline.shift(sample.time - then_time - elapsed)
        values: dict[Column, float | None] = {}
        for name, value in _server_figures(now):
            if (
                name not in self._server_columns
                and len(self._server_columns) < _MOST_SERVER_COLUMNS
            ):
                self._server_columns = self._server_columns | {name: Column(name)}
            if column := self._server_columns.get(name):
                values[column] = value
        remotes = {each.id: each for each in now.snapshot.remote_kernels}
        for info, kernel in now.kernels:
            record = self._kernels.get(info.id) or self._make_room(now)
            if record is None:
                continue
            remote = remotes.get(info.id)
            rates = (
                remote.cpu.used if remote else kernel.cpu,
                kernel.core_wait,
                kernel.storage_wait,
            )
            seconds = [a + (b or 0) * elapsed for a, b in zip(record.totals, rates, strict=True)]
            self._kernels[info.id] = _KernelRecord(info.paths or record.paths, tuple(seconds))
            if sizes := _reported_sizes(now, remote) if info.remote else _sizes(now, info, kernel):
                figures = (*sizes, rates[0], *(round(each, 3) for each in seconds))
                for name, value in zip(_KERNEL_COLUMNS, figures, strict=True):
                    values[Column(name, info.id)] = value
        self._timeline.append(now.snapshot.time, values)

    def export(self) -> tuple[list[StoredTier[Column]], dict[str, tuple[str, ...]]]:
        """Return its rows, and its kernels' notebooks. Any thread may call this."""
        paths = {kernel_id: each.paths for kernel_id, each in dict(self._kernels).items()}
        return self._timeline.export(), paths

    def restore(self, tiers: list[StoredTier[Column]], paths: dict[str, tuple[str, ...]]) -> None:
        """For the thread that calls `observe`."""
        columns = {column for tier in tiers for column in tier.columns}
        earlier = {each.name: each for each in sorted(columns, key=str) if not each.kernel_id}
        self._server_columns = self._server_columns | earlier
        kernels = {kernel_id: _KernelRecord(each) for kernel_id, each in paths.items()}
        self._kernels = kernels | self._kernels
        self._timeline.restore(tiers)

    def paths_of(self, kernel_id: str) -> tuple[str, ...] | None:
        """Return the kernel's notebooks, or None if it has no history."""
        record = self._kernels.get(kernel_id)
        return record.paths if record else None

    def selection(self, since: float) -> Hashable:
        """Return a value that is the same whenever `since` selects the same rows."""
        return self._timeline.selection(since)

    def of_server(
        self, since: float, most_rows: int, *, with_kernels: bool = False
    ) -> Rows[Column]:
        columns = list(self._server_columns.values())
        if with_kernels:
            columns += [Column("memory_used", kernel_id) for kernel_id in list(self._kernels)]
        return self._timeline.read(columns, since, most_rows)

    def of_kernel(self, kernel_id: str, since: float, most_rows: int) -> Rows[Column]:
        return self._timeline.read(_columns_of(kernel_id), since, most_rows)

    def _make_room(self, now: Observation) -> _KernelRecord | None:
        """Return a new record, dropping the oldest ended kernel if needed.

        None if all are running.
        """
        if len(self._kernels) >= _MOST_KERNELS:
            running = {kernel.id for kernel in now.sample.workload.kernels}
            oldest = next(
                (kernel_id for kernel_id in self._kernels if kernel_id not in running), None
            )
            if oldest is None:
                return None
            del self._kernels[oldest]
            self._timeline.drop(_columns_of(oldest))
        return _KernelRecord(())


def _sizes(now: Observation, info: KernelInfo, kernel: Kernel) -> tuple[int, int, int] | None:
    if kernel.memory is None or info.pid is None:
        return None
    totals, size = now.work.trees[info.pid].totals, kernel.memory
    return size, size + totals.overshoot, size + totals.possible_overshoot


def _reported_sizes(now: Observation, remote: RemoteKernel | None) -> tuple[int | None, ...] | None:
    """An idle kernel sends nothing, which leaves a gap."""
    if remote is None or now.snapshot.time - remote.time > _OLDEST_REPORT_SECONDS:
        return None
    return remote.memory.own, remote.memory.own, None


def _columns_of(kernel_id: str) -> list[Column]:
    return [Column(name, kernel_id) for name in _KERNEL_COLUMNS]


def _server_figures(now: Observation) -> Iterator[tuple[str, float | None]]:
    for _, figures in now.snapshot.all_figures():
        subject = subject_of(figures).values()
        for about, value in described(figures, "history"):
            yield str(about.history).format(*subject), value
    # This one is no field of the snapshot, whose peak is the highest since the server started.
    used, highest = now.snapshot.memory.used, now.snapshot.memory.peak or 0
    yield "memory_peak", None if used is None else min(used + now.work.totals.overshoot, highest)
