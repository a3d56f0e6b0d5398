"""Says whose each of our processes is: a kernel's, a terminal's, the server's or nobody's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .gpu_holdings import GpuHoldings
from .grouping import Group, Grouping, group
from .roles import main_process, program_name
from .sample import KernelInfo, ProcessUse, Sample
from .totals import Totals


class Tree(NamedTuple):
    """A process and its descendants."""

    kind: Literal["kernel", "terminal", "server", "background"]
    processes: Sequence[ProcessUse]
    """The head first."""
    totals: Totals
    gpu_memory: int | None
    kernel: KernelInfo | None
    terminal: str | None
    """For a background tree, `kernel` and `terminal` are where it came from."""
    main: ProcessUse
    """The process that best tells what it is."""
    program: str


class _Grouped(NamedTuple):
    processes: Sequence[ProcessUse]
    landmarks: tuple[set[int], set[int]]
    """The PIDs of kernels and terminals, and of whatever holds a GPU."""
    grouping: Grouping


class Attribution:
    def __init__(self) -> None:
        # Kept after a kernel or terminal has gone, for as long as it has orphans.
        self._kernels: dict[int, KernelInfo] = {}
        self._terminals: dict[int, str] = {}
        self._latest: _Grouped | None = None

    def update(self, sample: Sample, holdings: GpuHoldings) -> tuple[dict[int, Tree], Group]:
        """The trees by their head's PID, and the crowd."""
        kernels = {kernel.pid: kernel for kernel in sample.kernels if kernel.pid}
        groups, crowd, origins = self._group(sample, {*kernels, *sample.terminals}, holdings)
        self._kernels = {pid: k for pid, k in self._kernels.items() if pid in origins} | kernels
        self._terminals = {pid: name for pid, name in self._terminals.items() if pid in origins}
        self._terminals.update(sample.terminals)
        trees = {}
        for pid, (members, totals) in groups.items():
            figures = members, _as_of(sample, totals), holdings.of(members)
            main = main_process(members, sample.programs, is_terminal=pid in sample.terminals)
            named = main, program_name(main, sample.programs)
            if pid in kernels:
                trees[pid] = Tree("kernel", *figures, kernels[pid], None, *named)
            elif pid in sample.terminals:
                trees[pid] = Tree("terminal", *figures, None, sample.terminals[pid], *named)
            elif pid == sample.server_pid:
                trees[pid] = Tree("server", *figures, None, None, *named)
            else:
                origin = members[0].origin
                came_from = self._kernels.get(origin), self._terminals.get(origin)
                trees[pid] = Tree("background", *figures, *came_from, *named)
        return trees, Group(crowd.processes, _as_of(sample, crowd.totals))

    def _group(self, sample: Sample, heads: set[int], holdings: GpuHoldings) -> Grouping:
        # With thousands of processes, several samples in a row have the very same ones.
        latest, gpu_sizes = self._latest, holdings.sizes()
        landmarks = heads, set(gpu_sizes)
        if not (latest and latest.processes is sample.processes and latest.landmarks == landmarks):
            latest = _Grouped(sample.processes, landmarks, group(sample, heads, gpu_sizes))
        self._latest = latest
        return latest.grouping


def _as_of(sample: Sample, totals: Totals) -> Totals:
    """A spike belongs only to the sample that found it."""
    return totals._replace(overshoot=0, possible_overshoot=0) if sample.processes_age else totals
