"""Each kernel's figures, summed over its process and that process's descendants."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Annotated, Literal

from .._common.figures import About
from .._common.units import MIB
from .._os.gpu.reading import GpuReading
from .cell_runs import Run, Running
from .gpu_memory import GpuHoldings
from .roles import roles
from .scan import ProcessUse, Scan
from .totals import Totals
from .trees import Tree
from .workload import KernelInfo

ACTIVE_CORES = 0.05
_BRIEF_SECONDS = 3
"""An idle kernel that uses CPU for less, as to give back memory, is still idle."""
_ACTIVE_GROWTH = 2 * MIB
_IDLE_GPU = 0.05
_NEARLY_ALL = 0.9
_STALLED_SECONDS = 120


@dataclass(frozen=True)
class Kernel:
    """One kernel with its descendants.

    The figures are null while it has no process on this machine. See `remote_kernels` for those.
    """

    id: Annotated[str, About("Jupyter's kernel ID.")]
    name: Annotated[str, About("The kernelspec's name.")]
    paths: Annotated[tuple[str, ...], About("The notebooks and consoles that use it.")]
    missing_paths: Annotated[
        tuple[str, ...],
        About(
            "Those of `paths` whose file was on the server's disk, and has been moved or deleted."
        ),
    ]
    state: Annotated[str, About("Jupyter's execution state, or `dead`.")]
    active: Annotated[
        bool,
        About(
            "Whether it is busy, using CPU or a GPU, or growing. `state` can say `idle` in mid-"
            "cell."
        ),
    ]
    paused: Annotated[bool, About("Whether the guard has paused it, or a process under it.")]
    remote: Annotated[bool, About("Whether it runs on another machine.")]
    memory: Annotated[int | None, About("With shared pages counted once.", "bytes")]
    peak_memory: Annotated[int | None, About("The highest `memory` since its last start.", "bytes")]
    swap: Annotated[int | None, About("Swapped out, and not part of `memory`.", "bytes")]
    cpu: Annotated[float | None, About("Mean cores since the previous sample.", "cores")]
    core_wait: Annotated[
        float | None,
        About("How much of that time its work waited for a core. Linux only.", "fraction"),
    ]
    storage_wait: Annotated[
        float | None,
        About(
            "The same for a disk or swap. It is an estimate, to be averaged over several samples.",
            "fraction",
        ),
    ]
    gpu_memory: Annotated[
        int | None,
        About(
            "GPU memory held. Null with no GPU, or where the driver's PIDs cannot be matched to"
            " ours.",
            "bytes",
        ),
    ]
    process_count: Annotated[int | None, About("Its processes, itself included.", "count")]
    worker_count: Annotated[
        int | None, About("The workers of its pools, without the pools' helpers.", "count")
    ]
    program_count: Annotated[int | None, About("The other programs that it has started.", "count")]
    detached_memory: Annotated[
        int | None,
        About(
            "The part of `memory` that children outside its process group hold. They may "
            "survive a shutdown.",
            "bytes",
        ),
    ]
    detached_gpu_memory: Annotated[int | None, About("The same part of `gpu_memory`.", "bytes")]
    connections: Annotated[
        int | None,
        About(
            "Clients that are connected to it: 0 when no tab has it open. Null where the server"
            " does not count them.",
            "count",
        ),
    ]
    idle_since: Annotated[
        float | None, About("When it was last active. Null while it is active.", "unix_seconds")
    ]
    cull_time: Annotated[
        float | None,
        About(
            "From when the server may shut it down for inactivity. Null if it would not, as things "
            "stand.",
            "unix_seconds",
        ),
    ]
    gpu_hint: Annotated[
        Literal["idle", "stalled"] | None,
        About(
            "It holds GPU memory, and is `idle`, or is `stalled`: busy for two minutes with its"
            " GPUs idle."
        ),
    ]
    running: Annotated[Running | None, About("The cell that it is running.")]
    last_run: Annotated[Run | None, About("The newest of its runs, so a client knows to ask.")]
    restarted_at: Annotated[
        float | None,
        About(
            "When a client last restarted it. A restart after a death is not one.", "unix_seconds"
        ),
    ]


class KernelsModel:
    def __init__(self) -> None:
        # The PID is part of the key, so that a restarted kernel starts a new peak.
        self._kernels: dict[tuple[str, int | None], _KernelModel] = {}

    def derive(
        self,
        kernels: Sequence[KernelInfo],
        trees: Mapping[int, Tree],
        scan: Scan,
        holdings: GpuHoldings,
        time: float,
        clock: float,
    ) -> tuple[Kernel, ...]:
        keys = [(info.id, info.pid) for info in kernels]
        self._kernels = {key: self._kernels.get(key) or _KernelModel() for key in keys}
        return tuple(
            self._kernels[key].derive(info, trees.get(info.pid or 0), scan, holdings, time, clock)
            for key, info in zip(keys, kernels, strict=True)
        )


class _KernelModel:
    def __init__(self) -> None:
        self._still_at = 0.0
        self._previous: Kernel | None = None
        self._stalled_since: float | None = None

    def derive(
        self,
        info: KernelInfo,
        tree: Tree | None,
        scan: Scan,
        holdings: GpuHoldings,
        time: float,
        clock: float,
    ) -> Kernel:
        previous, totals = self._previous, tree.totals if tree else Totals()
        processes = tree.processes if tree else ()
        peak, growth = None, 0
        if totals.memory is not None:
            peak = totals.memory + totals.overshoot
            if previous and previous.memory is not None:
                peak = max(peak, previous.peak_memory or 0)
                growth = totals.memory - previous.memory
        if (totals.cpu or 0) < ACTIVE_CORES:
            self._still_at = clock
        has_woken = not previous or previous.active or clock - self._still_at > _BRIEF_SECONDS
        # Jupyter's state is only a hint: control messages reset it to idle in mid-cell.
        active = (
            info.state == "busy"
            or info.running is not None
            or info.paused
            or (has_woken and (totals.cpu or 0) >= ACTIVE_CORES)
            or growth >= _ACTIVE_GROWTH
            or _keeps_a_gpu_busy(processes, holdings)
        )
        children = Counter(list(roles(processes, scan.programs).values())[1:])
        # Jupyter signals a kernel's process group, so a shutdown may not reach the others.
        detached = [use for use in processes if use.process.group != processes[0].process.group]
        idle_since = (previous.idle_since if previous else info.last_message) or time
        wait = scan.wait_of(processes) if tree and scan.waits is not None else None
        self._previous = Kernel(
            id=info.id,
            name=info.name,
            paths=info.paths,
            missing_paths=info.missing_paths,
            state=info.state,
            active=active,
            paused=info.paused,
            remote=info.remote,
            memory=totals.memory,
            peak_memory=peak,
            swap=totals.swap,
            cpu=totals.rounded_cpu,
            core_wait=None if wait is None else round(wait.core_fraction, 3),
            storage_wait=None if wait is None else round(wait.storage_fraction, 3),
            gpu_memory=tree.gpu_memory if tree else None,
            process_count=len(processes) if tree else None,
            worker_count=children["worker"] if tree else None,
            program_count=children["program"] + children["shell"] if tree else None,
            detached_memory=sum(use.memory or 0 for use in detached) if tree else None,
            detached_gpu_memory=holdings.of(detached) if tree else None,
            connections=info.connections,
            idle_since=None if active else round(max(idle_since, info.last_message or 0), 3),
            cull_time=info.cull_time,
            gpu_hint=self._gpu_hint(holdings.used_by(processes), active, clock),
            running=info.running,
            last_run=info.last_run,
            restarted_at=info.restarted_at,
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


def _keeps_a_gpu_busy(processes: Sequence[ProcessUse], holdings: GpuHoldings) -> bool:
    """Return whether the work on a busy GPU may be this kernel's. No driver says whose it is.

    A subprocess can work while its kernel is idle. The kernel's own process is taken to be at
    work only where hardly anything else holds that GPU's memory.
    """
    return any(
        gpu in holdings.used_by(processes[1:])
        or (holdings.of(processes, [gpu]) or 0) >= (gpu.memory_used or inf) * _NEARLY_ALL
        for gpu in holdings.used_by(processes)
        if (gpu.utilization or 0) > _IDLE_GPU
    )
