"""Each GPU's figures, and how full its memory is."""

from __future__ import annotations

from collections.abc import Sequence

from .._sources.nvml import GpuReading
from .levels import level_of
from .snapshot import Gpu


def derive_gpus(readings: Sequence[GpuReading], previous: Sequence[Gpu]) -> tuple[Gpu, ...]:
    levels = {gpu.index: gpu.level for gpu in previous}
    return tuple(
        Gpu(
            index=gpu.number,
            uuid=gpu.uuid,
            name=gpu.name,
            memory_used=gpu.memory_used,
            memory_total=gpu.memory_total,
            utilization=gpu.utilization,
            level=level_of(
                (gpu.memory_used or 0) / (gpu.memory_total or 1), levels.get(gpu.number, "ok")
            ),
        )
        for gpu in readings
    )
