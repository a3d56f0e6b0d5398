"""Each GPU's figures, how full its memory is, and whose that memory is."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from .._sources.gpu.reading import GpuReading
from .attribution import Tree
from .consumers import consumer_of
from .gpu_holdings import GpuHoldings
from .levels import level_of
from .snapshot import Consumer, Gpu, Kernel


def derive_gpus(
    holdings: GpuHoldings,
    trees: Collection[Tree],
    kernels: Sequence[Kernel],
    previous: Sequence[Gpu],
) -> tuple[Gpu, ...]:
    levels = {gpu.label: gpu.level for gpu in previous}
    idle = {kernel.id for kernel in kernels if not kernel.active}
    gpus = []
    for gpu in holdings.gpus:
        label = f"{gpu.number}.{gpu.slice.number}" if gpu.slice else str(gpu.number)
        own = holdings.of(holdings.users, [gpu])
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
                    (gpu.memory_used or 0) / (gpu.memory_total or 1), levels.get(label, "ok")
                ),
                best_to_free=_best_to_free(holdings, gpu, trees, idle) if own else None,
            )
        )
    return tuple(gpus)


def _best_to_free(
    holdings: GpuHoldings, gpu: GpuReading, trees: Collection[Tree], idle: Collection[str]
) -> Consumer | None:
    """The idle kernel that holds the most, or failing that, whatever of ours does."""

    def rank(held: tuple[int, Tree]) -> tuple[bool, int]:
        size, tree = held
        return tree.kind == "kernel" and tree.kernel is not None and tree.kernel.id in idle, size

    holders = [(size, tree) for tree in trees if (size := holdings.of(tree.processes, [gpu]))]
    if not holders:
        return None
    size, tree = max(holders, key=rank)
    return replace(consumer_of(tree), gpu_memory=size)
