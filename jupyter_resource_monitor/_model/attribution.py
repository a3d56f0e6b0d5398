"""Says whose each of our processes is: a kernel's, a terminal's, the server's or nobody's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .gpu_holdings import GpuHoldings
from .grouping import Group, group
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


class Attribution:
    def __init__(self) -> None:
        # Kept after a kernel or terminal has gone, for as long as it has orphans.
        self._kernels: dict[int, KernelInfo] = {}
        self._terminals: dict[int, str] = {}

    def update(self, sample: Sample, holdings: GpuHoldings) -> tuple[dict[int, Tree], Group]:
        """The trees by their head's PID, and the crowd."""
        kernels = {kernel.pid: kernel for kernel in sample.kernels if kernel.pid}
        groups, crowd, origins = group(sample, {*kernels, *sample.terminals}, holdings.sizes())
        self._kernels = {pid: k for pid, k in self._kernels.items() if pid in origins} | kernels
        self._terminals = {pid: name for pid, name in self._terminals.items() if pid in origins}
        self._terminals.update(sample.terminals)
        trees = {}
        for pid, (members, totals) in groups.items():
            figures = members, _as_of(sample, totals), holdings.of(members)
            main = main_process(members, sample.scan.programs, is_terminal=pid in sample.terminals)
            named = main, program_name(main, sample.scan.programs)
            if pid in kernels:
                trees[pid] = Tree("kernel", *figures, kernels[pid], None, *named)
            elif pid in sample.terminals:
                trees[pid] = Tree("terminal", *figures, None, sample.terminals[pid], *named)
            elif pid == sample.scan.root_pid:
                trees[pid] = Tree("server", *figures, None, None, *named)
            else:
                origin = members[0].origin
                came_from = self._kernels.get(origin), self._terminals.get(origin)
                trees[pid] = Tree("background", *figures, *came_from, *named)
        return trees, Group(crowd.processes, _as_of(sample, crowd.totals))


def _as_of(sample: Sample, totals: Totals) -> Totals:
    """A spike belongs only to the sample that found it."""
    return totals._replace(overshoot=0, possible_overshoot=0) if sample.scan.age else totals
