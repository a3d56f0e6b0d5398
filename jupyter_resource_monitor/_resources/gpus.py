"""Each GPU's figures, how full its memory is, and whose that memory is."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from .._common.figures import About, Level
from .._common.problems import Problem
from .._os.gpu.reading import GpuReading, VendorName
from .._os.gpu.source import Demand, GpuSource
from .._processes.consumers import Consumer, consumer_of
from .._processes.gpu_memory import GpuHoldings
from .._processes.kernels import ACTIVE_CORES
from .._processes.trees import Tree
from .._processes.work import Work
from .levels import fullness, level_of
from .resource import Reader, Sample, Sources


@dataclass(frozen=True)
class Gpu:
    """One of our GPUs or MIG slices, with the use of all programs on it."""

    index: Annotated[int, About("Its place among its vendor's GPUs: NVML's index, or ROCm's.")]
    vendor: Annotated[VendorName, About("Who made it.")]
    shares_system_memory: Annotated[
        bool,
        About(
            "It has no memory of its own, as an integrated GPU or NVIDIA's GB10. What it holds is "
            "not part of `memory.used`, but lowers `memory.available`."
        ),
    ]
    mig_index: Annotated[
        int | None, About("Which MIG slice of the GPU `index`. Null for a whole GPU.")
    ]
    label: Annotated[
        str,
        re.compile(r"[a-z]{0,8}[0-9]{1,3}(\.[0-9]{1,3})?"),
        About(
            "Tells it from the others: `1`, `1.0` for a slice, or `amd1` beside NVIDIA's.",
            label="gpu",
        ),
    ]
    uuid: Annotated[str | None, About("As its driver gives it.")]
    name: Annotated[str | None, About("The model.")]
    memory_used: Annotated[
        int | None,
        About(
            "Allocated by all programs.",
            "bytes",
            history="gpu{}_memory_used",
            metric="gpu_memory_used_bytes",
            role="used",
        ),
    ]
    memory_total: Annotated[
        int | None,
        About(
            "Installed memory. For one that shares the system's, what it holds and could yet take.",
            "bytes",
            metric="gpu_memory_total_bytes",
            role="limit",
        ),
    ]
    memory_own: Annotated[
        int | None, About("Held by our processes.", "bytes", metric="gpu_memory_own_bytes")
    ]
    memory_others: Annotated[int | None, About("Held by all else.", "bytes")]
    preallocated: Annotated[
        bool,
        About(
            "Most of it is held by a process of ours that has loaded TensorFlow or JAX, which take "
            "that much at their start whether or not they need it."
        ),
    ]
    utilization: Annotated[
        float | None,
        About(
            "The fraction of time in which it was computing.",
            "fraction",
            history="gpu{}_utilization",
            metric="gpu_utilization_ratio",
        ),
    ]
    temperature: Annotated[
        float | None, About("In degrees Celsius. A slice has its GPU's, as for power.")
    ]
    power: Annotated[float | None, About("What it draws.", "watts")]
    power_limit: Annotated[float | None, About("The most that it may draw.", "watts")]
    level: Level
    best_to_free: Annotated[
        Consumer | None,
        About(
            "The idle kernel that holds the most of it, or else whatever of ours does. Its "
            "`gpu_memory` is on this GPU.",
            role="consumer",
        ),
    ]
    biggest_consumer: Annotated[
        Consumer | None,
        About("Whatever of ours holds the most of it. Its `gpu_memory` is on this GPU."),
    ]


class GpusReader(Reader[Sequence[GpuReading]]):
    source = "gpus"
    may_wait = True

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._gpus = GpuSource(sources.environment, sources.clock, root=sources.root)

    @staticmethod
    def nothing() -> Sequence[GpuReading]:
        return ()

    def read(
        self, sample: Sample, problems: list[Problem], patience: float
    ) -> Sequence[GpuReading]:
        if not (self.sources.plan.with_gpus and self._gpus.may_have_any):
            return ()
        processes = sample.scan.processes
        pids = {sample.scan.root_pid, *(use.process.pid for use in processes)}
        if sample.watched is None:
            return self._gpus.read(problems, patience, pids)
        others = (use for use in processes if use.process.pid != sample.scan.root_pid)
        working = any((use.cpu or 0) >= ACTIVE_CORES for use in others)
        return self._gpus.read(problems, patience, pids, Demand(sample.watched, working))

    def close(self) -> None:
        self._gpus.close()


class GpusModel:
    def derive(
        self, sample: Sample, work: Work, previous: tuple[Gpu, ...] | None
    ) -> tuple[Gpu, ...]:
        levels = {gpu.label: gpu.level for gpu in previous or ()}
        return tuple(_derive(gpu, sample, work, levels) for gpu in work.gpu_holdings.gpus)


def _derive(gpu: GpuReading, sample: Sample, work: Work, levels: Mapping[str, Level]) -> Gpu:
    holdings, used, total = work.gpu_holdings, gpu.memory_used, gpu.memory_total
    own = holdings.of(holdings.users, [gpu])
    full = fullness(used, total)
    if gpu.shares_system_memory:
        total = _within_reach(gpu, sample.machine.memory_available)
        # One shortage gets one warning, which is Memory's unless the GPU holds more of ours.
        is_main_use = total == gpu.memory_total or (own or 0) > (work.totals.memory or 0)
        full = fullness(used, total) if own and is_main_use else 0
    holders = _holders(holdings, gpu, work.trees.values()) if own else []
    idle_ids = {kernel.id for kernel in work.kernels if not kernel.active}
    idle = [each for each in holders if each.kind == "kernel" and each.kernel_id in idle_ids]
    return Gpu(
        index=gpu.number,
        mig_index=gpu.slice.number if gpu.slice else None,
        vendor=gpu.vendor,
        shares_system_memory=gpu.shares_system_memory,
        label=gpu.label,
        uuid=gpu.uuid,
        name=gpu.name,
        memory_used=used,
        memory_total=total,
        memory_own=own,
        memory_others=None if own is None or used is None else max(used - own, 0),
        preallocated=any(use.process.pid == gpu.preallocator for use in holdings.users),
        utilization=gpu.utilization,
        temperature=gpu.temperature,
        power=gpu.power,
        power_limit=gpu.power_limit,
        level=level_of(full, levels.get(gpu.label, "ok"), sample.thresholds),
        best_to_free=next(iter(idle or holders), None),
        biggest_consumer=next(iter(holders), None),
    )


def _within_reach(gpu: GpuReading, available: int | None) -> int | None:
    if gpu.memory_used is None or available is None:
        return gpu.memory_total
    reach = gpu.memory_used + gpu.reserved_free + available
    return min(reach, gpu.memory_total or reach)


def _holders(holdings: GpuHoldings, gpu: GpuReading, trees: Collection[Tree]) -> list[Consumer]:
    """Return whatever of ours holds memory on this GPU, biggest first."""
    holders = [
        replace(consumer_of(tree), gpu_memory=size)
        for tree in trees
        if (size := holdings.of(tree.processes, [gpu]))
    ]
    return sorted(holders, key=lambda consumer: -(consumer.gpu_memory or 0))
