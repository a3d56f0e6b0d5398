"""What is kept of each observation, for a day."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .._model.builder import Observation
from .timeline import Rows, Timeline

# A column takes at most 30 kB, so these limits keep the whole under 10 MiB.
_MOST_KERNELS = 64
_MOST_SERVER_COLUMNS = 64
_SERVER_COLUMNS = ("memory_used", "memory_peak", "memory_limit", "cpu_used", "cpu_limit")
_KERNEL_COLUMNS = ("memory_used", "memory_peak", "memory_ceiling", "cpu_used", "cpu_seconds")


class Column(NamedTuple):
    name: str
    kernel_id: str | None = None


class _KernelRecord(NamedTuple):
    paths: tuple[str, ...]
    cpu_seconds: float


class History:
    def __init__(self) -> None:
        self._timeline = Timeline[Column]()
        self._previous: tuple[float, float] | None = None
        self._server_columns = {name: Column(name) for name in _SERVER_COLUMNS}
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
        for info, kernel in now.kernels:
            record = self._kernels.get(info.id) or self._make_room(now)
            if record is None:
                continue
            cpu_seconds = record.cpu_seconds + (kernel.cpu or 0) * elapsed
            self._kernels[info.id] = _KernelRecord(info.paths or record.paths, cpu_seconds)
            if kernel.memory is not None and info.pid is not None:
                totals = now.trees[info.pid].totals
                peak = kernel.memory + totals.overshoot
                ceiling = kernel.memory + totals.possible_overshoot
                figures = (kernel.memory, peak, ceiling, kernel.cpu, round(cpu_seconds, 3))
                for name, value in zip(_KERNEL_COLUMNS, figures, strict=True):
                    values[Column(name, info.id)] = value
        self._timeline.append(now.snapshot.time, values)

    def paths_of(self, kernel_id: str) -> tuple[str, ...] | None:
        """None for a kernel that has no history."""
        record = self._kernels.get(kernel_id)
        return record.paths if record else None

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
        """The oldest kernel that has gone gives way to a new one."""
        if len(self._kernels) >= _MOST_KERNELS:
            running = {kernel.id for kernel in now.sample.kernels}
            oldest = next(
                (kernel_id for kernel_id in self._kernels if kernel_id not in running), None
            )
            if oldest is None:
                return None
            del self._kernels[oldest]
            self._timeline.drop(_columns_of(oldest))
        return _KernelRecord((), 0)


def _columns_of(kernel_id: str) -> list[Column]:
    return [Column(name, kernel_id) for name in _KERNEL_COLUMNS]


def _server_figures(now: Observation) -> Iterator[tuple[str, float | None]]:
    snapshot = now.snapshot
    memory, cpu = snapshot.memory, snapshot.cpu
    peak = None if memory.used is None else min(memory.used + now.ours.overshoot, memory.peak or 0)
    yield from zip(
        _SERVER_COLUMNS, (memory.used, peak, memory.limit, cpu.used, cpu.limit), strict=True
    )
    yield "pids_used", snapshot.pids.used
    yield "network_send_rate", snapshot.network.send_rate
    yield "network_receive_rate", snapshot.network.receive_rate
    if snapshot.deadline:
        yield "deadline", snapshot.deadline.time
    for disk in snapshot.disks:
        yield f"disk_used:{disk.path}", disk.used
    for gpu in snapshot.gpus:
        yield f"gpu{gpu.label}_memory_used", gpu.memory_used
        yield f"gpu{gpu.label}_utilization", gpu.utilization
