"""Each kernel's figures, summed over its process and that process's descendants."""

from __future__ import annotations

from collections.abc import Mapping

from .._sources.quantities import MIB
from .attribution import Tree
from .sample import KernelInfo, Sample
from .snapshot import Kernel
from .totals import Totals

ACTIVE_CORES = 0.05
_ACTIVE_GROWTH = 2 * MIB


class KernelsModel:
    def __init__(self) -> None:
        # By PID too, so that a restarted kernel starts a new peak.
        self._previous: dict[tuple[str, int | None], Kernel] = {}

    def update(self, sample: Sample, trees: Mapping[int, Tree]) -> tuple[Kernel, ...]:
        self._previous = {
            (info.id, info.pid): _derive(
                info, trees.get(info.pid or 0), self._previous.get((info.id, info.pid)), sample.time
            )
            for info in sample.kernels
        }
        return tuple(self._previous.values())


def _derive(info: KernelInfo, tree: Tree | None, previous: Kernel | None, time: float) -> Kernel:
    totals = tree.totals if tree else Totals()
    peak, growth = None, 0
    if totals.memory is not None:
        peak = totals.memory + totals.overshoot
        if previous and previous.memory is not None:
            peak = max(peak, previous.peak_memory or 0)
            growth = totals.memory - previous.memory
    # Jupyter's state is only a hint: control messages reset it to idle in mid-cell.
    working = (totals.cpu or 0) >= ACTIVE_CORES or growth >= _ACTIVE_GROWTH
    active = info.state == "busy" or working
    idle_since = (previous.idle_since if previous else info.last_message) or time
    return Kernel(
        id=info.id,
        name=info.name,
        paths=info.paths,
        state=info.state,
        active=active,
        remote=info.remote,
        memory=totals.memory,
        peak_memory=peak,
        cpu=totals.cpu,
        gpu_memory=None,
        process_count=len(tree.processes) if tree else None,
        connections=info.connections,
        idle_since=None if active else round(max(idle_since, info.last_message or 0), 3),
    )
