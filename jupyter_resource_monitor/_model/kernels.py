"""Each kernel's figures, summed over its process and that process's descendants."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf
from typing import Literal

from .._sources.gpu.reading import GpuReading
from .._sources.quantities import MIB
from .attribution import Tree
from .gpu_holdings import GpuHoldings
from .roles import roles
from .sample import KernelInfo, Sample
from .snapshot import Kernel
from .totals import Totals

ACTIVE_CORES = 0.05
_ACTIVE_GROWTH = 2 * MIB
_IDLE_GPU = 0.05
_NEARLY_ALL = 0.9
_STALLED_SECONDS = 120


class KernelsModel:
    def __init__(self) -> None:
        # By PID too, so that a restarted kernel starts a new peak.
        self._kernels: dict[tuple[str, int | None], _KernelModel] = {}

    def update(
        self, sample: Sample, trees: Mapping[int, Tree], holdings: GpuHoldings
    ) -> tuple[Kernel, ...]:
        keys = [(info.id, info.pid) for info in sample.kernels]
        self._kernels = {key: self._kernels.get(key) or _KernelModel() for key in keys}
        return tuple(
            self._kernels[key].update(info, trees.get(info.pid or 0), sample, holdings)
            for key, info in zip(keys, sample.kernels, strict=True)
        )


class _KernelModel:
    def __init__(self) -> None:
        self._previous: Kernel | None = None
        self._stalled_since: float | None = None

    def update(
        self, info: KernelInfo, tree: Tree | None, sample: Sample, holdings: GpuHoldings
    ) -> Kernel:
        previous, totals = self._previous, tree.totals if tree else Totals()
        peak, growth = None, 0
        if totals.memory is not None:
            peak = totals.memory + totals.overshoot
            if previous and previous.memory is not None:
                peak = max(peak, previous.peak_memory or 0)
                growth = totals.memory - previous.memory
        # Jupyter's state is only a hint: control messages reset it to idle in mid-cell.
        active = (
            info.state == "busy"
            or (totals.cpu or 0) >= ACTIVE_CORES
            or growth >= _ACTIVE_GROWTH
            or (tree is not None and _keeps_a_gpu_busy(tree, holdings))
        )
        children = tree.processes[1:] if tree else ()
        kinds = (
            list(roles(tree.processes, sample.scan.programs).values())[1:]
            if children and tree
            else []
        )
        # Jupyter signals a kernel's process group, so a shutdown may not reach the others.
        detached = [
            use for use in children if tree and use.process.group != tree.processes[0].process.group
        ]
        idle_since = (previous.idle_since if previous else info.last_message) or sample.time
        gpus = holdings.used_by(tree.processes) if tree else []
        self._previous = Kernel(
            id=info.id,
            name=info.name,
            paths=info.paths,
            state=info.state,
            active=active,
            remote=info.remote,
            memory=totals.memory,
            peak_memory=peak,
            cpu=totals.rounded_cpu,
            gpu_memory=tree.gpu_memory if tree else None,
            process_count=len(tree.processes) if tree else None,
            worker_count=kinds.count("worker") if tree else None,
            program_count=kinds.count("program") + kinds.count("shell") if tree else None,
            detached_memory=sum(use.memory or 0 for use in detached) if tree else None,
            detached_gpu_memory=holdings.of(detached) if tree else None,
            connections=info.connections,
            idle_since=None if active else round(max(idle_since, info.last_message or 0), 3),
            gpu_hint=self._gpu_hint(gpus, active, sample.clock),
        )
        return self._previous

    def _gpu_hint(
        self, gpus: Sequence[GpuReading], active: bool, clock: float
    ) -> Literal["idle", "stalled"] | None:
        unused = all(gpu.utilization is not None and gpu.utilization <= _IDLE_GPU for gpu in gpus)
        if not (gpus and active and unused):
            self._stalled_since = None
            return "idle" if gpus and not active else None
        if self._stalled_since is None:
            self._stalled_since = clock
        return "stalled" if clock - self._stalled_since >= _STALLED_SECONDS else None


def _keeps_a_gpu_busy(tree: Tree, holdings: GpuHoldings) -> bool:
    """Return whether the work on a busy GPU may be this kernel's. NVML does not say whose it is.

    A subprocess can work while its kernel is idle. The kernel's own process is taken to be at
    work only where hardly anything else holds that GPU's memory.
    """
    return any(
        gpu in holdings.used_by(tree.processes[1:])
        or (holdings.of(tree.processes, [gpu]) or 0) >= (gpu.memory_used or inf) * _NEARLY_ALL
        for gpu in holdings.used_by(tree.processes)
        if (gpu.utilization or 0) > _IDLE_GPU
    )
