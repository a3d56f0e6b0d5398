"""Each GPU's figures, how full its memory is, and whose that memory is."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from .._sources.gpu.reading import GpuReading
from .attribution import Tree
from .consumers import consumer_of
from .gpu_holdings import GpuHoldings
from .levels import fullness, level_of
from .snapshot import Consumer, Gpu, Kernel


def derive_gpus(
    holdings: GpuHoldings,
    trees: Collection[Tree],
    kernels: Sequence[Kernel],
    previous: Sequence[Gpu],
) -> tuple[Gpu, ...]:
    levels = {gpu.label: gpu.level for gpu in previous}
    idle = {kernel.id for kernel in kernels if not kernel.active}

    def is_idle_kernel(consumer: Consumer) -> bool:
        return consumer.kind == "kernel" and consumer.kernel_id in idle

    gpus = []
    for gpu in holdings.gpus:
        label = f"{gpu.number}.{gpu.slice.number}" if gpu.slice else str(gpu.number)
        own = holdings.of(holdings.users, [gpu])
        holders = _holders(holdings, gpu, trees) if own else []
        biggest = holders[0] if holders else None
        gpus.append(
            Gpu(
                index=gpu.number,
                mig_index=gpu.slice.number if gpu.slice else None,
                label=label,
                uuid=gpu.uuid,
                name=gpu.name,
                memory_used=gpu.memory_used,
                memory_total=gpu.memory_total,
                memory_own=own,
                memory_others=None
                if own is None or gpu.memory_used is None
                else max(gpu.memory_used - own, 0),
                utilization=gpu.utilization,
                temperature=gpu.temperature,
                power=gpu.power,
                power_limit=gpu.power_limit,
                level=level_of(
                    fullness(gpu.memory_used, gpu.memory_total), levels.get(label, "ok")
                ),
                best_to_free=next(filter(is_idle_kernel, holders), biggest),
                biggest_consumer=biggest,
            )
        )
    return tuple(gpus)


def _holders(holdings: GpuHoldings, gpu: GpuReading, trees: Collection[Tree]) -> list[Consumer]:
    """Return whatever of ours holds memory on this GPU, biggest first."""
    holders = [
        replace(consumer_of(tree), gpu_memory=size)
        for tree in trees
        if (size := holdings.of(tree.processes, [gpu]))
    ]
    return sorted(holders, key=lambda consumer: -(consumer.gpu_memory or 0))
