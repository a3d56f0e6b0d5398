"""The public functions."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from .._config.quantities import parse_bytes
from .._os.rlimits import Rlimit
from .._processes.measuring.tree_meter import TreeMeter
from .._resources.cpu import whole_cores
from .._resources.gpus import GpusReader
from .._resources.process_limits import standings_of
from .._sampling.single_sample import observe_once
from .._sampling.snapshot import Observation, Snapshot
from .results import Gpu, Limits, Measurement, Usage

# What a pool takes for itself and for each worker, with a little to spare. Pools of
# multiprocessing and joblib were measured.
_POOL_THREADS, _THREADS_PER_WORKER = 5, 2
_POOL_FILES, _FILES_PER_WORKER = 16, 2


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
        process_limits={
            name: standing.limit for name, standing in standings_of(os.getpid(), now.sample).items()
        },
    )


def usage() -> Usage:
    """What is used and available now. It takes a fifth of a second, to see the CPU's rate."""
    now = observe_once(rate_over=0.2)
    snapshot, left = now.snapshot, _left_under_ulimits(now)
    rooms = (_memory_left(now), left.get("address_space"), left.get("data"))
    return Usage(
        memory_used=snapshot.memory.used,
        memory_available=min((room for room in rooms if room is not None), default=None),
        cpu_used=snapshot.cpu.used,
        gpus=_gpus(snapshot),
        problems=_problems(snapshot),
    )


def workers(memory_per_worker: int | float | str | None = None) -> int:
    """How many workers fit the limits on CPU, memory, threads and open files: at least 1.

    `memory_per_worker` is in bytes, or a size such as "500M".
    """
    try:
        each = 0 if memory_per_worker is None else parse_bytes(memory_per_worker)
    except ValueError as error:
        raise ValueError(f"memory_per_worker={memory_per_worker!r}: {error}") from None
    now = observe_once(with_gpus=False)
    snapshot, left = now.snapshot, _left_under_ulimits(now)
    counts, pids = [whole_cores(snapshot.cpu.limit)], snapshot.pids
    if each and (memory_left := _memory_left(now)) is not None:
        counts.append(memory_left // each)
    for threads in (left.get("processes"), pids.limit and pids.limit - (pids.used or 0)):
        if threads is not None:
            counts.append((threads - _POOL_THREADS) // _THREADS_PER_WORKER)
    if "open_files" in left:
        counts.append((left["open_files"] - _POOL_FILES) // _FILES_PER_WORKER)
    # Each worker has these limits to itself. If one would not fit, more would only fail too.
    if each > min(left.get("address_space", each), left.get("data", each)):
        counts.append(1)
    return max(min(counts), 1)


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


def _memory_left(now: Observation) -> int | None:
    """Windows' limit includes the page file, which is too slow to plan work on."""
    rooms = (now.snapshot.memory.available, now.sample.machine.memory_available)
    return min((room for room in rooms if room is not None), default=None)


def _left_under_ulimits(now: Observation) -> dict[Rlimit, int]:
    return {
        name: max(limit - used, 0)
        for name, (used, limit) in standings_of(os.getpid(), now.sample).items()
        if used is not None
    }


def _gpus(snapshot: Snapshot) -> tuple[Gpu, ...]:
    return tuple(
        Gpu(
            index=gpu.index,
            uuid=gpu.uuid,
            name=gpu.name,
            memory_total=gpu.memory_total,
            memory_used=gpu.memory_used,
            utilization=gpu.utilization,
            vendor=gpu.vendor,
            shares_system_memory=gpu.shares_system_memory,
        )
        for gpu in snapshot.gpus
    )


def _problems(snapshot: Snapshot) -> tuple[str, ...]:
    return tuple(f"{problem.source}: {problem.message}" for problem in snapshot.problems)
