"""Says whose each of our processes is: a kernel's, a terminal's, the server's or nobody's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .gpu_memory import GpuHoldings
from .grouping import Group, Grouping, group
from .roles import main_process, program_name
from .scan import ProcessUse, Scan
from .totals import Totals
from .workload import KernelInfo, Workload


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


class TreesModel:
    def __init__(self) -> None:
        # Kept after a kernel or terminal has gone, for as long as it has orphans.
        self._kernels: dict[int, KernelInfo] = {}
        self._terminals: dict[int, str] = {}
        self._grouped: tuple[object, Grouping] | None = None

    def derive(
        self, scan: Scan, workload: Workload, holdings: GpuHoldings
    ) -> tuple[dict[int, Tree], Group]:
        """Return the trees by their head's PID, and the lesser background processes."""
        kernels = {kernel.pid: kernel for kernel in workload.kernels if kernel.pid}
        heads, gpu_sizes = {*kernels, *workload.terminals}, holdings.sizes()
        # To group 10,000 processes again for each sample of an old scan would take 4% of a core.
        if not (scan.age and self._grouped and self._grouped[0] == (heads, set(gpu_sizes))):
            self._grouped = (heads, set(gpu_sizes)), group(scan, heads, gpu_sizes)
        groups, crowd, origins = self._grouped[1]
        self._kernels = {pid: k for pid, k in self._kernels.items() if pid in origins} | kernels
        self._terminals = {pid: name for pid, name in self._terminals.items() if pid in origins}
        self._terminals.update(workload.terminals)
        trees = {}
        for pid, (members, totals) in groups.items():
            figures = members, _as_of(scan, totals), holdings.of(members)
            main = main_process(members, scan.programs, is_terminal=pid in workload.terminals)
            named = main, program_name(main, scan.programs)
            if pid in kernels:
                trees[pid] = Tree("kernel", *figures, kernels[pid], None, *named)
            elif pid in workload.terminals:
                trees[pid] = Tree("terminal", *figures, None, workload.terminals[pid], *named)
            elif pid == scan.root_pid:
                trees[pid] = Tree("server", *figures, None, None, *named)
            else:
                origin = members[0].origin
                came_from = self._kernels.get(origin), self._terminals.get(origin)
                trees[pid] = Tree("background", *figures, *came_from, *named)
        return trees, Group(crowd.processes, _as_of(scan, crowd.totals))


def _as_of(scan: Scan, totals: Totals) -> Totals:
    """Return the totals without spikes if the scan is reused, so that each spike counts once."""
    return totals._replace(overshoot=0, possible_overshoot=0) if scan.age else totals
