"""Says whose each of our processes is: a kernel's, a terminal's, the server's or nobody's."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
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
        self._before: tuple[Sample, set[int], dict[int, Tree]] | None = None

    def trees(self, sample: Sample, holdings: GpuHoldings) -> dict[int, Tree]:
        """By the head's PID."""
        kernels = {kernel.pid: kernel for kernel in sample.kernels if kernel.pid}
        heads = {*kernels, *sample.terminals}
        then, earlier_heads, trees = self._before or (None, None, {})
        if then and then.processes is sample.processes and heads == earlier_heads:
            trees = _carried_over(trees, kernels, holdings)
        else:
            trees = self._grown(sample, kernels, holdings)
        self._before = sample, heads, trees
        return trees

    def _grown(
        self, sample: Sample, kernels: dict[int, KernelInfo], holdings: GpuHoldings
    ) -> dict[int, Tree]:
        known_kernels, self._kernels = self._kernels | kernels, dict(kernels)
        known_terminals = {**self._terminals, **sample.terminals}
        self._terminals = dict(sample.terminals)
        trees = {}
        for pid, members in _split(sample, kernels.keys() | sample.terminals.keys()).items():
            totals = add_up(members)
            if sample.processes_age:
                totals = totals._replace(overshoot=0)
            figures = members, totals, holdings.of(members)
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


def _carried_over(
    trees: Mapping[int, Tree], kernels: Mapping[int, KernelInfo], holdings: GpuHoldings
) -> dict[int, Tree]:
    """For a sample with the very same processes. A spike belongs to the one that found it."""
    return {
        pid: tree._replace(
            totals=tree.totals._replace(overshoot=0),
            gpu_memory=holdings.of(tree.processes),
            kernel=kernels.get(pid, tree.kernel),
        )
        if tree.kind != "background" or tree.totals.overshoot
        else tree
        for pid, tree in trees.items()
    }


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
