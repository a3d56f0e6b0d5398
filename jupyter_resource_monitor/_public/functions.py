"""The public functions."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from .._config.quantities import parse_bytes
from .._processes.measuring.tree_meter import TreeMeter
from .._resources.cpu import whole_cores
from .._resources.gpus import GpusReader
from .._sampling.single_sample import observe_once
from .._sampling.snapshot import Snapshot
from .results import Gpu, Limits, Measurement, Usage


def limits() -> Limits:
    """The tightest limits that apply to this process, and where each comes from."""
    now = observe_once()
    memory, cpu = now.snapshot.memory, now.snapshot.cpu
    return Limits(
        memory=memory.limit,
        memory_source=memory.source,
        memory_enforced=memory.enforced,
        cpu=cpu.limit,
        cpu_source=cpu.source,
        cpu_enforced=cpu.enforced,
        gpus=_gpus(now.snapshot),
        gpus_source="host"
        if all(gpu.visible for gpu in now.sample.reading(GpusReader))
        else "environment",
        problems=_problems(now.snapshot),
    )


def usage() -> Usage:
    """What is used and available now. It takes a fifth of a second, to see the CPU's rate."""
    snapshot = observe_once(rate_over=0.2).snapshot
    return Usage(
        memory_used=snapshot.memory.used,
        memory_available=snapshot.memory.available,
        cpu_used=snapshot.cpu.used,
        gpus=_gpus(snapshot),
        problems=_problems(snapshot),
    )


def workers(memory_per_worker: int | float | str | None = None) -> int:
    """How many workers fit both the CPU limit and the memory that is left: at least 1.

    `memory_per_worker` is in bytes, or a size such as "500M".
    """
    try:
        each = 0 if memory_per_worker is None else parse_bytes(memory_per_worker)
    except ValueError as error:
        raise ValueError(f"memory_per_worker={memory_per_worker!r}: {error}") from None
    snapshot = observe_once(with_gpus=False).snapshot
    count, available = whole_cores(snapshot.cpu.limit), snapshot.memory.available
    return count if not each or available is None else max(min(count, available // each), 1)


@contextmanager
def measure() -> Iterator[Measurement]:
    """`with measure() as m:` gives a block's time, peak memory and cores, even if it raises."""
    measurement, meter = Measurement(), TreeMeter(os.getpid())
    try:
        yield measurement
    finally:
        lap = meter.stop()
        measurement.seconds, measurement.cores = lap.seconds, lap.cores
        measurement.start_memory, measurement.peak_memory = lap.start_memory, lap.peak_memory


def _gpus(snapshot: Snapshot) -> tuple[Gpu, ...]:
    return tuple(
        Gpu(
            index=gpu.index,
            uuid=gpu.uuid,
            name=gpu.name,
            memory_total=gpu.memory_total,
            memory_used=gpu.memory_used,
            utilization=gpu.utilization,
        )
        for gpu in snapshot.gpus
    )


def _problems(snapshot: Snapshot) -> tuple[str, ...]:
    return tuple(f"{problem.source}: {problem.message}" for problem in snapshot.problems)
