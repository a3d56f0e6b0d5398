"""Says whose each of our processes is: a kernel's, a terminal's, the server's or nobody's."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from .gpu_holdings import GpuHoldings
from .sample import KernelInfo, ProcessUse, Sample
from .totals import Totals, add_up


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


class Attribution:
    def __init__(self) -> None:
        # Kept after a kernel or terminal has gone, for as long as it has orphans.
        self._kernels: dict[int, KernelInfo] = {}
        self._terminals: dict[int, str] = {}

    def trees(self, sample: Sample, holdings: GpuHoldings) -> dict[int, Tree]:
        """By the head's PID."""
        kernels = {kernel.pid: kernel for kernel in sample.kernels if kernel.pid}
        known_kernels, self._kernels = self._kernels | kernels, dict(kernels)
        known_terminals, self._terminals = (
            {**self._terminals, **sample.terminals},
            dict(sample.terminals),
        )
        trees = {}
        for pid, members in _split(sample, kernels.keys() | sample.terminals.keys()).items():
            figures = members, add_up(members), holdings.of(members)
            if pid in kernels:
                trees[pid] = Tree("kernel", *figures, kernels[pid], None)
            elif pid in sample.terminals:
                trees[pid] = Tree("terminal", *figures, None, sample.terminals[pid])
            elif pid == sample.server_pid:
                trees[pid] = Tree("server", *figures, None, None)
            else:
                origin = members[0].origin
                if kernel := known_kernels.get(origin):
                    self._kernels[origin] = kernel
                if terminal := known_terminals.get(origin):
                    self._terminals[origin] = terminal
                trees[pid] = Tree("background", *figures, kernel, terminal)
        return trees


def _split(sample: Sample, heads: Collection[int]) -> dict[int, list[ProcessUse]]:
    """The server stands alone. `heads`, its other children and orphans each head a tree."""
    children: dict[int, list[ProcessUse]] = {use.process.pid: [] for use in sample.processes}
    trees = {}
    for use in sample.processes:
        pid, parent = use.process.pid, use.process.parent
        if pid in heads or sample.server_pid in (pid, parent) or parent not in children:
            trees[pid] = [use]
        else:
            children[parent].append(use)
    for tree in trees.values():
        for use in tree:  # The list grows as it is walked.
            tree += children[use.process.pid]
    return trees
